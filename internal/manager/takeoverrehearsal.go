package manager

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// rehearse runs the adoption, up to the release, on an overlay of the store. So a preview and a refusal come
// from the very code that takes the resources, down to the members of groups, which are compiled only when reached.
func (t *takeover) rehearse(ctx context.Context) error {
	written := &archive.Spool{Folder: t.scratch}
	defer written.Close()
	scratch := t.store.Overlay(written)
	rehearsal := t.executor.ForRehearsal(scratch)
	defer rehearsal.Close()
	if err := t.stageRehearsal(ctx, scratch); err != nil {
		return err
	}
	request := workflow.Request{
		Deployment: t.draft.Record().DeploymentKey, Workflow: workflow.TakeoverWorkflow, User: t.who.User,
		Retries: localRetries, WaitAfterFail: waitAfterFail,
	}
	taken, err := rehearsal.Run(ctx, request)
	if err != nil {
		return err
	} else if taken.Status != store.Terminated {
		return fault.New(fault.WrongState, "%s", failedTask.ReplaceAllString(taken.Error, "$1: "))
	}
	request.Workflow = "check_drift" // which fails if it finds any
	if _, err := rehearsal.Run(ctx, request); err != nil {
		return err
	}
	d, err := rehearsal.Open(ctx, request.Deployment)
	if err != nil {
		return err
	}
	t.compare(ctx, d)
	return scratch.View(ctx, func(v *store.View) error {
		return v.Events().Scan(taken.ID, 0, func(event model.Event) bool {
			if event.Type == model.Log && event.Level == slog.LevelWarn {
				t.Losses = append(t.Losses, fmt.Sprintf("%s: %s", event.Node, event.Message))
			}
			return true
		})
	})
}

// stageRehearsal does what begin would, but needs no trust.
func (t *takeover) stageRehearsal(ctx context.Context, scratch *store.Store) error {
	if err := scratch.Update(ctx, t.makeRoom); err != nil {
		return err
	}
	var grant *plugins.Grant
	if t.request.Member != nil {
		grant = &t.request.Member.Token
	}
	return scratch.Update(ctx, func(tx *store.Tx) error { return t.put(tx, grant) })
}

// compare holds the rehearsed deployment against what Heat has.
func (t *takeover) compare(ctx context.Context, d *workflow.Deployment) {
	eachResource(t.live, "", func(node plan.NodeID, _ *plugins.LiveResource) {
		if d.Topology().Node(node) == nil {
			t.Refusals = append(t.Refusals,
				fmt.Sprintf("%s: Heat's stack has this resource, and the template with these parameters does not", node))
		}
	})
	for _, record := range d.Topology().Records() {
		for _, drift := range record.Drift {
			t.Drift = append(t.Drift, TakenDrift{record.Node, drift.Drift})
		}
	}
	outputs := d.Outputs(ctx, expressionsOf(d.Topology().Plan().Outputs)).Values
	for _, name := range slices.Sorted(maps.Keys(t.live.Outputs)) {
		if !value.Alike(value.Reveal(outputs[name]), t.live.Outputs[name]) { // either may be a secret
			t.Losses = append(t.Losses, fmt.Sprintf("the value that Heat gives for the output %s: ours differs", name))
		}
	}
}
