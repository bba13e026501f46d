package manager

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

// NewStack asks for a stack.
type NewStack struct {
	Name string
	StackSource
	Parameters value.Map
	StackSettings
}

// stackDraft is a stack that has compiled and is not stored yet. The caller discards its candidate.
type stackDraft struct {
	*candidate
	stack      *store.Stack
	deployment *workflow.Deployment
}

func (s *Stacks) draft(ctx context.Context, who auth.Principal, request NewStack) (d stackDraft, err error) {
	if !validStackName().MatchString(request.Name) {
		return d, fault.New(fault.Invalid, "Invalid stack name %.300s must contain only alphanumeric or \"_-.\" "+
			"characters, must start with alpha and must be 255 characters or less.", request.Name)
	}
	d.stack = &store.Stack{
		DeploymentKey: deploymentKey(who, request.Name), UUID: uuid.NewString(), Grantor: who.User,
		Action: store.StackCreate, Tended: true,
	}
	if err := request.applyTo(d.stack); err != nil {
		return d, err
	}
	if err := s.store.View(ctx, func(v *store.View) error { return s.checkRoom(v, d.stack) }); err != nil {
		return d, err
	}
	upload, err := s.compiler.upload(ctx, who, request.StackSource, request.Name)
	if err != nil {
		return d, err
	}
	upload.maxResources = s.limits.Resources
	blueprint := request.Name[:min(len(request.Name), 240)] + "-" + d.stack.UUID[:8]
	if d.candidate, err = s.compiler.examine(ctx, who, blueprint, upload); err != nil {
		return d, err
	}
	p, problems := d.parsed.Plan(dsl.Inputs{Values: request.Parameters})
	if err := cmp.Or(checkIsTemplate(d.candidate), fault.Diagnosed(fault.Undeployable, problems)); err != nil {
		return d, err
	} else if err := s.checkAllowed(who, p, 0); err != nil {
		return d, err
	}
	asked := NewDeployment{Blueprint: blueprint}
	if d.deployment, err = s.deployments.draft(ctx, who, request.Name, asked, p, workflow.SecretsOf(p)); err == nil {
		d.deployment.Record().UID = d.stack.UUID
	}
	return d, err
}

// checkIsTemplate keeps out blueprints, whose plugins know nothing of a stack's grant.
func checkIsTemplate(c *candidate) error {
	if !c.parsed.IsTemplate {
		return errNoTemplate
	}
	return nil
}

func (s *Stacks) checkRoom(v *store.View, stack *store.Stack) error {
	rival, badRival := optional(v.Deployments().Get(stack.DeploymentKey))
	kin, badKin := optional(v.Stacks().Holding(stack.Tenant, stack.UUID))
	count, badCount := v.Stacks().Count(stack.Tenant)
	switch err := errors.Join(badRival, badKin, badCount); {
	case err != nil:
		return err
	case rival != nil:
		return fault.New(fault.Conflict, "The Stack (%s) already exists.", stack.ID)
	case kin != nil:
		return fault.New(fault.Unavailable, "the id that was drawn for the stack is taken: try again")
	case s.limits.Stacks > 0 && count >= s.limits.Stacks:
		return fault.New(fault.TooLarge, "You have reached the maximum stacks per tenant, %d. Please delete some stacks.",
			s.limits.Stacks)
	}
	return nil
}

// Create stores a stack and starts to make it. If that is refused, nothing is left.
func (s *Stacks) Create(ctx context.Context, who auth.Principal, request NewStack, grant Grantor) (StackRef, error) {
	d, err := s.draft(ctx, who, request)
	defer s.compiler.discard(ctx, d.candidate)
	if err != nil {
		return StackRef{}, err
	}
	if err := s.compiler.stage(ctx, d.candidate); err != nil {
		return StackRef{}, err
	}
	if d.stack.Grant, err = grant(ctx, plugins.Grant{}); err != nil {
		return StackRef{}, err
	}
	ctx = context.WithoutCancel(ctx) // a client that has gone must not leave it half begun
	defer s.tender.spare(d.stack.DeploymentKey)()
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		if err := s.checkRoom(&tx.View, d.stack); err != nil {
			return err
		}
		tx.Blueprints().Put(d.record, d.zipped, d.downloads)
		tx.Deployments().Conceal(d.stack.DeploymentKey, workflow.SecretsOf(d.deployment.Topology().Plan())...)
		tx.Stacks().Put(d.stack)
		return insert(tx, d.deployment, d.record, nil)
	})
	if err != nil {
		s.grants.withdraw(ctx, d.stack.Grant)
		return StackRef{}, err
	}
	// Anything but a refusal leaves the start to the tender, and another manager's may have got there first.
	err = s.run(ctx, who, d.stack, store.StackCreate, "install")
	if fault.IsRefusal(err) && fault.Of(err).Kind != fault.Busy {
		return StackRef{}, errors.Join(err, s.deployments.Delete(ctx, who, request.Name, false))
	}
	return StackRef{request.Name, d.stack.UUID}, nil
}
