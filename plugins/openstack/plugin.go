// Package openstack runs the node types and relationships of Cloudify's
// OpenStack plugin, versions 1.x to 3.x. Both generations are mappings onto
// one resource layer, which never leaves a duplicate or an orphan behind.
//
// Its Go names are not promised to users.
package openstack

import (
	"context"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	settleFunction = "openstack_plugin.settle"
	modernPrefix   = "openstack_plugin.resources."
)

// functions are actions by name.
type functions map[string]action

// module is one of upstream's Python modules: the functions of one type of
// resource. Their names are written out, so that a search for one finds it.
type module struct {
	resource *resource
	// These name the functions that every type has.
	create, delete, update, validate, list  string
	converge, heal, checkStatus, checkDrift string
	// own holds the type's other functions, and any of the above that it does its own way.
	own functions
}

func (m module) addTo(operations map[string]plugins.Operation, first, later starter) {
	r := m.resource
	actions := functions{
		m.create: r.create, m.delete: r.delete, m.update: r.update, m.validate: r.validate, m.list: r.list,
	}
	maps.Copy(actions, m.own)
	for function, act := range actions {
		operations[function] = first.Operation(act)
	}
	operations[m.converge] = later.Operation(r.converge)
	operations[m.heal] = later.Operation(r.heal)
	operations[m.checkStatus] = later.Operation(r.checkStatus)
	operations[m.checkDrift] = later.Query(r.drift)
}

// New returns the plugin. Its operations share their sessions with each cloud.
func New() plugins.Plugin {
	driver := &cloud.Driver{SettleFunction: settleFunction, Shares: true}
	operations := map[string]plugins.Operation{settleFunction: modern.steps(driver).Operation(settle)}
	operations[abandonFunction] = modern.laterSteps(driver).Operation(abandon)
	operations[marksFunction] = modern.laterSteps(driver).Query(readMarks)
	adopts := adopter{driver, map[string]adoption{}}
	types := map[string]nodeType{}
	// checked holds the functions that have a preflight, with how their steps start.
	checked := map[string]starter{}
	for d, modules := range map[*dialect][]module{legacy: legacyModules(), modern: modernModules()} {
		first, later := d.steps(driver), d.laterSteps(driver)
		for _, m := range modules {
			m.addTo(operations, first, later)
			adopts.add(m, d)
			checked[m.create], checked[m.converge] = first, later
			types[moduleOf(m.create)] = nodeType{m.resource, d, m.create}
		}
	}
	return plugins.Plugin{
		Name: "openstack", Confinable: true, OwnsResources: true,
		Types: typeFiles(), Operations: operations, Resolve: refuse,
		Survey: survey(driver), Reviser: reviser{types, driver}, Adopter: adopts,
		Preflight: func(ctx context.Context, call *plugins.Call) error {
			if operations[call.Function] == nil {
				return unsupported(call)
			}
			start := checked[call.Function]
			if start == nil || credentialsPending(call) {
				return nil
			}
			return start.Preflight(ctx, call, types[moduleOf(call.Function)].preflight)
		},
	}
}

func settle(ctx context.Context, s *step) error { return s.Removal().Settle(ctx) }

// moduleOf returns a function's name without its last part.
func moduleOf(function string) string { return function[:max(strings.LastIndexByte(function, '.'), 0)] }

// refuse answers for the rest of upstream's functions, unless upstream's plugin has been uploaded.
func refuse(declared plan.Plugin, function string) plugins.Operation {
	for _, prefix := range []string{
		"nova_plugin.", "neutron_plugin.", "cinder_plugin.", "glance_plugin.", "keystone_plugin.", modernPrefix,
	} {
		if strings.HasPrefix(function, prefix) && declared.Upload == "" {
			return refusal
		}
	}
	return nil
}

func refusal(_ context.Context, call *plugins.Call) (any, error) {
	name := call.Function[strings.LastIndex(call.Function, ".")+1:]
	if call.Workflow == "uninstall" && (name == "delete" || name == "deny") {
		return nil, nil // the create was refused, so there is nothing to delete
	}
	return nil, unsupported(call)
}

func unsupported(call *plugins.Call) error {
	return plugins.Fatalf("node %q: the OpenStack plugin does not support %s", call.Self.Node, call.Function)
}
