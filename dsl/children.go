package dsl

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Children compiles what a nested template or a group holds, for a node that
// could not be expanded with the rest. Types is the plugins' library, and
// properties are the node's, evaluated. Members, unless
// nil, names the members of a group that can be scaled.
//
// The plan's node ids start with the node's own. Each output is a runtime
// property that others expect of the node. The Plan is nil if, and only if, the
// list holds an error.
func Children(types []TypeFile, properties value.Map, members []string) (*plan.Plan, diag.List) {
	report := &diag.Report{}
	p := heat.Children(types, properties, members, report)
	if report.Failures() > 0 {
		return nil, report.List()
	}
	p.SeparateSecrets()
	return p, report.List()
}

// StackOf returns an expression for the name and the id, as a list, of the stack
// or nested stack that a template's resource is in.
func StackOf(resource plan.NodeID) any { return heat.StackOf(resource) }

// TemplateVersion is a version of HOT or CFN, with its functions.
type TemplateVersion = heat.Version

// TemplateVersions lists all that can be compiled.
func TemplateVersions() []TemplateVersion { return heat.Versions() }

// Stacks describes a template with some values for its parameters, and the stacks in it, as far as
// those are known. Of a group that gets its members at run time, one stands for all.
func (b *Blueprint) Stacks(values value.Map) plan.Stacks {
	if b.stacks == nil {
		return nil
	}
	return b.stacks(values)
}

// StacksIn is Blueprint.Stacks for what Children compiles.
func StacksIn(types []TypeFile, properties value.Map, members []string) plan.Stacks {
	return heat.StacksIn(types, properties, members)
}

// IsStack tells whether a node of a template stands for a nested template or a group.
func IsStack(node *plan.Node) bool { return heat.IsStack(node) }

// ResourceTypes lists the built-in types of which a template's plan makes resources, also within its parents.
func ResourceTypes(p *plan.Plan) []string { return heat.ResourceTypes(p) }
