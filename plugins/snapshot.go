package plugins

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Snapshotter is a Reviser whose resources hold data that a snapshot of their deployment copies.
type Snapshotter interface {
	// CopyOf returns nil for a resource that holds none. An error refuses the snapshot.
	CopyOf(node *plan.Node, runtime value.Map, snapshot string) (*Copy, error)
}

// Copy describes the instance that makes and owns the copy of one resource's data.
type Copy struct {
	Type       string
	Properties value.Map
	// Create and Delete name its operations. Create leaves the copy's plan.ResourceID.
	Create, Delete string
	// Restore names the operation that runs for the resource itself, with that id as the input Restored.
	Restore string
	// RestoredLast has it wait for the others, as a server does for its volumes.
	RestoredLast bool
}

// Restored is the input that holds the id of a Copy.
const Restored = "copy"
