package workflow

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// errExpanded ends an invocation that has left children to be run.
var errExpanded = errors.New("its children must run first")

// nester is the part of engine that plans an instance's children.
type nester struct{ *invocation }

func (inv *invocation) nester() nester { return nester{inv} }

// Nest implements plugins.Nester.
func (inv nester) Nest(ctx context.Context, children *plan.Plan) error {
	return inv.NestInBatches(ctx, children, plugins.Batches{})
}

// NestInBatches implements plugins.Nester.
func (inv nester) NestInBatches(ctx context.Context, children *plan.Plan, batches plugins.Batches) error {
	if inv.preflight {
		return errors.New("a preflight cannot nest anything")
	}
	inv.nests++
	if inv.nests <= inv.Nested {
		return nil
	}
	parent, options := inv.Spec.Self(), nestedOptions(inv.run.execution.Workflow, inv.run.execution.Parameters)
	if err := inv.checkRoom(parent, children); err != nil {
		return err
	}
	if inv.run.record.TakingOver { // what exists needs no hook, and no pause
		options.SkipHooks, batches = true, plugins.Batches{}
	}
	options.IgnoreFailure = options.IgnoreFailure || inv.Spec.IgnoreFailure
	if inv.Nested > 0 { // an earlier call has replaced what was asked for
		options.Reinstall = nil
	} else {
		options.ReplaceAll = inv.view.Record(parent).Owed.Renews && !options.Aside
	}
	inv.run.conceal(newlyHidden(inv.view.Nested(parent), children)...)
	request := inv.run.planning(ctx)
	return inv.expand(planner.Update(planner.UpdateRequest{
		Topology: request.Topology, Facts: request.Facts, Suffix: request.Suffix,
		To: graph.Switch{Parent: parent, Plan: children}, Options: options, Batches: batches,
	}))
}

// Evaluate implements plugins.Nester.
func (inv nester) Evaluate(ctx context.Context, expression any) (any, error) {
	tainted, err := inv.run.evaluateTainted(expression, inv.Spec.Subject(), inv.run.scope(ctx))
	return inv.taints().hand(value.Map{"value": tainted})["value"], err
}

func (inv nester) planContinuation(ctx context.Context) error {
	switch kind := inv.Spec.Continuation.Kind; {
	case inv.Spec.Continuation.Guard != nil:
		return inv.run.testGuard(ctx, inv.Spec.Continuation.Guard)
	case kind == graph.AwaitHook:
		return inv.awaitHook(ctx)
	case kind == graph.Restrict:
		return inv.restrict()
	case inv.run.executor.rehearses && inv.Spec.Instance == "" && inv.run.record.TakingOver:
		return nil // all that follows the taking
	case kind.AsksHeat():
		return inv.askHeat(ctx)
	}
	if time.Since(inv.Began) < inv.Spec.Continuation.Pause {
		return plugins.Wait(math.MaxInt64, "the end of the pause between batches")
	}
	return inv.expand(planner.Continue(inv.run.planning(ctx), inv.Spec))
}

// planningPatience is how long planning waits for a cloud that it has to ask.
const planningPatience = 10 * time.Minute

func (inv nester) expand(g graph.Graph, err error) error {
	if _, fatal := errors.AsType[*plugins.FatalError](err); errors.Is(err, errUndecided) && !fatal {
		return plugins.Wait(planningPatience, "the cloud: %v", err)
	}
	if err == nil && inv.run.record.TakingOver && inv.Spec.Instance != "" {
		err = planner.TakeInstead(&g, inv.view, inv.run.facts(context.Background()))
	}
	if err != nil || len(g.Tasks) == 0 {
		return plugins.Fatal(err)
	}
	inv.children = g
	return errExpanded
}

// checkRoom lets a stack that is past its limit shrink, or change.
func (inv nester) checkRoom(parent plan.InstanceID, children *plan.Plan) error {
	most := callbacks(inv).MaxResources()
	if most == 0 || children == nil || inv.run.record.TakingOver {
		return nil
	}
	growth := len(children.Nodes) - len(cmp.Or(inv.view.Nested(parent), &plan.Plan{}).Nodes)
	if growth > 0 && inv.view.Len()+growth > most {
		return plugins.TooManyResources(most)
	}
	return nil
}
