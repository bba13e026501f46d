package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// Rollouts updates the members of a group together. Each is previewed before any changes, and is held to that preview.
type Rollouts struct {
	records
	updates *Updates
	groups  *ExecutionGroups
}

// NewRollout asks for an update of each member of a group.
type NewRollout struct {
	Group string
	// These are as in NewUpdate. MemberInputs are laid over Inputs, by deployment.
	Blueprint    string
	Inputs       dsl.Inputs
	MemberInputs map[string]value.Map
	Reset        []string
	Environments *store.Environments
	Options      planner.UpdateOptions
	RolloutTerms
}

// RolloutTerms is how a rollout is carried out. By default one canary goes first, and any failure stops it.
type RolloutTerms struct {
	// Preview and Digest are as in NewUpdate.
	Preview bool
	Digest  string
	// Canaries counts the members that must succeed before any other begins, unless CanaryIDs names them.
	Canaries  *int
	CanaryIDs []string
	// SkipUnfit leaves out the members that cannot take the update, where they would have it refused.
	SkipUnfit bool
	Pace
	Patience
}

// Rollout is an execution group as it starts, with its preview. A mere preview has no ID.
type Rollout struct {
	ExecutionGroup
	Digest     string
	ChangeSets []fleet.ChangeSet
	CanaryIDs  []string
	// Unchanged are the members that are up to date, and Unfit those that cannot take the update.
	Unchanged       []string
	Unfit, Warnings []fleet.Remark
}

// rolloutDraft is a rollout that is not stored yet.
type rolloutDraft struct {
	group   *store.ExecutionGroup
	order   *store.GroupOrder
	members []*store.GroupMember
	// revertedBy is the last rollback of the rollout that this one takes back too, or "".
	revertedBy string
	// check, unless nil, may refuse a member that would change.
	check func(*store.GroupMember) error
}

// Start begins a rollout, or previews it, and returns without waiting.
func (s *Rollouts) Start(ctx context.Context, who auth.Principal, r NewRollout) (Rollout, error) {
	if len(r.Options.Reinstall) > 0 {
		return Rollout{}, fault.New(fault.Invalid,
			"reinstall_list names the instances of one deployment, so a rollout takes none: use force_reinstall")
	}
	g, members, err := s.draftGroup(ctx, who, r.Group, workflow.UpdateWorkflow, r.MemberInputs)
	if err == nil && r.Blueprint != "" {
		_, err = store.Read(ctx, s.store, func(v *store.View) (*store.Blueprint, error) {
			return readBlueprint(v, who, r.Blueprint)
		})
	}
	if err != nil {
		return Rollout{}, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.Inputs.Values)), maps.Keys(r.Inputs.Text))
	names = append(names, r.Reset...)
	for _, own := range r.MemberInputs {
		names = slices.AppendSeq(names, maps.Keys(own))
	}
	slices.Sort(names)
	g.Blueprint, g.Inputs, g.Canaries, g.MaxFailures = r.Blueprint, slices.Compact(names), 1, new(0)
	order := &store.GroupOrder{
		Values: r.Inputs.Values, Text: r.Inputs.Text, Reset: r.Reset, Environments: r.Environments, Options: r.Options,
	}
	return s.launch(ctx, who, rolloutDraft{group: g, order: order, members: members}, r.RolloutTerms)
}

func (s *Rollouts) launch(
	ctx context.Context, who auth.Principal, d rolloutDraft, terms RolloutTerms,
) (Rollout, error) {
	if err := cmp.Or(terms.Pace.applyTo(d.group), terms.Patience.applyTo(&workflow.Request{})); err != nil {
		return Rollout{}, err
	}
	d.order.Patience = store.Patience(terms.Patience)
	shown, err := s.previewMembers(d.members, func(m *store.GroupMember) (memberPreview, error) {
		p, err := s.updates.previewMember(ctx, who, d.group, d.order, m)
		if err == nil && !p.Idle && d.check != nil {
			err = d.check(m)
		}
		return p, err
	})
	if err != nil {
		return Rollout{}, err
	}
	if shown.CanaryIDs, err = terms.canaries(d.group.Canaries, shown.ChangeSets); err != nil {
		return Rollout{}, err
	}
	d.group.Canaries, d.group.CanariesLeft = len(shown.CanaryIDs), len(shown.CanaryIDs)
	if terms.Preview {
		return s.showPreview(ctx, who, d, shown)
	}
	if err := shown.checkDigest(terms.Digest); err != nil {
		return Rollout{}, err
	}
	if len(shown.Unfit) > 0 && (!terms.SkipUnfit || len(shown.ChangeSets)+len(shown.Unchanged) == 0) {
		return Rollout{}, refuseUnfit(shown.Unfit, "take the update", ": mend them, or leave them out with --skip-unfit")
	}
	if d.revertedBy != "" && len(shown.ChangeSets) == 0 {
		return Rollout{}, fault.New(fault.WrongState, "rollout %s has been rolled back already, by %s",
			d.group.Reverts, d.revertedBy)
	}
	shown.ExecutionGroup, err = s.groups.begin(ctx, who, d.group, d.order, inTurn(d.members, shown.CanaryIDs))
	return shown, err
}

func (s *Rollouts) showPreview(
	ctx context.Context, who auth.Principal, d rolloutDraft, shown Rollout,
) (Rollout, error) {
	shown.ExecutionGroup = showDraft(*d.group, d.members)
	err := s.store.View(ctx, func(v *store.View) error {
		return checkNoneRunsOn(v, who, d.group.Group, workflow.UpdateWorkflow)
	})
	if fault.IsRefusal(err) {
		shown.Warnings, err = append(shown.Warnings, fleet.Remark{Text: "it could not start now, as " + err.Error()}), nil
	}
	return shown, err
}

func (t RolloutTerms) canaries(byDefault int, sets []fleet.ChangeSet) ([]string, error) {
	switch {
	case t.Canaries != nil && (*t.Canaries < 0 || len(t.CanaryIDs) > 0):
		return nil, fault.New(fault.Invalid, "give either a number of canaries, 0 or more, or their ids")
	case t.Canaries != nil:
		return fleet.Canaries(sets, *t.Canaries), nil
	case len(t.CanaryIDs) == 0:
		return fleet.Canaries(sets, byDefault), nil
	}
	strangers := map[string]bool{}
	for _, id := range t.CanaryIDs {
		strangers[id] = true
	}
	ids := slices.Sorted(maps.Keys(strangers))
	for _, set := range sets {
		for _, id := range set.Deployments {
			delete(strangers, id)
		}
	}
	if len(strangers) > 0 {
		return nil, fault.New(fault.Invalid, "a canary must be a member that the rollout changes, and these are not: %s",
			abridge(slices.Sorted(maps.Keys(strangers))))
	}
	return ids, nil
}

// inTurn puts the canaries first and the skipped last, so that the next member can stand in for a canary.
func inTurn(members []*store.GroupMember, canaries []string) []*store.GroupMember {
	canaries = slices.Sorted(slices.Values(canaries))
	var first, rest, skipped []*store.GroupMember
	for _, m := range members {
		if _, isCanary := slices.BinarySearch(canaries, m.Deployment); isCanary {
			first = append(first, m)
		} else if m.State == store.MemberSkipped {
			skipped = append(skipped, m)
		} else {
			rest = append(rest, m)
		}
	}
	return slices.Concat(first, rest, skipped)
}

func (s *Updates) revisingMember(
	who auth.Principal, g *store.ExecutionGroup, order *store.GroupOrder, m *store.GroupMember,
) *revising {
	return &revising{service: s, who: who, request: NewUpdate{
		Blueprint:    g.Blueprint,
		Inputs:       overlay(dsl.Inputs{Values: order.Values, Text: order.Text}, dsl.Inputs{Values: m.Values}),
		Environments: order.Environments, Options: order.Options, Patience: Patience(order.Patience),
		Rollback: m.Returns != 0, Revision: m.Returns, Reset: order.Reset,
	}}
}

// previewMember refuses a member whose update would be refused, or is known to fail.
func (s *Updates) previewMember(
	ctx context.Context, who auth.Principal, g *store.ExecutionGroup, order *store.GroupOrder, m *store.GroupMember,
) (memberPreview, error) {
	r := s.revisingMember(who, g, order, m)
	r.request.Preview, r.rehearses = true, true
	update, err := r.start(ctx, m.Deployment)
	if err != nil {
		return memberPreview{}, err
	}
	return memberPreview{Update: update, from: r.old.Number}, workflow.CheckHold(r.record)
}
