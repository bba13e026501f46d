package plugins

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Abandoner is a Reviser whose resources can be left to another owner.
type Abandoner interface {
	// AbandonFunction names the operation that takes the marks off a node's resources, or is "".
	// It must leave the instance able to update and delete them, as the workflow may yet fail.
	AbandonFunction(*plan.Node) string
	// Export returns what the next owner must know of a resource, secrets included.
	Export(node *plan.Node, runtime, private value.Map) Exported
}

// MarkReader is an Abandoner that can see in the cloud whether a resource has been abandoned.
type MarkReader interface {
	// MarksFunction names an operation that returns a Marking, or is "". Its call is as for Preflight.
	MarksFunction(*plan.Node) string
}

// Marking tells of those resources of an instance from which an abandon takes the mark.
type Marking int

// An instance has no such resource, or one that has its mark, or only such as lack it.
const (
	NoMark Marking = iota
	MarkKept
	MarkLost
)

// Exported is a resource as Heat's adopt takes it.
type Exported struct {
	ID   string
	Data map[string]string
}
