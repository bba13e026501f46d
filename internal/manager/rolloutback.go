package manager

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// RollBack begins, or previews, a rollout that takes each deployment which another has touched back to the revision
// that it had, the last first. By default it has no canary and the other's pace and patience, and those that
// have failed once may fail again without stopping it.
func (s *Rollouts) RollBack(ctx context.Context, who auth.Principal, id string, terms RolloutTerms) (Rollout, error) {
	if err := who.Require(auth.Operate); err != nil {
		return Rollout{}, err
	}
	d, err := store.Read(ctx, s.store, func(v *store.View) (rolloutDraft, error) {
		return s.draftRollback(ctx, v, who, id)
	})
	if err != nil {
		return Rollout{}, err
	}
	given, before := terms.Patience, d.order.Patience
	terms.Patience = Patience{
		WaitAfterFail: cmp.Or(given.WaitAfterFail, before.WaitAfterFail), Deadline: cmp.Or(given.Deadline, before.Deadline),
		TaskRetries:       cmp.Or(given.TaskRetries, before.TaskRetries),
		TaskRetryInterval: cmp.Or(given.TaskRetryInterval, before.TaskRetryInterval),
	}
	return s.launch(ctx, who, d, terms)
}

func (s *Rollouts) draftRollback(
	ctx context.Context, v *store.View, who auth.Principal, id string,
) (d rolloutDraft, _ error) {
	old, err := readRevertible(v, who, id)
	if err != nil {
		return d, err
	}
	order, err := v.ExecutionGroups().Order(id)
	if err != nil {
		return d, err
	}
	g := newExecutionGroup(who, old.Group, workflow.UpdateWorkflow)
	g.Reverts, g.Visibility, g.MaxFailures = id, old.Visibility, old.MaxFailures
	g.Concurrency = cmp.Or(old.Concurrency, defaultConcurrency)
	// What the rollout spared is spared again. To skip installs or uninstalls too would leave the way back half done.
	spared := planner.UpdateOptions{SkipReinstall: order.Options.SkipReinstall, SkipDrift: order.Options.SkipDrift}
	d = rolloutDraft{group: g, order: &store.GroupOrder{Options: spared, Patience: order.Patience}}
	d.revertedBy = old.RevertedBy
	brought := map[string]store.ExecutionID{}
	var touched []*store.GroupMember
	err = v.ExecutionGroups().Members(id, "", 0, func(m *store.GroupMember) bool {
		if m.Execution != "" {
			touched = append(touched, m)
		}
		return true
	})
	for _, m := range slices.Backward(touched) {
		deployment, failure := deploymentOfMember(v, old, m)
		if err = cmp.Or(err, failure); deployment != nil {
			d.members = append(d.members, &store.GroupMember{
				Deployment: m.Deployment, UID: m.UID, Returns: m.From, Excused: m.State == store.MemberFailed,
			})
			brought[m.Deployment] = m.Execution
		}
	}
	if len(d.members) == 0 && err == nil {
		return d, fault.New(fault.WrongState, "rollout %s has changed no deployment that is still there", id)
	}
	d.check = func(m *store.GroupMember) error {
		return s.store.View(ctx, func(v *store.View) error { return checkNotUpdatedSince(v, who, m, brought[m.Deployment]) })
	}
	return d, err
}

func readRevertible(v *store.View, who auth.Principal, id string) (*store.ExecutionGroup, error) {
	g, err := readExecutionGroup(v, who, id)
	switch {
	case err != nil:
		return nil, err
	case g.Workflow != workflow.UpdateWorkflow:
		return nil, fault.New(fault.Invalid, "execution group %s ran %s, and only a rollout can be rolled back",
			id, g.Workflow)
	case !g.Status.Final():
		return nil, fault.New(fault.Busy, "rollout %s has not ended: wait for it, or stop it", id)
	}
	return g, nil
}

// checkNotUpdatedSince keeps a rollback from taking a later update back too. One that tried the same return is none.
func checkNotUpdatedSince(v *store.View, who auth.Principal, m *store.GroupMember, since store.ExecutionID) error {
	updates, err := v.Revisions().Updates(deploymentKey(who, m.Deployment))
	for _, u := range updates {
		if u.To.Execution > since && u.Returns != m.Returns {
			return fault.New(fault.WrongState, "it has been updated since the rollout, and would lose that update too")
		}
	}
	return err
}
