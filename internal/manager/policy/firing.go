package policy

import (
	"context"
	"errors"
	"maps"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

var errOvertaken = errors.New("the deployment has run something since it was judged")

// amendIn changes a deployment's memory, if nothing has run on it since s.
func (s *snapshot) amendIn(tx *store.Tx, change func(*store.PolicyMemory)) error {
	d, err := tx.Deployments().Get(s.record.DeploymentKey)
	if err != nil {
		return err
	} else if !s.current(d) {
		return errOvertaken
	}
	memory, err := tx.Policies().Memory(d.DeploymentKey)
	if err == nil {
		change(memory)
		tx.Policies().PutMemory(memory)
	}
	return err
}

// amend changes the stored memory, and then the one in s.
func (e *Engine) amend(ctx context.Context, s *snapshot, change func(*store.PolicyMemory)) error {
	err := e.config.Store.Update(ctx, func(tx *store.Tx) error { return s.amendIn(tx, change) })
	if overtaken(err) {
		return nil
	} else if err == nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		change(s.memory)
	}
	return err
}

func overtaken(err error) bool {
	refusal, _ := errors.AsType[*workflow.Refusal](err)
	busy := refusal != nil && refusal.Reason == workflow.Busy
	return busy || errors.Is(err, errOvertaken) || errors.Is(err, store.ErrNotFound)
}

// act starts the first of actions that is accepted, in the background, as planning
// may ask a cloud. With no finding, they are those that an earlier one left pending.
// The caller holds the lock.
func (e *Engine) act(ctx context.Context, acting *sync.WaitGroup, w *entry, f *finding, actions []store.PolicyAction) {
	s, members := w.snapshot, w.members
	logger := e.config.Logger.With("deployment", s.record.ID, "cause", actions[0].Cause)
	w.acting = true
	acting.Go(func() {
		var err error
		for i, action := range actions {
			err = e.config.Start(ctx, s.record, action, func(tx *store.Tx, execution *store.Execution) error {
				tx.Events().Append(execution, model.Event{
					Time: execution.CreatedAt, Type: model.WorkflowStage, Message: action.Cause,
				})
				return s.amendIn(tx, func(memory *store.PolicyMemory) {
					memory.Latest, memory.Pending = execution.ID, actions[i+1:]
					if f != nil {
						f.record(memory, execution.ID, members)
					}
				})
			})
			if err == nil {
				logger.Info("a policy started a workflow", "workflow", action.Workflow)
			}
			if err == nil || overtaken(err) || ctx.Err() != nil {
				err = nil
				break
			} else if f == nil || i < len(actions)-1 {
				logger.Warn("a policy's trigger was refused", "error", err)
			}
		}
		if err != nil && f == nil {
			_ = e.amend(ctx, s, func(memory *store.PolicyMemory) { memory.Pending = nil }) // else the next round tries again
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		w.acting, w.idle = false, false
		if err != nil && f != nil && w.refuse(*f, err) {
			logger.Warn("a policy's trigger was refused", "error", err)
		}
	})
}

// record begins a cooldown, and drops those of instances that are gone.
func (f *finding) record(memory *store.PolicyMemory, execution store.ExecutionID, members map[plan.InstanceID]*member) {
	fired := map[plan.InstanceID]store.Firing{}
	maps.Copy(fired, memory.Fired[f.policy.key()])
	maps.DeleteFunc(fired, func(id plan.InstanceID, _ store.Firing) bool { return members[id] == nil })
	fired[f.subject()] = store.Firing{At: f.at, Execution: execution}
	if memory.Fired == nil {
		memory.Fired = map[string]map[plan.InstanceID]store.Firing{}
	}
	memory.Fired[f.policy.key()] = fired
}
