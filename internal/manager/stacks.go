package manager

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// defaultStackTimeout is Heat's, in minutes.
const defaultStackTimeout = 60

// Stacks takes deployments through the life that Heat gives a stack: each request starts what it
// asks for, a failure may be rolled back by itself, and a delete leaves nothing.
type Stacks struct {
	records
	compiler    *compiler
	deployments *Deployments
	updates     *Updates
	executions  *Executions
	signals     *Signals
	tender      *tender
	limits      StackLimits
	grants      grants
}

// StackSettings leave as it is whatever is nil in them.
type StackSettings struct {
	Tags []string
	// Timeout is in minutes.
	Timeout   *int
	RollsBack *bool
}

var validStackName = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9_.-]{0,254}$`)

func (s StackSettings) applyTo(stack *store.Stack) error {
	const maxTags, maxTag = 100, 80
	if s.Timeout != nil && *s.Timeout < 0 {
		return fault.New(fault.Invalid, "Invalid timeout value %d", *s.Timeout)
	} else if len(s.Tags) > maxTags {
		return fault.New(fault.Invalid, "a stack has at most %d tags", maxTags)
	}
	for _, tag := range s.Tags {
		if utf8.RuneCountInString(tag) > maxTag || strings.Contains(tag, ",") {
			return fault.New(fault.Invalid, "Invalid tag %.100q: it may have %d characters, and no comma", tag, maxTag)
		}
	}
	if s.Tags != nil {
		stack.Tags = s.Tags
	}
	if s.Timeout != nil && *s.Timeout > 0 { // Heat takes 0 as none given
		stack.Timeout = s.Timeout
	}
	if s.RollsBack != nil {
		stack.RollsBack = *s.RollsBack
	}
	return nil
}

func patienceOf(stack *store.Stack) Patience {
	minutes := defaultStackTimeout
	if stack.Timeout != nil && *stack.Timeout > 0 {
		minutes = *stack.Timeout
	}
	return Patience{Deadline: new(float64(minutes) * time.Minute.Seconds())}
}

// run starts a workflow for an action, unless the stack has moved on since it was read.
func (s *Stacks) run(
	ctx context.Context, who auth.Principal, read *store.Stack, action store.StackAction, name string,
) error {
	asked := NewExecution{Workflow: name}
	if action == store.StackRollback {
		asked.Parameters, asked.AllowUndeclared = value.Map{planner.SkipHooks: true}, true
	}
	_, err := s.start(ctx, who, read, asked, begin(read, action, unchanged))
	return err
}

func unchanged(*store.Stack) error { return nil }

func (s *Stacks) start(
	ctx context.Context, who auth.Principal, stack *store.Stack, asked NewExecution, c claim,
) (store.ExecutionID, error) {
	asked.Deployment, asked.Patience = stack.ID, patienceOf(stack)
	request, err := s.executions.newRequest(ctx, who, asked, delegation{})
	if err != nil {
		return "", err
	}
	request.Claim = c
	execution, _, err := s.executor.Start(ctx, request)
	if err != nil {
		return "", err
	}
	return execution.ID, nil
}

// begin records, with the execution itself, the action that it carries out.
func begin(read *store.Stack, action store.StackAction, change func(*store.Stack) error) claim {
	return func(tx *store.Tx, e *store.Execution) error {
		stack, err := tx.Stacks().Get(read.DeploymentKey)
		if err != nil {
			return err
		} else if stack.UUID != read.UUID || stack.Action != read.Action || stack.Execution != read.Execution {
			return fault.New(fault.Busy, "Stack %s already has an action (%s) in progress.", stack.ID, stack.Action)
		}
		if err := change(stack); err != nil {
			return err
		}
		e.StackAction, stack.Action, stack.Execution, stack.Refusal = action, action, e.ID, ""
		stack.Tended = action == store.StackDelete ||
			stack.RollsBack && slices.Contains([]store.StackAction{store.StackCreate, store.StackUpdate}, action)
		tx.Stacks().Put(stack)
		return nil
	}
}

// change stores a change of a stack, unless another has taken its name.
func (s *Stacks) change(ctx context.Context, of *store.Stack, apply func(*store.Stack, *store.Deployment) error) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		stack, noStack := tx.Stacks().Get(of.DeploymentKey)
		d, noDeployment := tx.Deployments().Get(of.DeploymentKey)
		if err := cmp.Or(noStack, noDeployment); err != nil {
			return err
		} else if stack.UUID != of.UUID {
			return noSuchStack(of.UUID)
		}
		if err := apply(stack, d); err != nil {
			return err
		}
		tx.Stacks().Put(stack)
		return nil
	})
}

// dropStack keeps what is told of a deleted stack, and deletes its blueprint, of which Heat's users know nothing.
// It returns nil if d is no stack.
func dropStack(tx *store.Tx, who auth.Principal, d *store.Deployment) (*store.Stack, error) {
	stack, err := optional(tx.Stacks().Get(d.DeploymentKey))
	if stack == nil {
		return nil, err
	}
	if err := tx.DeletedStacks().Add(remainsOf(stack, d, time.Now())); err != nil {
		return nil, err
	}
	b, err := tx.Blueprints().Get(d.BlueprintKey())
	if err != nil {
		return nil, err
	}
	deployments, importers, err := usersOf(&tx.View, who, b)
	if b.For == d.ID && len(deployments)+len(importers) == 1 {
		tx.Blueprints().Delete(b.BlueprintKey)
	}
	return stack, err
}

// steerable returns a stack that is no other's part.
func (s *Stacks) steerable(ctx context.Context, who auth.Principal, ref StackRef) (*store.Stack, error) {
	if err := who.Require(auth.Author); err != nil {
		return nil, err
	}
	stack, err := s.findStack(ctx, who, ref)
	if err == nil && stack.UUID != ref.ID {
		return nil, fault.New(fault.Invalid, "a nested stack is changed only through its root, which is %s", stack.ID)
	}
	return stack, err
}

// act calls start for a stack that the caller may change, and that acts as the caller from now on.
func (s *Stacks) act(
	ctx context.Context, who auth.Principal, ref StackRef, grant Grantor, start func(*store.Stack) error,
) error {
	stack, err := s.steerable(ctx, who, ref)
	if err != nil {
		return err
	} else if err := checkNotDeleting(stack); err != nil {
		return err
	}
	return s.steer(ctx, stack, steering{who: who, grantor: grant}, func() error { return start(stack) })
}

// Delete has what is running stopped, and then all of the stack removed. It does not wait.
func (s *Stacks) Delete(ctx context.Context, who auth.Principal, ref StackRef, grant Grantor) error {
	read, err := s.steerable(ctx, who, ref)
	if err != nil {
		return err
	}
	if err := s.checkNotAbandoning(ctx, read); err != nil {
		return err
	}
	defer s.tender.wake()
	return s.steer(ctx, read, steering{who: who, grantor: grant, preempts: true}, func() error {
		return s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
			if d.TakingOver {
				return fault.New(fault.Busy, "Stack %s already has an action (ADOPT) in progress.", stack.ID)
			} else if !isDeleting(stack) {
				stack.Action, stack.Execution, stack.Refusal, stack.Tended = store.StackDelete, "", "", true
			}
			return nil
		})
	})
}

func isDeleting(stack *store.Stack) bool { return stack.Action == store.StackDelete && stack.Tended }

func checkNotDeleting(stack *store.Stack) error {
	if isDeleting(stack) {
		return fault.New(fault.Busy, "Stack %s already has an action (DELETE) in progress.", stack.ID)
	}
	return nil
}

// cancelGrace is Heat's error_wait_time.
const cancelGrace = 4 * time.Minute

// Cancel stops an update, which it may then roll back, or else a create. With no rollback, what has begun may end.
func (s *Stacks) Cancel(ctx context.Context, who auth.Principal, ref StackRef, rollBack bool) error {
	read, err := s.steerable(ctx, who, ref)
	if err != nil {
		return err
	}
	err = s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		stoppable := stack.Action == store.StackUpdate || stack.Action == store.StackCreate && !rollBack
		if !d.Busy() || d.Latest != stack.Execution || !stoppable {
			return fault.New(fault.WrongState, "Cancelling is not supported for stack %s, which is not being updated", d.ID)
		}
		stack.Tended, read = rollBack, stack
		return nil
	})
	if err != nil {
		return err
	}
	defer s.tender.wake()
	if rollBack {
		_, err = s.executor.Cancel(ctx, read.Execution, true)
	} else {
		_, err = s.executor.WindDown(ctx, read.Execution, cancelGrace)
	}
	return err
}

// Mark says of a resource that it is broken, for a reason, so that the next update replaces it. With "" it is sound.
// The name may be a physical id.
func (s *Stacks) Mark(ctx context.Context, who auth.Principal, ref StackRef, name, reason string) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	}
	view, err := s.view(ctx, who, ref)
	if err != nil {
		return err
	}
	node, err := view.resource(name)
	for _, member := range view.members[view.path] {
		if err != nil && view.physicalID(view.recordOf(member)) == name {
			node, err = member, nil
		}
	}
	if err != nil {
		return err
	}
	var id plan.InstanceID
	for _, instance := range view.Topology().InstancesOf(node.ID) {
		id = instance.ID
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		d, noDeployment := tx.Deployments().Get(view.stack.DeploymentKey)
		record, noInstance := tx.Instances().Get(view.stack.DeploymentKey, id)
		if err := cmp.Or(noDeployment, noInstance); err != nil {
			return err
		} else if d.Busy() {
			return fault.New(fault.Busy, "Stack %s already has an action in progress.", d.ID)
		}
		record.Broken = view.Redactor().Text(reason)
		return putCorrected(tx, d, record)
	})
}
