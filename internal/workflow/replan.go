package workflow

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/planner"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

// The parameters of an update's execution, which the updates nested in it follow.
const (
	skipDriftParameter = "skip_drift_check"
	rollbackParameter  = "rollback"
	// deleteLastParameter tells that the graph ends by deleting all that is retired.
	deleteLastParameter = "delete_last"
)

func (to Target) parameters() value.Map {
	return value.Map{
		skipDriftParameter: to.Options.SkipDrift, rollbackParameter: to.Returns != 0,
		deleteLastParameter: to.Plan.Order == plan.SuccessorFirst,
	}
}

// nestedOptions are those of a holder's update of its children.
func nestedOptions(workflow string, parameters value.Map) planner.UpdateOptions {
	if workflow != UpdateWorkflow {
		return planner.UpdateOptions{SkipDrift: true}
	}
	return planner.UpdateOptions{
		SkipDrift: parameters[skipDriftParameter] == true, Rollback: parameters[rollbackParameter] == true,
		KeepRetired: parameters[deleteLastParameter] == true,
	}
}

func (d *Deployment) planUpdate(ctx context.Context, to Target, dryRun bool) (graph.Graph, error) {
	for _, text := range to.Secrets {
		d.conceal(text)
	}
	if to.Files != nil {
		d.archives.opened[store.BlueprintKey{Tenant: d.record.Tenant, ID: to.Blueprint}] = to.Files
	}
	to.Options.Rollback = to.Returns != 0
	g, err := planner.Update(planner.UpdateRequest{
		Topology: d.topology, To: graph.Switch{Plan: to.Plan, Blueprint: to.Blueprint}, Options: to.Options,
		Facts:  facts{Deployment: d, ctx: ctx, wanted: to.Plan, blueprint: to.Blueprint, offline: dryRun},
		Suffix: InstanceSuffixes(),
	})
	if err != nil {
		return g, refusef(BadParameters, "%s", d.redactor.Text(err.Error()))
	}
	return g, nil
}

func (d *Deployment) forecastUpdate(ctx context.Context, g graph.Graph, to Target) ([]graph.Action, error) {
	f := d.forecast(to.Options.SkipDrift)
	f.options, f.update = nestedOptions(UpdateWorkflow, to.parameters()), to.asToldFrom(d.record.Revision)
	actions, err := f.ofUpdate(ctx, g.Actions, to.Plan)
	// What a holder brings back is not deleted at the end after all.
	restored := map[plan.InstanceID]bool{}
	for _, action := range actions {
		restored[action.Restores] = true
	}
	return slices.DeleteFunc(actions, func(action graph.Action) bool { return restored[action.Instance] }), err
}
