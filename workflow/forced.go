package workflow

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const (
	// ForcibleWorkflow is the one that an operation may force on its own deployment. Cloudify runs it beside the
	// execution under way. Here a deployment has one at a time, so its tasks become the operation's children.
	ForcibleWorkflow = "execute_operation"
	// forcedKey holds, in a call's memo, the parameters of each that the call has asked for.
	forcedKey = "python.forced"
)

// Force has ForcibleWorkflow run once the operation has succeeded. Asking for the same again adds nothing.
func (c Caller) Force(ctx context.Context, parameters value.Map, allowUndeclared bool) error {
	bound, err := planner.Bind(c.Topology().Plan(), ForcibleWorkflow, parameters, allowUndeclared)
	if err == nil {
		_, err = c.inv.planForced(ctx, bound)
	}
	if err != nil {
		return plugins.Fatal(err)
	}
	memo := c.inv.call.Memo
	asked, _ := memo[forcedKey].([]any)
	if !slices.ContainsFunc(asked, func(earlier any) bool { return value.Equal(earlier, bound) }) {
		memo[forcedKey] = append(slices.Clone(asked), map[string]any(bound))
	}
	return c.inv.callbacks().Checkpoint(ctx)
}

// planForced ignores failures, as in Cloudify they would be another execution's.
func (inv *invocation) planForced(ctx context.Context, parameters value.Map) (graph.Graph, error) {
	request := inv.run.planning(ctx)
	request.Workflow, request.Parameters = ForcibleWorkflow, parameters
	g, err := planner.Plan(request)
	for i := range g.Tasks {
		g.Tasks[i].IgnoreFailure = true
	}
	return g, err
}

// expandForced follows a success. The call is made again after each set of children, and then only recalls its outcome.
func (inv *invocation) expandForced(ctx context.Context) error {
	asked, _ := inv.call.Memo[forcedKey].([]any)
	for next := int(inv.Nested); next < len(asked); next++ {
		parameters, _ := asked[next].(map[string]any)
		inv.nests = int32(next + 1)
		if err := inv.nester().expand(inv.planForced(ctx, parameters)); err != nil {
			return err
		}
	}
	return nil
}
