package workflow

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// TakeoverWorkflow is the one of a template's that adopts a stack of Heat's.
const TakeoverWorkflow = planner.Adopt

// checkTakeover keeps all other workflows from resources that Heat may still own.
func (d *Deployment) checkTakeover(workflow string) error {
	switch adopts := workflow == TakeoverWorkflow && d.topology.Plan().Order == plan.SuccessorFirst; {
	case d.record.TakingOver && !adopts:
		return refusef(WrongStatus, "deployment %q has not been wholly taken over from Heat: repeat "+
			"\"cfy-go adopt heat\" first", d.record.ID)
	case adopts && !d.record.TakingOver:
		return refusef(WrongStatus, "deployment %q is not being taken over: \"cfy-go adopt heat\" starts that", d.record.ID)
	}
	return nil
}

// Lineage returns the names and ids that Heat gave, if the deployment was adopted from it.
func (d *Deployment) Lineage() plan.Lineage { return d.lineage }

// Inherited implements plugins.Inheritance.
func (inv callbacks) Inherited(ctx context.Context, node plan.NodeID) (*plugins.LiveResource, error) {
	stack, err := inv.run.liveStack(ctx)
	if err != nil {
		return nil, err
	}
	resource := &plugins.LiveResource{Nested: stack}
	for name := range strings.SplitSeq(string(node), "/") {
		if resource == nil || resource.Nested == nil {
			return nil, nil
		}
		resource = resource.Nested.Resources[name]
	}
	return resource, nil
}

// liveStack is read once for all the operations of a run, none of which changes it.
func (d *Deployment) liveStack(ctx context.Context) (*plugins.LiveStack, error) {
	if stack := d.inherited.Load(); stack != nil {
		return stack, nil
	}
	stack, err := store.Read(ctx, d.executor.config.Store, func(v *store.View) (*plugins.LiveStack, error) {
		return v.Takeovers().LiveStack(d.record.DeploymentKey)
	})
	d.inherited.Store(stack)
	return stack, err
}

func (inv *invocation) askHeat(ctx context.Context) error {
	s, key := inv.run.executor.config.Store, inv.run.record.DeploymentKey
	stored, badRelease := store.Read(ctx, s, func(v *store.View) (*store.Release, error) {
		return v.Takeovers().Release(key)
	})
	stack, badStack := inv.run.liveStack(ctx)
	heir, noHeir := inv.run.executor.heir()
	if err := errors.Join(badRelease, badStack, noHeir); err != nil {
		return err
	}
	put := func(ctx context.Context, next store.Release) error {
		err := s.Update(ctx, func(tx *store.Tx) error {
			_, err := tx.Deployments().Leased(inv.run.lease)
			tx.Takeovers().PutRelease(key, &next)
			return err
		})
		if err == nil {
			*stored = next
		}
		return err
	}
	release := &plugins.StackRelease{HeatURL: stored.HeatURL, Stack: stack, Memo: value.CloneMap(stored.Memo)}
	release.Save = func(ctx context.Context) error {
		next := *stored
		if next.Memo = value.CloneMap(release.Memo); value.Equal(next.Memo, stored.Memo) {
			return nil
		}
		return put(ctx, next)
	}
	inv.call = inv.newCall(nil)
	if inv.Spec.Continuation.Kind == graph.Release {
		outcome := heir.Release(ctx, inv.call, release)
		return cmp.Or(release.Save(context.WithoutCancel(ctx)), outcome)
	} else if stored.Begun {
		return nil
	} else if err := heir.BeginRelease(ctx, inv.call, release); err != nil {
		return err
	}
	begun := *stored
	begun.Begun, begun.Memo = true, release.Memo
	return put(ctx, begun)
}

func (e *Executor) heir() (plugins.Heir, error) {
	for _, plugin := range e.config.Plugins {
		if heir, inherits := plugin.Reviser.(plugins.Heir); inherits {
			return heir, nil
		}
	}
	return nil, plugins.Fatalf("no plugin can have Heat release a stack")
}

// Outsider returns a call with no instance, from which a plugin can tell the credentials that a deployment of the
// tenant would have.
func (e *Executor) Outsider(record *store.Deployment, grant *plugins.Grant, kept plugins.Confinement) *plugins.Call {
	d := e.Draft(record, topology.Fresh(&plan.Plan{}, nil), nil)
	d.grant, d.confinement = grant, kept
	return d.inspection(&graph.Task{Continuation: &graph.Continuation{}}, d.topology).newCall(nil)
}
