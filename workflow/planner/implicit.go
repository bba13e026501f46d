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

// ownPrefix reaches one of those where a blueprint has given its name to another.
const ownPrefix = "builtin."

// implicit returns the declaration of Adopt or Abandon.
func implicit(workflow string) (plan.Workflow, bool) {
	name := strings.TrimPrefix(workflow, ownPrefix)
	return plan.Workflow{Function: builtInModule + name}, name == Adopt || name == Abandon
}

// NameOf returns the name by which a plan's deployment runs Adopt or Abandon.
func NameOf(p *plan.Plan, workflow string) string {
	if Means(p, workflow, workflow) {
		return workflow
	}
	return ownPrefix + workflow
}

// Means tells whether a name stands for a built-in workflow in a plan.
func Means(p *plan.Plan, name, workflow string) bool {
	declared, err := declaration(p, name)
	return err == nil && declared.Function == builtInModule+workflow
}
