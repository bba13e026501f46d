package workflow

import (
	"cmp"
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/store"
)

// UpdateWorkflow names the executions that Update starts.
const UpdateWorkflow = "update"

const skipDriftParameter = "skip_drift_check"

// Target is what a deployment is to become.
type Target struct {
	Plan      *plan.Plan
	Blueprint string
	// Secrets are the texts of the plan's hidden inputs.
	Secrets []string
	Options planner.UpdateOptions
}

// Planned is an update's graph, with the deployment that it was planned for.
type Planned struct {
	Deployment *Deployment
	Graph      graph.Graph
	// Execution is nil for a dry run, and if there is nothing to do.
	Execution *store.Execution
}

// Update makes a deployment match what target returns for it. Of request it
// reads neither the workflow nor Queue. A dry run stores nothing at all.
func (e *Executor) Update(ctx context.Context, request Request, target func(*Deployment) (Target, error)) (Planned, error) {
	for {
		planned, err := e.tryUpdate(ctx, request, target)
		if !errors.Is(err, errStale) {
			return planned, err
		}
	}
}

func (e *Executor) tryUpdate(ctx context.Context, request Request, target func(*Deployment) (Target, error)) (planned Planned, err error) {
	d, err := e.Open(ctx, request.Deployment)
	if err != nil {
		return planned, err
	}
	to, err := target(d)
	if err != nil {
		return planned, err
	}
	if d.record.Busy() && !request.DryRun {
		if !e.config.Local || e.owns(d.record.Latest) {
			return planned, refusef(Busy, "deployment %q is running execution %s: wait for it, or cancel it", d.record.ID, d.record.Latest)
		}
		return planned, cmp.Or(e.displaceInterrupted(ctx, request), errStale)
	}
	planned.Deployment = d
	if planned.Graph, err = d.planUpdate(ctx, to); err != nil || request.DryRun || len(planned.Graph.Tasks) == 0 {
		return planned, err
	}
	request.Workflow = UpdateWorkflow
	r := e.newRun(d, request.execution(to.Blueprint, value.Map{skipDriftParameter: to.Options.SkipDrift}))
	if err := r.preflight(ctx, planned.Graph); err != nil {
		return planned, refusef(BadParameters, "%s", r.redactor.Text(err.Error()))
	}
	r.begin(planned.Graph)
	planned.Execution, err = e.admit(ctx, r)
	return planned, err
}

func (d *Deployment) planUpdate(ctx context.Context, to Target) (graph.Graph, error) {
	for _, text := range to.Secrets {
		d.conceal(text)
	}
	known := facts{Deployment: d, ctx: ctx}
	if to.Blueprint != d.record.Blueprint {
		known.newFiles, known.compared = d.filesUnder(to.Plan, to.Blueprint), map[string]bool{}
	}
	g, err := planner.Update(planner.UpdateRequest{
		Topology: d.topology, To: graph.Switch{Plan: to.Plan, Blueprint: to.Blueprint}, Options: to.Options, Facts: known, Suffix: InstanceSuffix,
	})
	if err != nil {
		return g, refusef(BadParameters, "%s", d.redactor.Text(err.Error()))
	}
	return g, nil
}
