package manager

import (
	"cmp"
	"context"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Act starts to check, suspend or resume a stack.
func (s *Stacks) Act(
	ctx context.Context, who auth.Principal, ref StackRef, action store.StackAction, grant Grantor,
) error {
	workflows := map[store.StackAction]string{
		store.StackCheck: "check_status", store.StackSuspend: "suspend", store.StackResume: "resume",
	}
	return s.act(ctx, who, ref, grant, func(stack *store.Stack) error {
		return s.run(ctx, who, stack, action, workflows[action])
	})
}

// refuseIfSuspended turns down a signal to a suspended resource, and leaves an event that says so.
func (s records) refuseIfSuspended(ctx context.Context, d *store.Deployment, record *model.Instance) error {
	if record.Suspension != lifecycle.Suspended {
		return nil
	}
	err := s.store.Update(ctx, func(tx *store.Tx) error {
		return workflow.AddEvents(tx, d.Latest, workflow.Remark(record.Instance, "Cannot signal resource during SUSPEND"))
	})
	return cmp.Or[error](err, fault.New(fault.WrongState, "Signal resource during SUSPEND is not supported."))
}
