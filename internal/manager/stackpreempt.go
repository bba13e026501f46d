package manager

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// preemptPatience is beyond the time that operations get to stop.
const preemptPatience = 15 * time.Second

// preempt stops the create or the update that a stack is in, if the change which is to follow can be planned.
// It returns the stack as it then stands. What the stopped action has begun, the change finishes or removes.
func (s *Stacks) preempt(
	ctx context.Context, who auth.Principal, read *store.Stack, change StackChange,
) (*store.Stack, error) {
	gives := func(stack *store.Stack, d *store.Deployment) bool {
		return d.Busy() && d.Latest == stack.Execution &&
			(stack.Action == store.StackCreate || stack.Action == store.StackUpdate)
	}
	if d, err := s.deploymentRecord(ctx, who, read.ID); err != nil || !gives(read, d) {
		return read, err
	}
	r, err := s.revision(ctx, who, read, change)
	if err != nil {
		return nil, err
	}
	r.request.Preview = true
	if _, err := r.start(ctx, read.ID); err != nil {
		return nil, err
	}

	stops := false
	err = s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		if read, stops = stack, gives(stack, d); stops {
			stack.Tended = false // or it would be rolled back
		}
		return nil
	})
	if err != nil || !stops {
		return read, err
	}
	if _, err := s.executor.Cancel(ctx, read.Execution, true); err != nil && !fault.IsRefusal(err) {
		return nil, err // a refusal tells that it has just ended
	}
	return read, s.awaitRest(ctx, who, read.ID)
}

// awaitRest gives up in silence, as what follows is refused if the deployment is busy.
func (s *Stacks) awaitRest(ctx context.Context, who auth.Principal, id string) error {
	const poll = 20 * time.Millisecond
	for began := time.Now(); time.Since(began) < preemptPatience && ctx.Err() == nil; time.Sleep(poll) {
		if d, err := s.deploymentRecord(ctx, who, id); err != nil || !d.Busy() {
			return err
		}
	}
	return ctx.Err()
}
