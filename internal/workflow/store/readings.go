package store

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Reading is what an instance was given for a template's get_attr.
type Reading struct {
	// Task names the operation for which the attribute was read.
	Task string `json:"task"`
	// Basis is empty if the runtime properties held the same. Else it is a digest
	// of what they held and of the resources that were read, and Value stands for
	// as long as those stay.
	Basis string    `json:"basis,omitempty"`
	Value value.Box `json:"value,omitzero"`
	// Parts gives the node of each id in Value that stands for one of the reader's dependencies, and changes with it.
	Parts map[string]plan.NodeID `json:"parts,omitempty"`
}
