package plugins

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Change is one difference between a node as it was installed and as it is wanted.
type Change struct {
	// Node is the wanted one.
	Node *plan.Node
	// Path leads through mappings to a property that differs, such as
	// ["resource_config", "name"]. A list differs as a whole. It is nil for a
	// relationship.
	Path []string
	// Old and New are nil where the property is absent. They hold calls where a
	// value is not known.
	Old, New any
	// Relationship, if set, is one that comes or goes, or whose Target is replaced.
	Relationship *plan.Relationship
	// For a property, Target is set if it reads a node that is being replaced.
	// That one is deleted before this one is updated in place. It is never set in
	// a plan that makes successors first.
	Target *plan.Node
}

// Added tells whether the change is a Relationship that the node did not have.
func (c Change) Added() bool {
	for i := range c.Node.Relationships {
		if c.Relationship == &c.Node.Relationships[i] {
			return true
		}
	}
	return false
}

// Renewed tells whether the change is a Relationship whose Target the node had and keeps.
func (c Change) Renewed() bool {
	return !c.Added() && slices.ContainsFunc(c.Node.Relationships, func(r plan.Relationship) bool {
		return r.Target == c.Relationship.Target
	})
}

// Remedy is what a Change takes. The greatest of a node's remedies applies.
type Remedy int

const (
	// Nothing is done to the resource, as for new credentials. A relationship's
	// own operations still run.
	Nothing Remedy = iota
	// InPlace runs the node's lifecycle.update operation, which looks at the
	// resource, compares and mends it.
	InPlace
	// InPlaceLosingData is InPlace with a warning, as for a rebuilt server.
	InPlaceLosingData
	// Replace makes a new resource and deletes the old one, in the plan's order.
	Replace
	// Refuse turns the whole update down, naming what has changed.
	Refuse
)

// Reviser is how a plugin takes part in updates of the nodes that it creates.
type Reviser interface {
	Remedy(Change) Remedy
	// Data names what is lost when a node's resource is deleted, such as "the
	// server's disk", or is "".
	Data(*plan.Node) string
}

// InputReviser is a Reviser that also judges the inputs of its nodes' operations.
// For any other Reviser, a changed input replaces the resource.
type InputReviser interface {
	// InputRemedy takes a Change whose Path leads into the inputs of operation.
	InputRemedy(operation string, change Change) Remedy
}

// Comparer is a Reviser that can tell when two values name the same resource,
// as a name and an id may.
type Comparer interface {
	// Same is asked about a changed property whose Old and New hold no calls. The
	// call is as for Preflight, with the instance as it is stored. Same must change
	// nothing, and should ask the cloud only where the values cannot tell.
	Same(ctx context.Context, call *Call, change Change) (bool, error)
}

// FileReader is a Reviser whose nodes are also defined by files of the blueprint.
// A node is updated in place when the text of one changes.
type FileReader interface {
	Files(*plan.Node) []string
}

// Drift is one way in which a resource is not as its node says. The operation
// lifecycle.check_drift returns a []Drift, which is empty if there is none. For
// any other result that is true, the instance has drifted as a whole.
type Drift struct {
	// Field is the resource's own name for what differs, or "" if it is gone.
	Field  string `json:"field"`
	Wanted string `json:"wanted"`
	Actual string `json:"actual"`
	// Remedy is InPlace if lifecycle.update mends it, and else Replace.
	Remedy Remedy `json:"remedy"`
}

// BrokenError is the finding that a resource is gone or does not work.
type BrokenError struct{ Reason string }

func (e *BrokenError) Error() string { return e.Reason }

// Broken is what validation.check_status, and lifecycle.heal if it cannot help,
// return for such a resource. In a plugin that OwnsResources, any other error means
// that the check could not be made, and so never leads to a reinstall. Elsewhere
// every error counts as Broken.
func Broken(format string, args ...any) error { return &BrokenError{fmt.Sprintf(format, args...)} }
