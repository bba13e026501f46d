package cloudify

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// groupUpdateWorkflow is what cfy runs on a group to update it. Its parameters are those of one deployment's update.
const groupUpdateWorkflow = "csys_update_deployment"

type rolloutRoutes struct {
	rollouts *manager.Rollouts
	bodies   bodyDecoder
}

func (s rolloutRoutes) start(ctx context.Context, c caller, in *bodyOnly[client.NewRollout]) (client.Rollout, error) {
	r := in.Body
	c.note("group %s, blueprint %q, preview %t", r.Group, r.Blueprint, r.Preview)
	for id, own := range r.MemberInputs {
		r.MemberInputs[id] = tainted(ctx, own)
	}
	rollout, err := s.rollouts.Start(ctx, c.principal, manager.NewRollout{
		Group: r.Group, Blueprint: r.Blueprint, Inputs: dsl.Inputs{Values: tainted(ctx, r.Inputs), Text: r.TextInputs},
		MemberInputs: r.MemberInputs, Reset: r.ResetInputs, Environments: (*store.Environments)(r.Environments),
		Options: planner.UpdateOptions{
			SkipInstall: bool(r.SkipInstall), SkipUninstall: bool(r.SkipUninstall), SkipReinstall: bool(r.SkipReinstall),
			SkipDrift: bool(r.SkipDrift), ForceReinstall: bool(r.ForceReinstall), IgnoreFailure: bool(r.IgnoreFailure),
		},
		RolloutTerms: termsOf(r.RolloutTerms),
	})
	return describeRollout(rollout), err
}

// startAsWorkflow starts a rollout as Cloudify has it, with no canary and by default no bound.
func (s rolloutRoutes) startAsWorkflow(
	ctx context.Context, who auth.Principal, e client.NewExecutionGroup,
) (none client.Rollout, _ error) {
	if e.Force || e.AllowCustomParameters {
		return none, fault.New(fault.Invalid, "%s takes neither force nor allow_custom_parameters", groupUpdateWorkflow)
	}
	var asked client.NewUpdate
	if err := s.readParameters(e.Parameters, &asked); err != nil {
		return none, err
	}
	u, err := newUpdateOf(asked)
	if err != nil {
		return none, err
	}
	if u.Files != nil || u.Rollback || u.Revision != 0 || u.Preview || u.Digest != "" ||
		u.Patience != (manager.Patience{}) {
		return none, fault.New(fault.Invalid, "the parameters of %s take no files, rollback, preview, digest or "+
			"patience: use POST /rollouts", groupUpdateWorkflow)
	}
	u.Inputs.Values = tainted(ctx, u.Inputs.Values)
	r := manager.NewRollout{
		Group: e.Group, Blueprint: u.Blueprint, Inputs: u.Inputs, MemberInputs: map[string]value.Map{},
		Reset: u.Reset, Environments: u.Environments, Options: u.Options,
		RolloutTerms: manager.RolloutTerms{
			Preview: bool(e.Preview), Digest: e.Digest, Canaries: new(0), Patience: manager.Patience(e.Patience),
			Pace: manager.Pace{Concurrency: e.Concurrency, MaxFailures: cmp.Or(e.MaxFailures, new(-1))},
		},
	}
	for id, parameters := range e.MemberParameters {
		var own struct {
			Inputs value.Map `json:"inputs"`
		}
		if err := s.readParameters(parameters, &own); err != nil {
			return none, err
		}
		r.MemberInputs[id] = tainted(ctx, own.Inputs)
	}
	rollout, err := s.rollouts.Start(ctx, who, r)
	return describeRollout(rollout), err
}

func (s rolloutRoutes) readParameters(parameters value.Map, into any) error {
	data, err := json.Marshal(parameters)
	if err != nil {
		return err
	}
	return s.bodies.decode(data, into)
}

func termsOf(t client.RolloutTerms) manager.RolloutTerms {
	return manager.RolloutTerms{
		Preview: bool(t.Preview), Digest: t.Digest, Canaries: t.Canaries, CanaryIDs: t.CanaryIDs,
		SkipUnfit: bool(t.SkipUnfit), Pace: manager.Pace(t.Pace), Patience: manager.Patience(t.Patience),
	}
}

func describeRollout(r manager.Rollout) client.Rollout {
	describeRemark := func(r fleet.Remark) client.Remark {
		return client.Remark{Text: r.Text, Deployments: orEmpty(r.Deployments)}
	}
	return client.Rollout{
		ExecutionGroup: describeExecutionGroup(r.ExecutionGroup), Digest: r.Digest,
		ChangeSets: describeAll(r.ChangeSets, describeChangeSet),
		CanaryIDs:  orEmpty(r.CanaryIDs), Unchanged: orEmpty(r.Unchanged),
		Unfit: orEmpty(describeAll(r.Unfit, describeRemark)), Warnings: orEmpty(describeAll(r.Warnings, describeRemark)),
	}
}

func describeChangeSet(set fleet.ChangeSet) client.ChangeSet {
	describeShared := func(c fleet.Cause) client.SharedCause {
		return client.SharedCause{Cause: describeCause(c.Cause), OldVaries: c.OldVaries, NewVaries: c.NewVaries}
	}
	return client.ChangeSet{
		Deployments: set.Deployments, OldBlueprint: set.OldBlueprint, NewBlueprint: set.NewBlueprint,
		Inputs: describeAll(set.Inputs, describeShared), Operations: set.Operations,
		Changes: orEmpty(describeAll(set.Changes, func(c fleet.Change) client.NodeChange {
			return client.NodeChange{
				Node: c.Node, Action: string(c.Action), Instances: c.Instances, Causes: describeAll(c.Causes, describeShared),
				Destroys: c.Destroys, Unexpanded: c.Unexpanded,
			}
		})),
	}
}
