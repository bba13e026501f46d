package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// Cancel lets the running operations finish and starts no more. With force it
// stops the running ones too. Either way the execution can be resumed.
func (e *Executor) Cancel(ctx context.Context, id store.ExecutionID, force bool) (*store.Execution, error) {
	return e.steer(ctx, id, func(tx *store.Tx, d *store.Deployment, execution *store.Execution) error {
		if execution.Status.Final() {
			return refusef(WrongStatus, "execution %s has ended already, as %s", id, execution.Status)
		}
		cancel(tx, d, execution, force)
		return nil
	})
}

// WindDown is Cancel that gives the operations which have begun some time to end, their waits included.
// Asked again, it stops them at once.
func (e *Executor) WindDown(ctx context.Context, id store.ExecutionID, grace time.Duration) (*store.Execution, error) {
	return e.steer(ctx, id, func(tx *store.Tx, d *store.Deployment, execution *store.Execution) error {
		if execution.Status.Final() {
			return refusef(WrongStatus, "execution %s has ended already, as %s", id, execution.Status)
		}
		if end := time.Now().Add(grace); !execution.Deadline.Passed(end) {
			execution.Deadline.At = end
		}
		execution.WindsDown = true
		cancel(tx, d, execution, execution.Status != store.Started)
		return nil
	})
}

func cancel(tx *store.Tx, d *store.Deployment, execution *store.Execution, force bool) {
	switch {
	case execution.Status == store.Queued:
		tx.Queues().Withdraw(execution)
		execution.Status, execution.EndedAt = store.Cancelled, time.Now()
		return
	case force:
		execution.Status = store.ForceCancelling
	case execution.Status == store.Started:
		execution.Status = store.Cancelling
	}
	d.LatestStatus = execution.Status
}

// Resume continues an execution that failed, was cancelled or was interrupted.
// Finished operations are kept, and failed ones get a fresh count of retries.
func (e *Executor) Resume(ctx context.Context, id store.ExecutionID) (*store.Execution, error) {
	return e.ResumeFor(ctx, id, 0)
}

// ResumeFor is Resume with a deadline that counts from now. With 0 there is none,
// but an execution that has not ended keeps a deadline that is still to come.
func (e *Executor) ResumeFor(
	ctx context.Context, id store.ExecutionID, allowed time.Duration,
) (*store.Execution, error) {
	return e.ResumeClaimed(ctx, id, allowed, func(*store.Tx, *store.Execution) error { return nil })
}

// ResumeClaimed is ResumeFor with a claim as in Request.
func (e *Executor) ResumeClaimed(
	ctx context.Context, id store.ExecutionID, allowed time.Duration, claim func(*store.Tx, *store.Execution) error,
) (*store.Execution, error) {
	return e.steer(ctx, id, func(tx *store.Tx, d *store.Deployment, execution *store.Execution) error {
		now := time.Now()
		if allowed > 0 || execution.Status.Final() || execution.Deadline.Passed(now) {
			execution.Deadline = store.Deadline{Allowed: allowed}.From(now)
		}
		if err := CheckResumable(d, execution); err != nil {
			return err
		}
		if execution.Status.Final() {
			execution.Resuming, execution.Error, execution.StoppedByParent = true, "", false
			execution.WindsDown = false
			tx.Executions().Activate(d, execution, now)
		}
		return claim(tx, execution)
	})
}

// CheckResumable says why Resume would refuse an execution of d.
func CheckResumable(d *store.Deployment, execution *store.Execution) error {
	switch id := execution.ID; {
	case execution.Status == store.Terminated || execution.Status == store.Queued:
		return refusef(WrongStatus, "execution %s is %s and cannot be resumed", id, execution.Status)
	case execution.Undone:
		return refusef(WrongStatus, "execution %s has removed what it added: start %s again", id, execution.Workflow)
	case d.Latest != id:
		return refusef(WrongStatus,
			"execution %s is not the deployment's latest, so its plan is out of date: start %s again", id, execution.Workflow)
	}
	return nil
}

// steer changes an execution's status, and has its owner act on that.
func (e *Executor) steer(
	ctx context.Context, id store.ExecutionID, change func(*store.Tx, *store.Deployment, *store.Execution) error,
) (*store.Execution, error) {
	e.admission.RLock()
	defer e.admission.RUnlock()
	var execution *store.Execution
	var a store.Assignment
	membership := e.membership()
	err := e.config.Store.Update(ctx, func(tx *store.Tx) (err error) {
		if execution, err = tx.Executions().Get(id); err != nil {
			return err
		}
		d, err := tx.Deployments().Get(execution.Deployment)
		if err != nil {
			return err
		}
		if err := change(tx, d, execution); err != nil {
			return err
		}
		if a, err = tx.Executions().Assignment(id); errors.Is(err, store.ErrNotFound) {
			a.Owner = membership.Member()
		} else if err != nil {
			return err
		}
		if !execution.Status.Final() {
			tx.Executions().Assign(execution, a.Owner)
		}
		tx.Deployments().Put(d)
		tx.Executions().Put(execution)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !execution.Status.Final() && owned(a, membership) {
		e.driver().own(id, nil)
	}
	return execution, nil
}

// interrupted tells that an earlier command left an execution unfinished, which
// with no daemon nobody would ever finish.
func (e *Executor) interrupted(d *store.Deployment) bool {
	return e.config.Local && d.Busy() && !e.driver().owns(d.Latest)
}

// displaceInterrupted cancels such an execution. Its instances keep their states.
func (e *Executor) displaceInterrupted(ctx context.Context, key store.DeploymentKey) error {
	e.admission.Lock()
	defer e.admission.Unlock()
	return e.config.Store.Update(ctx, func(tx *store.Tx) error {
		d, err := tx.Deployments().Get(key)
		if err != nil || !e.interrupted(d) {
			return err
		}
		queue, err := tx.Queues().List(key)
		if err != nil {
			return err
		}
		for _, id := range append(queue, d.Latest) {
			execution, err := tx.Executions().Get(id)
			if err != nil {
				return err
			}
			execution.Status, execution.EndedAt = store.Cancelled, time.Now()
			tx.Events().Append(execution, model.Event{Time: execution.EndedAt, Type: model.WorkflowCancelled,
				Message: "The execution was interrupted, and a new one took its place"})
			tx.Executions().Put(execution)
		}
		d.LatestStatus, d.Size.States = store.Cancelled, nil
		tx.Queues().Clear(key)
		tx.Deployments().Put(d)
		return nil
	})
}
