package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// errNotNow tells that a member is to be left as it is, for a later look or for whoever came first.
var errNotNow = errors.New("it is not the member's turn")

// memberStart is one try at starting a waiting member of an execution group.
type memberStart struct {
	*groupTurn
	group  *store.ExecutionGroup
	who    auth.Principal
	member *store.GroupMember
}

// memberEnd is the error for a member that ends with no further execution.
type memberEnd struct {
	state  store.MemberState
	reason string
}

func (e memberEnd) Error() string { return e.reason }

// run returns nil if the member runs now, or has ended.
func (s *memberStart) run(ctx context.Context) error {
	err := survive(func() error { return s.try(ctx) })
	if err == nil || errors.Is(err, errNotNow) || ctx.Err() != nil {
		return err
	}
	end, decided := errors.AsType[memberEnd](err)
	switch kind := fault.Of(err).Kind; {
	case decided:
	case kind == fault.Busy:
		return errNotNow
	case kind == fault.Unavailable:
		return err
	case kind == fault.UnavailableWorkflow:
		end = memberEnd{store.MemberSkipped, err.Error()}
	case kind == fault.Internal:
		s.logger.Error("an execution group could not start a member", "deployment", s.member.Deployment, "error", err)
		end = memberEnd{store.MemberFailed, "it could not be started: the manager's log has the reason"}
	default:
		end = memberEnd{store.MemberFailed, reasonOf(err)}
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		g, m, err := s.stillWaiting(tx)
		if err == nil {
			err = endMember(tx, g, m, end.state, end.reason)
			putConcluded(tx, g)
		}
		return err
	})
}

func (s *memberStart) try(ctx context.Context) error {
	var d *store.Deployment
	var earlier *store.Execution
	err := s.store.View(ctx, func(v *store.View) (err error) {
		if d, err = deploymentOfMember(v, s.group, s.member); err == nil && s.member.Execution != "" {
			earlier, err = optional(v.Executions().Get(s.member.Execution))
		}
		return err
	})
	switch {
	case err != nil:
		return err
	case d == nil:
		return memberEnd{store.MemberSkipped, "the deployment has been deleted"}
	case earlier != nil && earlier.Status == store.Terminated:
		return memberEnd{store.MemberSucceeded, "its execution was resumed by itself"}
	case hasLeft(s.group, d):
		return memberEnd{store.MemberSkipped, "it has left the group"}
	case earlier != nil && workflow.CheckResumable(d, earlier) == nil:
		allowed, _ := timeAllowed(s.order.Patience.Deadline) // it was checked at the start
		_, err := s.executor.ResumeClaimed(ctx, earlier.ID, allowed, s.claim)
		return err
	case s.group.Workflow == workflow.UpdateWorkflow:
		return s.update(ctx)
	}
	err = s.executions.startClaimed(ctx, s.who, executionOf(s.group, s.order, s.member), s.claim)
	if isOutdated(err) {
		return memberEnd{store.MemberFailed, "it has changed since the preview, and was left as it is"}
	}
	return err
}

// hasLeft is never true for a rollback, which is of all that its rollout touched.
func hasLeft(g *store.ExecutionGroup, d *store.Deployment) bool {
	return g.Reverts == "" && !slices.Contains(d.Groups, g.Group)
}

func isOutdated(err error) bool {
	refusal, refused := errors.AsType[*workflow.Refusal](err)
	return refused && refusal.Reason == workflow.Outdated
}

// update runs only what the rollout's preview showed.
func (s *memberStart) update(ctx context.Context) error {
	r := s.updates.revisingMember(s.who, s.group, s.order, s.member)
	r.request.Digest, r.claim = s.member.Digest, s.claim
	if _, err := r.start(ctx, s.member.Deployment); !isOutdated(err) {
		return err
	}
	now, err := s.updates.previewMember(ctx, s.who, s.group, s.order, s.member)
	if err == nil && now.Idle {
		return memberEnd{store.MemberSkipped, "it has been brought up to date by other means"}
	}
	return cmp.Or[error](err, memberEnd{
		store.MemberFailed, "it has changed since the preview, and was left as it is: another rollout will plan it anew",
	})
}

func (s *memberStart) stillWaiting(tx *store.Tx) (*store.ExecutionGroup, *store.GroupMember, error) {
	g, badGroup := tx.ExecutionGroups().Get(s.id)
	m, badMember := tx.ExecutionGroups().Member(s.id, s.member.Number)
	if err := cmp.Or(badGroup, badMember); err != nil {
		return nil, nil, err
	}
	if g.Status.Final() || !fleet.IsDue(g, m) || m.Execution != s.member.Execution || g.Driver != s.group.Driver {
		return nil, nil, errNotNow
	}
	return g, m, nil
}

func (s *memberStart) claim(tx *store.Tx, e *store.Execution) error {
	g, m, err := s.stillWaiting(tx)
	if err != nil {
		return err
	}
	d, err := deploymentOfMember(&tx.View, g, m)
	if err != nil || d == nil || hasLeft(g, d) || fleet.Room(g) == 0 {
		return cmp.Or(err, errNotNow)
	}
	if reason, err := tx.Users().ShutOut(g.Driver.User, d); reason != "" || err != nil {
		return cmp.Or(err, errNotNow) // the next look stops the group
	}
	if m.Execution != e.ID {
		m.Execution, m.Logged = e.ID, 0
	}
	e.Group = g.ID
	tx.ExecutionGroups().PutMember(g, *m, store.MemberRunning)
	tx.ExecutionGroups().Put(g)
	return nil
}
