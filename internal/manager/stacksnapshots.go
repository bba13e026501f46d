package manager

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// StackSnapshots is the part of Stacks for their snapshots. A nested stack's data is in those of its root.
type StackSnapshots struct {
	stacks    *Stacks
	snapshots *Snapshots
}

// Snapshots returns that part.
func (s *Stacks) Snapshots() StackSnapshots {
	return StackSnapshots{s, &Snapshots{s.records, s.updates}}
}

// List returns a stack's, oldest first.
func (s StackSnapshots) List(ctx context.Context, who auth.Principal, ref StackRef) ([]Snapshot, error) {
	view, err := s.stacks.view(ctx, who, ref)
	if err != nil || view.path != "" {
		return nil, err
	}
	return s.snapshots.List(ctx, who, view.stack.ID)
}

// Get returns one.
func (s StackSnapshots) Get(ctx context.Context, who auth.Principal, ref StackRef, id string) (Snapshot, error) {
	view, err := s.stacks.view(ctx, who, ref)
	if err != nil {
		return Snapshot{}, err
	} else if view.path != "" {
		return Snapshot{}, fault.New(fault.NotFound, "a nested stack has no snapshots of its own")
	}
	return s.snapshots.Get(ctx, who, view.stack.ID, id)
}

// Create starts to make one.
func (s StackSnapshots) Create(
	ctx context.Context, who auth.Principal, ref StackRef, name string, grant Grantor,
) (made Snapshot, err error) {
	err = s.stacks.act(ctx, who, ref, grant, func(stack *store.Stack) error {
		asked := NewExecution{Workflow: snapshotWorkflow, Parameters: value.Map{"name": name}}
		id, err := s.stacks.start(ctx, who, stack, asked, begin(stack, store.StackSnapshot, unchanged))
		made = Snapshot{ID: string(id), Name: name, Phase: InProgress, CreatedAt: time.Now()}
		return err
	})
	return made, err
}

// Delete starts to delete one. It waits its turn only behind the deletes of others.
func (s StackSnapshots) Delete(ctx context.Context, who auth.Principal, ref StackRef, id string, grant Grantor) error {
	return s.stacks.act(ctx, who, ref, grant, func(stack *store.Stack) error {
		if _, err := s.snapshots.Get(ctx, who, stack.ID, id); err != nil {
			return err
		}
		progress, err := store.Read(ctx, s.stacks.store, func(v *store.View) (Progress, error) {
			shown, err := showStack(v, stack)
			return shown.Progress, err
		})
		if err != nil {
			return err
		} else if progress.Phase == InProgress {
			return fault.New(fault.Busy, "Stack %s already has an action (%s) in progress.", stack.ID, progress.Action)
		}
		asked := NewExecution{Workflow: deleteSnapshotWorkflow, Parameters: value.Map{"snapshot_id": id}, Queue: true}
		_, err = s.stacks.start(ctx, who, stack, asked, nil)
		return err
	})
}

// Restore starts to return a stack to one.
func (s StackSnapshots) Restore(ctx context.Context, who auth.Principal, ref StackRef, id string, grant Grantor) error {
	return s.stacks.act(ctx, who, ref, grant, func(stack *store.Stack) error {
		r, err := s.snapshots.revision(ctx, who, stack.ID, Restore{Snapshot: id, Patience: patienceOf(stack)})
		if err != nil {
			return err
		}
		r.allow = func(p *plan.Plan) error { return s.stacks.checkAllowed(who, p, len(p.Nodes)) }
		r.claim = begin(stack, store.StackRestore, func(stack *store.Stack) error {
			stack.UpdatedAt = time.Now()
			return nil
		})
		_, err = r.start(ctx, stack.ID)
		return err
	})
}
