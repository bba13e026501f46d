package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// A delegate is an execution that an operation has started on another
// deployment, as a Component does. The operation only polls it, and is not
// called once its own execution is stopping, so the run passes the stop on.

const delegatePoll = 50 * time.Millisecond

func (r *run) cancelled() bool {
	return r.status == store.Cancelling || r.status == store.ForceCancelling
}

func (r *run) stopped() bool { return r.cancelled() || r.timekeeper().overdue() }

// delegator passes a run's stop on to the executions that it has started, and waits for them.
type delegator struct{ *run }

func (r *run) delegator() delegator { return delegator{r} }

// stopDelegates stops them as the run was stopped, and tells whether any has yet to end.
func (r delegator) stopDelegates() (unfinished bool, err error) {
	e := r.executor
	ctx := context.WithoutCancel(e.ctx)
	delegates, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]*store.Execution, error) {
		return unfinishedDelegates(v, r.execution)
	})
	for _, delegate := range delegates {
		told := delegate.StoppedByParent && delegate.Deadline.Passed(time.Now()) == r.timekeeper().overdue() &&
			(r.status != store.ForceCancelling || delegate.Status == store.ForceCancelling)
		if told {
			e.Continue(delegate.ID) // with no daemon, nothing else recovers it
		} else if _, err := e.steer(ctx, delegate.ID, r.passStop); err != nil {
			return true, err
		}
	}
	return len(delegates) > 0, err
}

func (r delegator) passStop(tx *store.Tx, d *store.Deployment, delegate *store.Execution) error {
	if delegate.Status.Final() {
		return nil
	}
	delegate.StoppedByParent, delegate.Deadline = true, r.missed
	if r.cancelled() || delegate.Status == store.Queued {
		cancel(tx, d, delegate, r.status == store.ForceCancelling)
	}
	return nil
}

// awaitDelegates keeps a stopped run from ending while work that it began goes on.
func (r delegator) awaitDelegates() error {
	for !r.leaving() {
		if unfinished, err := r.stopDelegates(); !unfinished || err != nil {
			return err
		}
		sleep(r.ctx, delegatePoll)
		r.lookAtStatus()
		r.timekeeper().noteDeadline(time.Now())
	}
	return nil
}

func unfinishedDelegates(v *store.View, parent *store.Execution) (delegates []*store.Execution, err error) {
	own, err := v.Deployments().Get(parent.Deployment)
	if err != nil {
		return nil, err
	}
	for _, id := range own.Providers {
		d, err := v.Deployments().Get(store.DeploymentKey{Tenant: own.Tenant, ID: id})
		if errors.Is(err, store.ErrNotFound) || err == nil && !d.Busy() {
			continue
		} else if err != nil {
			return nil, err
		}
		queue, err := v.Queues().List(d.DeploymentKey)
		if err != nil {
			return nil, err
		}
		for _, id := range append(queue, d.Latest) {
			execution, err := v.Executions().Get(id)
			if err != nil {
				return nil, err
			}
			if execution.Parent == parent.ID {
				delegates = append(delegates, execution)
			}
		}
	}
	return delegates, nil
}
