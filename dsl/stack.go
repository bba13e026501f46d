package dsl

import (
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// StackOf returns an expression for the name and the id, as a list, of the stack
// or nested stack that a template's resource is in.
func StackOf(resource plan.NodeID) any { return heat.StackOf(resource) }
