package runner

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
)

func (s *Session) markSaved(instances ...*plugins.Instance) {
	for _, instance := range instances {
		if instance != nil {
			s.saved[instance.ID] = value.CloneMap(instance.Runtime)
		}
	}
}

func (s *Session) checkpoint(ctx context.Context) error {
	err := s.call.Engine.Checkpoint(ctx)
	if err == nil {
		s.markSaved(s.call.Self, s.call.Source, s.call.Target)
	}
	return err
}

// refresh leaves a relationship's other instance alone: what the script has read of that one
// must still count as read before any later change.
func (s *Session) refresh(ctx context.Context, instance *plugins.Instance, force bool) error {
	if !force && !value.Equal(s.saved[instance.ID], instance.Runtime) {
		return plugins.Fatalf("the runtime properties of %s have changes that a refresh would lose: "+
			"update first, or refresh with force", instance.ID)
	}
	err := s.call.Engine.RefreshInstance(ctx, instance.ID)
	if err == nil {
		s.markSaved(instance)
	}
	return err
}

func (s *Session) weigh() error {
	for _, instance := range []*plugins.Instance{s.call.Self, s.call.Source, s.call.Target} {
		if instance == nil {
			continue
		}
		if err := weight.Check(instance.Runtime, weight.MaxProperties); err != nil {
			return plugins.Fatalf("the runtime properties of %s: %w", instance.ID, err)
		}
	}
	return nil
}
