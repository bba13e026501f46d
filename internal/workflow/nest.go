package workflow

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/planner"
	"github.com/cfy-go/cfy-go/plugins"
)

// errExpanded ends an invocation that has left children to be run.
var errExpanded = errors.New("its children must run first")

// Nest implements plugins.Nester.
func (inv *invocation) Nest(ctx context.Context, children *plan.Plan) error {
	if inv.preflight {
		return errors.New("a preflight cannot nest anything")
	}
	if inv.nests++; inv.nests <= inv.Nested {
		return nil
	}
	request := inv.run.planning(ctx)
	return inv.expand(planner.Update(planner.UpdateRequest{
		Topology: request.Topology, Facts: request.Facts, Suffix: request.Suffix, To: graph.Switch{Holder: inv.Spec.Self(), Plan: children},
		Options: planner.UpdateOptions{IgnoreFailure: inv.Spec.IgnoreFailure, SkipDrift: !inv.run.repairs()},
	}))
}

// Pass implements plugins.Nester.
func (inv *invocation) Pass() bool {
	passed := inv.nests < inv.Nested
	if passed {
		inv.nests++
	}
	return passed
}

// Children implements plugins.Nester.
func (inv *invocation) Children() *plan.Plan { return inv.view.Nested(inv.Spec.Self()) }

// repairs tells whether the execution mends the drift that has been found.
func (r *run) repairs() bool {
	return r.execution.Workflow == UpdateWorkflow && r.execution.Parameters[skipDriftParameter] != true
}

// Evaluate implements plugins.Nester.
func (inv *invocation) Evaluate(ctx context.Context, expression any) (any, error) {
	return dsl.Evaluate(expression, inv.Spec.Subject(), inv.run.scope(ctx))
}

func (inv *invocation) planSequel(ctx context.Context) error {
	return inv.expand(planner.Continue(inv.run.planning(ctx), inv.Spec))
}

func (inv *invocation) expand(g graph.Graph, err error) error {
	if err != nil || len(g.Tasks) == 0 {
		return plugins.Fatal(err)
	}
	inv.children = g
	return errExpanded
}
