package manager

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

const (
	// tendInterval is how often tended stacks are looked at, and restInterval how often it is asked if there are any.
	tendInterval = 100 * time.Millisecond
	restInterval = 10 * time.Second
	tendedAtOnce = 16
)

// tender takes the steps of a stack's action that come after a request has been answered. Each
// follows from what is stored, so any manager may take it, before or after a crash.
type tender struct {
	stacks *Stacks
	woken  chan struct{}
	// spared holds the stacks whose requests are still being served here.
	spared sync.Map
}

func (t *tender) wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

// spare leaves a stack to its request until done is called.
func (t *tender) spare(key store.DeploymentKey) (done func()) {
	t.spared.Store(key, true)
	return func() {
		t.spared.Delete(key)
		t.wake()
	}
}

func (t *tender) run(ctx context.Context) {
	for {
		keys, _ := store.Read(ctx, t.stacks.store, func(v *store.View) ([]store.DeploymentKey, error) {
			return v.Stacks().Tended() // a store that is away is asked again
		})
		var tending errgroup.Group
		tending.SetLimit(tendedAtOnce)
		for _, key := range keys {
			if _, spared := t.spared.Load(key); !spared {
				tending.Go(func() error { return t.tend(ctx, key) })
			}
		}
		pause := restInterval
		if err := tending.Wait(); err != nil && ctx.Err() == nil {
			t.stacks.grants.logger.Error("a stack's action is held up", "error", err)
		} else if len(keys) > 0 {
			pause = tendInterval
		}
		select {
		case <-t.woken:
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (t *tender) tend(ctx context.Context, key store.DeploymentKey) error {
	var stack *store.Stack
	var d *store.Deployment
	err := t.stacks.store.View(ctx, func(v *store.View) (err error) {
		if stack, err = v.Stacks().Get(key); err == nil {
			d, err = v.Deployments().Get(key)
		}
		return err
	})
	if err == nil && stack.Tended {
		err = t.step(ctx, stack, d)
	}
	switch {
	case err == nil, errors.Is(err, store.ErrNotFound), fault.Of(err).Kind == fault.Busy:
		return nil
	case fault.IsRefusal(err):
		return t.rest(ctx, stack, fault.Of(err).Message)
	}
	return err
}

func (t *tender) step(ctx context.Context, stack *store.Stack, d *store.Deployment) error {
	s, who := t.stacks, actingFor(stack.Tenant, stack.Grantor)
	unstarted := stack.Execution == ""
	switch {
	case d.Busy() && unstarted && stack.Action == store.StackDelete && d.LatestStatus != store.ForceCancelling:
		if _, err := s.executor.Cancel(ctx, d.Latest, true); !fault.IsRefusal(err) { // else it has just ended
			return err
		}
		return nil
	case d.Busy():
		return nil
	case unstarted && stack.Action == store.StackDelete:
		return s.run(ctx, who, stack, stack.Action, "uninstall")
	case unstarted && stack.Action == store.StackAdopt:
		return s.run(ctx, who, stack, stack.Action, workflow.TakeoverWorkflow)
	case unstarted:
		return s.run(ctx, who, stack, stack.Action, "install")
	case d.Latest != stack.Execution: // somebody has taken it in hand
	case d.LatestStatus == store.Terminated && stack.Action == store.StackDelete:
		return s.deployments.Delete(ctx, who, stack.ID, false)
	case d.LatestStatus == store.Terminated:
	case stack.Action == store.StackCreate:
		return s.run(ctx, who, stack, store.StackRollback, "uninstall")
	case stack.Action == store.StackUpdate:
		r := &revising{service: s.updates, who: who, request: NewUpdate{Rollback: true, Patience: patienceOf(stack)}}
		r.request.Options.SkipHooks = true
		r.claim = begin(stack, store.StackRollback, unchanged)
		_, err := r.start(ctx, stack.ID)
		return err
	}
	return t.rest(ctx, stack, "")
}

// rest ends the tending of an action, unless another has been asked for meanwhile.
func (t *tender) rest(ctx context.Context, read *store.Stack, refusal string) error {
	return t.stacks.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		if stack.Action == read.Action && stack.Execution == read.Execution {
			stack.Tended, stack.Refusal, stack.After = false, refusal, d.Latest
		}
		return nil
	})
}
