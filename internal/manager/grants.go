package manager

import (
	"context"
	"log/slog"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// Grantor gets the right to act as whoever makes a request. It is asked once the request is known to be sound.
type Grantor func(context.Context) (plugins.Grant, error)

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

// regrant has a stack act as the principal from now on. A trust of theirs that has served is kept.
func (s *Stacks) regrant(ctx context.Context, who auth.Principal, read *store.Stack, grantor Grantor) error {
	d, err := s.deploymentRecord(ctx, who, read.ID)
	if err != nil {
		return err
	}
	hasServed := read.Grantor == who.User && d.LatestStatus == store.Terminated
	if read.Grant.Trust != "" && (d.Busy() || hasServed) {
		return nil
	}
	grant, err := grantor(ctx)
	if err != nil {
		return err
	}
	var former plugins.Grant
	err = s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		former, stack.Grant, stack.Grantor = stack.Grant, grant, who.User
		if d.Busy() && former.Trust != "" { // the running execution still needs that
			former, stack.Grant, stack.Grantor = grant, former, read.Grantor
		}
		return nil
	})
	if err != nil {
		former = grant
	}
	s.grants.withdraw(ctx, former)
	return err
}
