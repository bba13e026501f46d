package plugins

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Resident is a Reviser with nodes that live in their containers, as software does on its host. Two generations of
// one cannot run side by side, and its relationships may have operations. In a plan that makes successors first:
//
//   - It is deleted before its successor is made, after all that it contains. So is one that is removed.
//   - When its host is replaced, it is halted once the new host is there, and deleted with the old one.
//   - An update in place is lifecycle.preupdate as the node was, lifecycle.update, and then the install from after
//     its create. It also gets one when a relationship that has operations changes, or its target is replaced.
//   - It is unlinked before it is stopped.
//
// A generation that is retired has no links, so its stop must undo what is left of them.
type Resident interface {
	Resides(*plan.Node) bool
	// HaltFunction names what takes a generation out of service and destroys nothing. It gets the inputs of
	// lifecycle.stop, and an update in place must undo it.
	HaltFunction() string
}

// Halt is the operation that a Resident's HaltFunction carries out.
const Halt = "cloudify.interfaces.handover.halt"

// Forecaster is a Reviser with nodes that only choose among what exists, such as images. A preview shows the choice,
// and an update is planned with it.
type Forecaster interface {
	// Choices names the runtime properties to show, and is nil for a node that is no such one.
	Choices(*plan.Node) []string
	// Forecast returns the runtime properties that the call would leave. It is as for Preflight.
	Forecast(context.Context, *Call) (value.Map, error)
}
