package manager

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// Grantor gets the right to act as whoever makes a request. It returns the present one if that is as good.
type Grantor func(ctx context.Context, present plugins.Grant) (plugins.Grant, error)

// grants gives back what stacks no longer need.
type grants struct {
	// revoke is Config.Revoke.
	revoke func(context.Context, plugins.Grant) error
	logger *slog.Logger
}

// withdraw only logs a failure, as what is left is a right of the service user's that nothing uses.
func (g grants) withdraw(ctx context.Context, grant plugins.Grant) {
	if g.revoke == nil {
		return
	}
	if err := g.revoke(context.WithoutCancel(ctx), grant); err != nil {
		g.logger.Warn("a trust was not deleted", "trust", grant.Trust, "error", err)
	}
}

// end gives back a deleted stack's grants, unless that would also end those which resources that stay hold.
func (g grants) end(ctx context.Context, stack *store.Stack, redelegated bool) {
	for _, grant := range append(stack.Superseded, stack.Grant) {
		if !redelegated || grant.Trust == "" {
			g.withdraw(ctx, grant)
		} else {
			g.logger.Info("a trust is kept for what a stack has left", "stack", stack.ID, "trust", grant.Trust)
		}
	}
}

// leavesRedelegated tells whether a resource that outlasts a deployment holds a trust made through its grant.
func leavesRedelegated(v *store.View, d *store.Deployment) (bool, error) {
	records, err := v.Instances().List(d.DeploymentKey)
	return d.Redelegated || slices.ContainsFunc(records, func(record *model.Instance) bool {
		return !record.State.Absent() && record.Private[plugins.Redelegated] != nil
	}), err
}

// steering is a request that has a stack act as its caller from now on.
type steering struct {
	who     auth.Principal
	grantor Grantor
	// preempts tells that it stops the running execution, which then needs its grant no more.
	preempts bool
}

// steer calls start with the caller's grant in place, as planning may need that. A refusal brings the former back.
func (s *Stacks) steer(ctx context.Context, read *store.Stack, by steering, start func() error) error {
	d, err := s.deploymentRecord(ctx, by.who, read.ID)
	if err != nil {
		return err
	}
	inUse := func(d *store.Deployment) bool {
		return isDeleting(read) || d.Busy() && (!by.preempts || read.Grantor == by.who.User)
	}
	if read.Grant.Trust != "" && inUse(d) {
		return start()
	}
	grant, err := by.grantor(ctx, read.Grant)
	if err != nil {
		return err
	} else if grant == read.Grant {
		return start()
	}
	var former store.Stack
	var latest store.ExecutionID
	err = s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		if former, latest = *stack, d.Latest; stack.Grant.Trust != "" && inUse(d) {
			former.Grant = grant
		} else {
			stack.Grant, stack.Grantor = grant, by.who.User
		}
		return nil
	})
	if err != nil {
		s.grants.withdraw(ctx, grant)
		return err
	}
	unused, refusal := former.Grant, start()
	if refusal != nil {
		err = s.change(context.WithoutCancel(ctx), read, func(stack *store.Stack, d *store.Deployment) error {
			unused = former.Grant
			if stack.Grant == grant && d.Latest == latest { // else something has come to depend on it
				unused, stack.Grant, stack.Grantor = grant, former.Grant, former.Grantor
			}
			return nil
		})
	}
	if err == nil && unused == grant {
		s.grants.withdraw(ctx, unused)
	} else if err == nil {
		s.supersede(context.WithoutCancel(ctx), by.who, read, unused)
	}
	return cmp.Or(refusal, err)
}

// supersede gives back a grant that a stack has acted with, or keeps it to the stack's end if a resource may need it.
func (s *Stacks) supersede(ctx context.Context, who auth.Principal, read *store.Stack, former plugins.Grant) {
	needs := func(record *model.Instance) bool { return record.Private[plugins.Redelegated] != nil }
	keep := func(stack *store.Stack, _ *store.Deployment) error {
		stack.Superseded = append(stack.Superseded, former)
		return nil
	}
	d, unread := s.open(ctx, who, read.ID)
	needed := former.Trust != "" && (unread != nil || slices.ContainsFunc(d.Topology().Records(), needs))
	if !needed || s.change(ctx, read, keep) != nil { // as when the stack has gone
		s.grants.withdraw(ctx, former)
	}
}
