// Package kubernetes runs the node types of Cloudify's Kubernetes plugin,
// versions 1.x and 2.x, for objects of any kind.
//
// Each object is recorded before it is created and carries its instance's mark
// as a label. Only an object with that mark is ever deleted.
//
// Its Go names are not promised to users.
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

// function is what one of upstream's functions does, to objects that are defined in one form.
type function struct {
	form form
	run  func(*step, context.Context) (any, error)
}

var functions = map[string]function{
	"cloudify_kubernetes.tasks.resource_create":            {inline, (*step).create},
	"cloudify_kubernetes.tasks.resource_read":              {inline, (*step).read},
	"cloudify_kubernetes.tasks.resource_update":            {inline, (*step).revise},
	"cloudify_kubernetes.tasks.resource_heal":              {inline, (*step).heal},
	"cloudify_kubernetes.tasks.resource_delete":            {inline, (*step).delete},
	"cloudify_kubernetes.tasks.resource_read_check_status": {inline, (*step).checkStatus},
	"cloudify_kubernetes.tasks.resource_read_check_drift":  {inline, (*step).checkDrift},

	"cloudify_kubernetes.tasks.custom_resource_create": {inline, (*step).create},
	"cloudify_kubernetes.tasks.custom_resource_read":   {inline, (*step).read},
	"cloudify_kubernetes.tasks.custom_resource_update": {inline, (*step).revise},
	"cloudify_kubernetes.tasks.custom_resource_heal":   {inline, (*step).heal},
	"cloudify_kubernetes.tasks.custom_resource_delete": {inline, (*step).delete},
	"cloudify_kubernetes.tasks.custom_check_status":    {inline, (*step).checkStatus},
	"cloudify_kubernetes.tasks.custom_check_drift":     {inline, (*step).checkDrift},

	"cloudify_kubernetes.tasks.file_resource_create":       {oneFile, (*step).create},
	"cloudify_kubernetes.tasks.file_resource_read":         {oneFile, (*step).read},
	"cloudify_kubernetes.tasks.file_resource_update":       {oneFile, (*step).revise},
	"cloudify_kubernetes.tasks.file_resource_heal":         {oneFile, (*step).heal},
	"cloudify_kubernetes.tasks.file_resource_delete":       {oneFile, (*step).delete},
	"cloudify_kubernetes.tasks.file_resource_check_status": {oneFile, (*step).checkStatus},
	"cloudify_kubernetes.tasks.file_resource_check_drift":  {oneFile, (*step).checkDrift},

	"cloudify_kubernetes.tasks.multiple_file_resource_create":       {manyFiles, (*step).create},
	"cloudify_kubernetes.tasks.multiple_file_resource_read":         {manyFiles, (*step).read},
	"cloudify_kubernetes.tasks.multiple_file_resource_update":       {manyFiles, (*step).revise},
	"cloudify_kubernetes.tasks.multiple_file_resource_heal":         {manyFiles, (*step).heal},
	"cloudify_kubernetes.tasks.multiple_file_resource_delete":       {manyFiles, (*step).delete},
	"cloudify_kubernetes.tasks.multiple_file_resource_check_status": {manyFiles, (*step).checkStatus},
	"cloudify_kubernetes.tasks.multiple_file_resource_check_drift":  {manyFiles, (*step).checkDrift},
}

// New returns the plugin.
func New() plugins.Plugin {
	operations, forms := map[string]plugins.Operation{}, map[string]form{}
	for name, f := range functions {
		forms[name] = f.form
		operations[name] = func(ctx context.Context, call *plugins.Call) (any, error) {
			return f.run(newStep(call, f.form), ctx)
		}
	}
	operations[abandonFunction] = abandon
	return plugins.Plugin{
		Name: "kubernetes", Confinable: true, OwnsResources: true,
		Types: typeFiles(), Operations: operations, Resolve: refuse,
		Reviser: reviser{forms}, Adopter: adopter{},
		Validate: func(call *plugins.Call) error {
			if _, known := forms[call.Function]; !known {
				return unsupported(call)
			}
			return nil
		},
		Preflight: func(ctx context.Context, call *plugins.Call) error {
			if err := newStep(call, forms[call.Function]).preflight(ctx); err != nil {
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

// refuse answers for the rest of upstream's functions, unless upstream's plugin has been uploaded.
func refuse(declared plan.Plugin, function string) plugins.Operation {
	if !strings.HasPrefix(function, prefix) || declared.Upload != "" {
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
