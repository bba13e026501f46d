package manager

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// StackChange asks for a stack to be updated.
type StackChange struct {
	StackSource
	Parameters value.Map
	// Existing lays all this over what the stack has, less the Cleared parameters. Otherwise it takes its place.
	Existing bool
	Cleared  []string
	StackSettings
}

// Update starts to make a stack match a change. It first stops a create or an update that is under way.
func (s *Stacks) Update(
	ctx context.Context, who auth.Principal, ref StackRef, change StackChange, grant Grantor,
) error {
	stack, err := s.steerable(ctx, who, ref)
	if err != nil {
		return err
	}
	defer s.tender.wake()
	d, err := s.deploymentRecord(ctx, who, stack.ID)
	if err != nil {
		return err
	} else if givesWay(stack, d) {
		return s.steer(ctx, stack, steering{who: who, grantor: grant, preempts: true}, func() error {
			return s.preempt(ctx, who, stack, change)
		})
	}
	err = s.steer(ctx, stack, steering{who: who, grantor: grant}, func() error {
		return s.startUpdate(ctx, who, stack, change)
	})
	if refusal, refused := errors.AsType[*workflow.Refusal](err); refused && refusal.Reason == workflow.Unchangeable {
		return s.failUpdate(ctx, stack, refusal.Error())
	}
	return err
}

func (s *Stacks) startUpdate(ctx context.Context, who auth.Principal, stack *store.Stack, change StackChange) error {
	r, err := s.revision(ctx, who, stack, change)
	if err == nil {
		_, err = r.start(ctx, stack.ID)
	}
	return err
}

// failUpdate has an update fail that never began, as Heat finds only in the run that a resource cannot change.
func (s *Stacks) failUpdate(ctx context.Context, read *store.Stack, reason string) error {
	return s.change(ctx, read, func(stack *store.Stack, d *store.Deployment) error {
		if d.Busy() || stack.Tended || stack.Execution != read.Execution {
			return fault.New(fault.Busy, "Stack %s already has an action (%s) in progress.", stack.ID, stack.Action)
		}
		stack.Action, stack.Execution, stack.UpdatedAt = store.StackUpdate, "", time.Now()
		stack.Refusal, stack.After = reason, d.Latest
		return nil
	})
}

// revision returns an update that the caller starts.
func (s *Stacks) revision(
	ctx context.Context, who auth.Principal, stack *store.Stack, change StackChange,
) (*revising, error) {
	wanted := *stack
	if err := change.applyTo(&wanted); err != nil {
		return nil, err
	} else if err := checkNotDeleting(stack); err != nil {
		return nil, err
	}
	d, err := s.open(ctx, who, stack.ID)
	if err != nil {
		return nil, err
	}
	source, present := change.StackSource, StackSource{}
	if change.Existing {
		if present, err = s.compiler.source(ctx, who, d.Record()); err != nil {
			return nil, err
		}
		source = source.over(present)
	}
	upload, err := s.compiler.upload(ctx, who, source, stack.ID)
	if err != nil {
		return nil, err
	}
	if s.limits.Resources > 0 {
		upload.maxResources = max(s.limits.Resources, d.Topology().Len())
	}
	r := &revising{service: s.updates, who: who, onlyGiven: true}
	if r.brought, err = s.compiler.examine(ctx, who, stack.ID, upload); err != nil {
		return nil, err
	} else if err := checkIsTemplate(r.brought); err != nil {
		s.compiler.discard(ctx, r.brought)
		return nil, err
	}
	r.request = NewUpdate{
		Inputs: dsl.Inputs{Values: change.parametersFor(d, present, r.brought.parsed)}, Patience: patienceOf(&wanted),
	}
	if c := r.brought; !change.Existing && len(c.downloads) > 0 { // the same files may name URLs that have changed
		c.record.ID = fmt.Sprintf("%.240s-%.4x", stack.ID,
			sha256.Sum256(fmt.Appendf(nil, "%s %q", fingerprint(c.record), c.downloads)))
		r.request.Blueprint = c.record.ID
	}
	r.request.Options.Install, r.request.Options.Reinstall = true, brokenIn(d)
	r.allow = func(p *plan.Plan) error { return s.checkAllowed(who, p, len(d.Topology().Plan().Nodes)) }
	r.claim = begin(stack, store.StackUpdate, func(stack *store.Stack) error {
		stack.UpdatedAt = time.Now()
		return change.applyTo(stack)
	})
	return r, nil
}

// parametersFor keeps, if asked to, those that were given before and that the template still has.
func (c StackChange) parametersFor(d *workflow.Deployment, present StackSource, template *dsl.Blueprint) value.Map {
	parameters, p := value.Map{}, d.Topology().Plan()
	older, newer := entriesOf(present.Environments, "parameters"), entriesOf(c.Environments, "parameters")
	for name, v := range p.Inputs {
		_, declared := template.Inputs[name]
		given := older[name] != nil || !slices.Contains(p.FloatingInputs, name)
		if c.Existing && declared && given && newer[name] == nil && !slices.Contains(c.Cleared, name) {
			parameters[name] = v
		}
	}
	maps.Copy(parameters, c.Parameters)
	return parameters
}
