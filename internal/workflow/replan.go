package workflow

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/planner"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

func (d *Deployment) planUpdate(ctx context.Context, to Target, dryRun bool) (graph.Graph, error) {
	for _, text := range to.Secrets {
		d.conceal(text)
	}
	if to.Files != nil {
		d.archives.opened[store.BlueprintKey{Tenant: d.record.Tenant, ID: to.Blueprint}] = to.Files
	}
	known := facts{Deployment: d, ctx: ctx}
	if to.Blueprint != d.record.Blueprint {
		known.newFiles, known.compared = d.filesUnder(to.Plan, to.Blueprint), map[string]bool{}
	}
	g, err := planner.Update(planner.UpdateRequest{
		Topology: d.topology, To: graph.Switch{Plan: to.Plan, Blueprint: to.Blueprint}, Options: to.Options, Facts: known, Suffix: InstanceSuffixes(),
	})
	if err != nil {
		return g, refusef(BadParameters, "%s", d.redactor.Text(err.Error()))
	}
	return g, nil
}

const skipDriftParameter = "skip_drift_check"

// parameters are those of the update's execution, which nested updates follow.
func (to Target) parameters() value.Map { return value.Map{skipDriftParameter: to.Options.SkipDrift} }

func (d *Deployment) forecastUpdate(ctx context.Context, g graph.Graph, to Target) ([]graph.Action, error) {
	return d.forecast(to.Options.SkipDrift).ofUpdate(ctx, g.Actions, to.Plan)
}
