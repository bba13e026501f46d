package manager

import (
	"cmp"
	"context"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// preemptPatience is beyond the time that operations get to stop.
const preemptPatience = 15 * time.Second

// givesWay tells whether a stack is in an action that an update may stop.
func givesWay(stack *store.Stack, d *store.Deployment) bool {
	return d.Busy() && d.Latest == stack.Execution &&
		(stack.Action == store.StackCreate || stack.Action == store.StackUpdate)
}

// preempt stops a stack's action for a change that nothing is known to stand in the way of, and starts that.
// What the stopped action has begun, the change finishes or removes.
func (s *Stacks) preempt(ctx context.Context, who auth.Principal, read *store.Stack, change StackChange) error {
	r, err := s.revision(ctx, who, read, change)
	if err != nil {
		return err
	}
	r.request.Preview, r.rehearses = true, true
	if _, err := r.start(ctx, read.ID); err != nil {
		return err
	}

	ctx = context.WithoutCancel(ctx) // a client that leaves must not leave the stack stopped
	var stops, wasTended bool
	err = s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		if read, stops, wasTended = stack, givesWay(stack, d), stack.Tended; stops {
			stack.Tended = false // or it would be rolled back
		}
		return nil
	})
	if err == nil && stops {
		err = s.stop(ctx, who, read)
	}
	if err == nil {
		err = s.startUpdate(ctx, who, read, change)
	}
	if err == nil || !stops || !wasTended {
		return err
	}
	return cmp.Or(s.change(ctx, read, func(stack *store.Stack, _ *store.Deployment) error {
		stack.Tended = stack.Tended || stack.Execution == read.Execution
		return nil
	}), err)
}

// stop gives up waiting in silence, as what follows is refused if the deployment is busy.
func (s *Stacks) stop(ctx context.Context, who auth.Principal, stack *store.Stack) error {
	if _, err := s.executor.Cancel(ctx, stack.Execution, true); err != nil && !fault.IsRefusal(err) {
		return err // a refusal tells that it has just ended
	}
	const poll = 20 * time.Millisecond
	for began := time.Now(); time.Since(began) < preemptPatience; time.Sleep(poll) {
		if d, err := s.deploymentRecord(ctx, who, stack.ID); err != nil || !d.Busy() {
			return err
		}
	}
	return nil
}
