package cloudify

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// standIn reads as an execution, with no events, something that Cloudify would run as one and its
// client then waits for. It gives store.ErrNotFound for an id that is none of its own.
type standIn func(ctx context.Context, who auth.Principal, id string) (manager.Execution, error)

func (s *router) findStandIn(ctx context.Context, who auth.Principal, id string) (manager.Execution, error) {
	for _, read := range s.standIns {
		if execution, err := read(ctx, who, id); !errors.Is(err, store.ErrNotFound) {
			return execution, err
		}
	}
	return manager.Execution{}, store.ErrNotFound
}

// executionOrStandIn reads either by its id.
func (s *router) executionOrStandIn(executions *manager.Executions) standIn {
	return func(ctx context.Context, who auth.Principal, id string) (manager.Execution, error) {
		execution, err := executions.Get(ctx, who, id)
		if errors.Is(err, store.ErrNotFound) {
			if other, err := s.findStandIn(ctx, who, id); !errors.Is(err, store.ErrNotFound) {
				return other, err
			}
		}
		return execution, err
	}
}
