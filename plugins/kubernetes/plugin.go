// Package kubernetes runs the node types of Cloudify's Kubernetes plugin,
// versions 1.x and 2.x, for objects of any kind.
//
// Each object is recorded before it is created and carries its instance's mark
// as a label. Only an object with that mark is ever deleted.
package kubernetes

import (
	"context"
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

const prefix = "cloudify_kubernetes.tasks."

// action is an operation on a step.
type action func(*step, context.Context) (any, error)

// New returns the plugin.
func New() plugins.Plugin {
	operations, forms := map[string]plugins.Operation{}, map[string]form{}
	add := func(function string, f form, act action) {
		forms[prefix+function] = f
		operations[prefix+function] = func(ctx context.Context, call *plugins.Call) (any, error) {
			return act(&step{Call: call, form: f}, ctx)
		}
	}
	for family, f := range map[string]form{"resource": inline, "custom_resource": inline, "file_resource": oneFile, "multiple_file_resource": manyFiles} {
		add(family+"_create", f, (*step).create)
		add(family+"_read", f, (*step).read)
		add(family+"_update", f, (*step).revise)
		add(family+"_heal", f, (*step).heal)
		add(family+"_delete", f, (*step).delete)
	}
	for family, f := range map[string]form{"resource_read": inline, "custom": inline, "file_resource": oneFile, "multiple_file_resource": manyFiles} {
		add(family+"_check_status", f, (*step).checkStatus)
		add(family+"_check_drift", f, (*step).checkDrift)
	}
	return plugins.Plugin{
		Name: "kubernetes", Confinable: true, Types: typeFiles(), Operations: operations, Resolve: refuse,
		Reviser: reviser{forms},
		Validate: func(call *plugins.Call) error {
			if _, known := forms[call.Function]; !known {
				return unsupported(call)
			}
			return nil
		},
		Preflight: func(ctx context.Context, call *plugins.Call) error {
			if err := (&step{Call: call, form: forms[call.Function]}).preflight(ctx); err != nil {
				return fmt.Errorf("node %q: %w", call.Self.Node, err)
			}
			return nil
		},
	}
}

// preflight reports a broken definition and rejected credentials. A cluster that
// is not there may be one that the blueprint is about to build.
func (s *step) preflight(ctx context.Context) error {
	if !given.Pending(s.setting(string(s.form)), s.setting(additionsKey)) {
		if _, err := s.documents(ctx); err != nil {
			return err
		}
	}
	if s.connect(ctx) == nil {
		if _, err := s.cluster.Lookup(ctx, "v1", "Pod"); cluster.Unauthorized(err) {
			return err
		}
	}
	return nil
}

// refuse answers for the rest of upstream's functions.
func refuse(_ plan.Plugin, function string) plugins.Operation {
	if !strings.HasPrefix(function, prefix) {
		return nil
	}
	return func(_ context.Context, call *plugins.Call) (any, error) {
		if call.Workflow == "uninstall" {
			return nil, nil // their counterparts were refused, so there is nothing to undo
		}
		return nil, unsupported(call)
	}
}

func unsupported(call *plugins.Call) error {
	return plugins.Fatalf("node %q: the Kubernetes plugin does not support %s", call.Self.Node, call.Function)
}
