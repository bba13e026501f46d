package manager

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// Hooks shows where a deployment's latest execution has paused, and lets it go on.
type Hooks struct{ records }

// Hook is one that has been reached, and is yet to be cleared.
type Hook struct {
	Deployment string
	Execution  store.ExecutionID
	store.ReachedHook
}

// List returns those of a deployment.
func (s *Hooks) List(ctx context.Context, who auth.Principal, deployment string) ([]Hook, error) {
	return store.Read(ctx, s.store, func(v *store.View) ([]Hook, error) { return waitingHooks(v, who, deployment) })
}

func waitingHooks(v *store.View, who auth.Principal, deployment string) (waiting []Hook, err error) {
	d, err := readDeployment(v, who, deployment)
	if err != nil {
		return nil, err
	}
	reached, err := v.Executions().Hooks(d.Latest)
	for _, hook := range reached {
		if !hook.Cleared {
			waiting = append(waiting, Hook{d.ID, d.Latest, *hook})
		}
	}
	return waiting, err
}

// HookChoice selects hooks. What is "" selects any.
type HookChoice struct {
	Node plan.NodeID
	Hook plan.Hook
}

// Clear clears those that are chosen, of which there must be one, and returns them.
func (s *Hooks) Clear(
	ctx context.Context, who auth.Principal, deployment string, chosen HookChoice,
) (cleared []Hook, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return nil, err
	} else if chosen.Hook != "" && !slices.Contains(plan.Hooks(), chosen.Hook) {
		return nil, fault.New(fault.Invalid, "there is no hook %.80q: use any of %v", chosen.Hook, plan.Hooks())
	}
	err = s.store.Update(ctx, func(tx *store.Tx) (err error) {
		if cleared, err = waitingHooks(&tx.View, who, deployment); err != nil {
			return err
		}
		cleared = slices.DeleteFunc(cleared, func(h Hook) bool {
			return cmp.Or(chosen.Node, h.Node) != h.Node || cmp.Or(chosen.Hook, h.Hook) != h.Hook
		})
		if len(cleared) == 0 {
			return fault.New(fault.Invalid, "deployment %q waits at no such hook", deployment)
		}
		var events []model.Event
		for _, h := range cleared {
			h.Cleared = true
			tx.Executions().PutHook(h.Execution, &h.ReachedHook)
			about := plan.Instance{ID: h.Instance, Node: h.Node}
			events = append(events, workflow.Remark(about, "Hook %s is cleared", h.Hook))
		}
		return workflow.AddEvents(tx, cleared[0].Execution, events...)
	})
	return cleared, err
}

// ClearHook clears one of a stack's resource.
func (s *Stacks) ClearHook(ctx context.Context, who auth.Principal, ref StackRef, name string, hook plan.Hook) error {
	view, node, err := s.reach(ctx, who, ref, name)
	if err == nil {
		_, err = (&Hooks{s.records}).Clear(ctx, who, view.stack.ID, HookChoice{node.ID, hook})
	}
	return err
}
