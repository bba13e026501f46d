package plugins

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Nester is the part of the manager's Engine for an instance that holds others,
// as a nested template or a group does. An agent's Engine does not have it.
type Nester interface {
	// Nest makes the children of the call's Self match a plan, or with nil
	// removes them, doing the least work. The plan's node ids must be unique in
	// the deployment, and its relationships and calls name only its own nodes.
	//
	// While there is work to do Nest returns an error, which the operation must
	// return. It is called again when that work has succeeded, and Nest then
	// returns nil. An operation may nest several plans in turn, as for a rolling
	// update: the calls are told apart by their order, which must stay the same.
	Nest(ctx context.Context, children *plan.Plan) error
	// NestInBatches is Nest for children of which only so many may change at once.
	NestInBatches(ctx context.Context, children *plan.Plan, batches Batches) error
	// Evaluate returns the present value of an expression, such as an output of
	// the children's plan.
	Evaluate(ctx context.Context, expression any) (any, error)
}

// Batches says how many of a parent's members are worked on at once.
type Batches struct {
	// Members lists the nodes of each, in the order of their turns. A member that
	// needs nothing takes no turn.
	Members [][]plan.NodeID
	Size    int
	Pause   time.Duration
	// Spares are the nodes of members that only stand in for others. A plan that
	// has them is passed over unless another member needs something.
	Spares []plan.NodeID
	// Creations has new members take turns too. Otherwise they all come first.
	Creations bool
}

// Resize is the operation through which the scale workflow changes a node that
// counts its own children. Its inputs are delta or size, include_instances,
// exclude_instances and failed_nodes, the descendants that are broken or not started. The
// plugin's Preflight is asked first. If it fails it is run once more, with the
// input revert, to go back to the members that it had.
const Resize = "cloudify.interfaces.scalable.resize"

// ChildPreviewer is a Reviser that lets a preview see inside its parents.
type ChildPreviewer interface {
	// PreviewChildren returns the plan that an update or a Resize would leave nested.
	// The call has only its Operation, its Inputs, Update and Self, and an Engine that saves nothing.
	PreviewChildren(*Call) (*plan.Plan, error)
}
