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

// Exported is a resource as Heat's adopt takes it.
type Exported struct {
	ID   string
	Data map[string]string
}
