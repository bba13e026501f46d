package planner

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// The workflows that every deployment has, though no blueprint declares them.
const (
	Adopt   = "adopt"
	Abandon = "abandon"
)

// implicit returns the declaration of Adopt or Abandon.
func implicit(workflow string) (plan.Workflow, bool) {
	name := strings.TrimPrefix(workflow, plan.BuiltInPrefix)
	return plan.Workflow{Function: builtInModule + name}, name == Adopt || name == Abandon
}

// NameOf returns the name by which a plan's deployment runs a built-in workflow.
func NameOf(p *plan.Plan, workflow string) string {
	if Means(p, workflow, workflow) {
		return workflow
	}
	return plan.BuiltInPrefix + workflow
}

// Means tells whether a name stands for a built-in workflow in a plan.
func Means(p *plan.Plan, name, workflow string) bool {
	declared, err := declaration(p, name)
	return err == nil && declared.Function == builtInModule+workflow
}

// StandardName returns the name of a standard workflow that a plan keeps beside its own of that name, if it does.
func StandardName(p *plan.Plan, workflow string) string {
	if _, kept := p.Workflows[plan.BuiltInPrefix+workflow]; kept {
		return plan.BuiltInPrefix + workflow
	}
	return workflow
}

// KnownAs returns the name under which plugins know a workflow: the standard one's, if it is that by another name.
func KnownAs(p *plan.Plan, workflow string) string {
	switch declared := p.Workflows[workflow]; {
	case purposeOf(declared) == "":
		return workflow
	case declared.Procedure != nil:
		return string(purposeOf(declared))
	}
	return strings.TrimPrefix(workflow, plan.BuiltInPrefix)
}
