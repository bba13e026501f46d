package manager

import (
	"cmp"
	"context"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

func (s *ExecutionGroups) steer(
	ctx context.Context, who auth.Principal, id string, change func(*store.Tx, *store.ExecutionGroup) error,
) (shown ExecutionGroup, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return shown, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		g, err := readExecutionGroup(&tx.View, who, id)
		if err != nil {
			return err
		}
		if err := change(tx, g); err != nil {
			return err
		}
		putConcluded(tx, g)
		shown = showExecutionGroup(g)
		return nil
	})
	if err == nil && !shown.Status.Final() {
		s.conductor.follow(id)
	}
	return shown, err
}

// Stopping is what becomes of the running members of a group that is stopped.
type Stopping int

// They end their workflows, or only the operations that are running, or are stopped at once.
const (
	LetFinish Stopping = iota
	CancelRunning
	ForceCancelRunning
)

// Stop starts no more members. The group can be resumed.
func (s *ExecutionGroups) Stop(
	ctx context.Context, who auth.Principal, id string, how Stopping,
) (ExecutionGroup, error) {
	return s.steer(ctx, who, id, func(tx *store.Tx, g *store.ExecutionGroup) error {
		if g.Status.Final() {
			return fault.New(fault.WrongState, "%s has ended already: it is %s", nameOfRun(g), endingOf(g))
		}
		status, letsFinish := g.Status, g.LetsFinish
		g.LetsFinish = how == LetFinish && (g.Status == store.Started || g.LetsFinish)
		if how == ForceCancelRunning {
			g.Status = store.ForceCancelling
		} else if g.Status == store.Started {
			g.Status = store.Cancelling
		}
		if g.Status != status || g.LetsFinish != letsFinish {
			logGroup(tx, g, model.WorkflowStage, "", "Stopped by %s", store.NameOf(who.User))
		}
		return nil
	})
}

func nameOfRun(g *store.ExecutionGroup) string {
	if g.Workflow == workflow.UpdateWorkflow {
		return "rollout " + g.ID
	}
	return "execution group " + g.ID
}

// Resumption says how a group goes on.
type Resumption struct {
	// SkipFailed leaves the members that have failed as they are, and counts them no longer against the bound.
	SkipFailed bool
	Pace
}

// Resume tries the members that failed or were cancelled again, and goes on with the rest, for the principal.
// A group that an earlier command left unfinished is only taken up, unless its failures are to be skipped.
func (s *ExecutionGroups) Resume(
	ctx context.Context, who auth.Principal, id string, r Resumption,
) (ExecutionGroup, error) {
	return s.steer(ctx, who, id, func(tx *store.Tx, g *store.ExecutionGroup) error {
		g.Driver, g.DrivenAt = driverOf(who), time.Now()
		var err error
		switch {
		case g.RevertedBy != "":
			return fault.New(fault.WrongState, "rollout %s has been rolled back by %s: start another", id, g.RevertedBy)
		case g.Status == store.Terminated:
			return fault.New(fault.WrongState, "%s has completed, and cannot be resumed", nameOfRun(g))
		case g.Status.Final():
			err = checkMayRun(tx, who, g)
		case (g.Status != store.Started || g.Error != "") && !s.executions.local:
			return fault.New(fault.WrongState, "%s is stopping: wait for its running members", nameOfRun(g))
		case !r.SkipFailed:
			err = r.applyTo(g)
			fleet.CheckBound(g)
			return err
		}
		if err := cmp.Or(err, r.applyTo(g), reopen(tx, g, r.SkipFailed)); err != nil {
			return err
		}
		g.Status, g.Error, g.EndedAt, g.LetsFinish = store.Started, "", time.Time{}, false
		logGroup(tx, g, model.WorkflowStarted, "", "Resumed by %s, with %d deployments to go",
			store.NameOf(who.User), g.Members[store.MemberWaiting])
		return nil
	})
}

func reopen(tx *store.Tx, g *store.ExecutionGroup, skipFailed bool) error {
	var all []*store.GroupMember
	err := tx.ExecutionGroups().Members(g.ID, "", 0, func(m *store.GroupMember) bool {
		all = append(all, m)
		return true
	})
	g.CanariesLeft = 0
	for _, m := range all {
		again := m.State == store.MemberCancelled || m.State == store.MemberFailed && !skipFailed
		if again {
			m.Reason = ""
			tx.ExecutionGroups().PutMember(g, *m, store.MemberWaiting)
		}
		if fleet.IsCanary(g, m) && (again || m.State == store.MemberWaiting || m.State == store.MemberRunning) {
			g.CanariesLeft++
		}
	}
	g.Forgiven = fleet.Failures(g)
	return err
}

// ExecutionGroupChange leaves as it is whatever is zero in it.
type ExecutionGroupChange struct {
	// SuccessGroup and FailureGroup are the deployment groups that members join as they end, or have ended.
	SuccessGroup, FailureGroup string
	Pace
}

// Change changes an execution group, running or not.
func (s *ExecutionGroups) Change(
	ctx context.Context, who auth.Principal, id string, c ExecutionGroupChange,
) (ExecutionGroup, error) {
	return s.steer(ctx, who, id, func(tx *store.Tx, g *store.ExecutionGroup) error {
		g.SuccessGroup, g.FailureGroup = cmp.Or(c.SuccessGroup, g.SuccessGroup), cmp.Or(c.FailureGroup, g.FailureGroup)
		if err := c.applyTo(g); err != nil {
			return err
		}
		fleet.CheckBound(g)
		return cmp.Or(
			sortInto(tx, who, g, store.MemberSucceeded, c.SuccessGroup),
			sortInto(tx, who, g, store.MemberFailed, c.FailureGroup))
	})
}

// deploymentOfMember returns nil if it has been deleted, whatever has its id now.
func deploymentOfMember(v *store.View, g *store.ExecutionGroup, m *store.GroupMember) (*store.Deployment, error) {
	d, err := optional(v.Deployments().Get(store.DeploymentKey{Tenant: g.Tenant, ID: m.Deployment}))
	if d == nil || d.UID != m.UID {
		return nil, err
	}
	return d, nil
}
