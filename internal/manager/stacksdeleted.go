package manager

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

func remainsOf(stack *store.Stack, d *store.Deployment, now time.Time) *store.DeletedStack {
	return &store.DeletedStack{
		DeploymentKey: stack.DeploymentKey, UUID: stack.UUID, Owner: store.NameOf(d.CreatedBy),
		Description: d.Description, Tags: stack.Tags, CreatedAt: d.CreatedAt, UpdatedAt: stack.UpdatedAt, DeletedAt: now,
	}
}

func showDeleted(s *store.DeletedStack) Stack {
	return Stack{
		StackRef: StackRef{s.ID, s.UUID}, Owner: s.Owner, Description: s.Description, Tags: s.Tags,
		Progress: completed(store.StackDelete), CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt, DeletedAt: s.DeletedAt,
	}
}

// deleted returns what is left of a stack that was not found, or else that cause.
func (s records) deleted(ctx context.Context, who auth.Principal, ref StackRef, cause error) (Stack, error) {
	if uuid.Validate(ref.ID) != nil {
		return Stack{}, cause
	}
	remains, err := store.Read(ctx, s.store, func(v *store.View) (*store.DeletedStack, error) {
		return v.DeletedStacks().Get(who.Tenant, ref.ID)
	})
	if err != nil || ref.Name != "" && ref.Name != remains.ID {
		return Stack{}, cause
	}
	return showDeleted(remains), nil
}

// lastEvent is the only one of a deleted stack.
func (s Stack) lastEvent() StackEvent {
	return StackEvent{
		ID: uuid.NewSHA1(uuid.Nil, []byte(s.ID)).String(), Time: s.DeletedAt, Stack: s.StackRef,
		Resource: s.Name, Type: stackType, PhysicalID: s.ID, Progress: s.Progress,
	}
}
