package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// parameters are those of an update's execution: the options of the updates nested in it.
func (to Target) parameters() value.Map {
	nested := to.Options
	nested.Rollback, nested.KeepRetired = to.Returns != 0, to.Plan.Order == plan.SuccessorFirst
	return nested.Parameters()
}

// nestedOptions are those of a parent's update of its children.
func nestedOptions(workflow string, parameters value.Map) planner.UpdateOptions {
	if workflow != UpdateWorkflow {
		return planner.UpdateOptions{
			SkipDrift: true, Aside: workflow != "uninstall", SkipHooks: parameters[planner.SkipHooks] == true,
		}
	}
	return planner.OptionsFrom(parameters)
}

func (d *Deployment) planUpdate(ctx context.Context, to Target, dryRun bool) (graph.Graph, error) {
	d.conceal(SecretsOf(to.Plan)...)
	d.conceal(newlyHidden(d.topology.Plan(), to.Plan)...)
	if to.Files != nil {
		d.archives.opened[store.BlueprintKey{Tenant: d.record.Tenant, ID: to.Blueprint}] = to.Files
	}
	to.Options.Rollback = to.Returns != 0
	g, err := planner.Update(planner.UpdateRequest{
		Topology: d.topology, To: graph.Switch{Plan: to.Plan, Blueprint: to.Blueprint}, Options: to.Options,
		Facts: facts{
			Deployment: d, ctx: ctx, wanted: to.Plan, blueprint: to.Blueprint, compared: map[string]bool{}, offline: dryRun,
			update: to.asToldFrom(d.record.Revision),
		},
		Suffix: InstanceSuffixes(),
	})
	if _, unchangeable := errors.AsType[planner.UnchangeableError](err); unchangeable {
		return g, refusef(Unchangeable, "%s", d.redactor.Text(err.Error()))
	}
	return g, d.unfit(err)
}

func (d *Deployment) previewNested(ctx context.Context, g graph.Graph, to Target) ([]graph.Action, error) {
	f := d.nestedPreview(UpdateWorkflow, to.parameters())
	f.update = to.asToldFrom(d.record.Revision)
	actions, err := f.ofUpdate(ctx, g.Actions, to.Plan)
	// What a parent brings back is not deleted at the end after all, and one that
	// cannot be seen into may bring back any of its own.
	restored, unexpanded := map[plan.InstanceID]bool{}, map[plan.InstanceID]bool{}
	for _, action := range actions {
		restored[action.Restores], unexpanded[action.Instance] = true, unexpanded[action.Instance] || action.Unexpanded
	}
	for i, action := range actions {
		if record := d.topology.Record(action.Instance); record != nil && record.Retired != nil &&
			slices.ContainsFunc(record.Retired.Parents, func(id plan.InstanceID) bool { return unexpanded[id] }) {
			actions[i].Verb = graph.Perhaps
		}
	}
	return slices.DeleteFunc(actions, func(action graph.Action) bool { return restored[action.Instance] }), err
}
