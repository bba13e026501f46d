package plugins

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Heir is a Reviser whose resources can be taken over from Heat. The methods are in the order of their use.
type Heir interface {
	// TakeFunction names what stands for a node's create. It leaves the instance as that would have, from the
	// resource that Heat has made, and changes nothing in the cloud.
	TakeFunction(*plan.Node) string
	// BeginRelease changes nothing either, and fails unless Heat can let go of the stack as it was read. Once it has
	// succeeded the adoption can only go on. It is an operation's work, and the call has no instance.
	BeginRelease(context.Context, *Call, *StackRelease) error
	// RedirectFunction names what has others call us in place of Heat, or is "".
	RedirectFunction(*plan.Node) string
	// Release has Heat forget the stack and leave its resources. It is called as BeginRelease is.
	Release(context.Context, *Call, *StackRelease) error
	// ClaimFunction names what puts our marks on the resource, or is "".
	ClaimFunction(*plan.Node) string
}

// StackRelease is the durable state of a Heir's release.
type StackRelease struct {
	HeatURL string
	Stack   *LiveStack
	// Memo is saved by Save, and whenever the call returns.
	Memo value.Map
	Save func(context.Context) error
}

// Inheritance is the part of the manager's Engine that knows the stack which is being adopted.
type Inheritance interface {
	// Inherited returns nil for a node that Heat has no resource for.
	Inherited(ctx context.Context, node plan.NodeID) (*LiveResource, error)
}

// PhysicalID is the private property that holds what Heat has shown as the id of a resource that was taken over.
const PhysicalID = "heat.physical_id"
