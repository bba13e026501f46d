package component

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/cfy-go/cfy-go/plugins"
)

// The runtime properties that describe the child.
const (
	blueprintKey    = "blueprint"
	capabilitiesKey = "capabilities"
)

func (s *step) create(ctx context.Context) error {
	if err := s.secrets().write(ctx); err != nil {
		return err
	}
	if s.config.Deployment.External {
		return s.connect(ctx)
	}
	id, exists, err := s.chooseID(ctx)
	if err != nil {
		return err
	}
	s.setChild(id)
	if !exists {
		if err := s.createChild(ctx, id); err != nil {
			return err
		}
	}
	return s.manager.Depend(ctx, id, string(s.Self.ID), true)
}

func (s *step) createChild(ctx context.Context, id string) error {
	// Another Component may have released a blueprint that the two share.
	if err := s.blueprint().upload(ctx); err != nil {
		return err
	}
	if err := s.noteLabels(); err != nil {
		return err
	}
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	err := s.manager.CreateDeployment(ctx, NewDeployment{
		ID: id, Blueprint: s.config.Blueprint.ID, Inputs: s.config.Deployment.Inputs,
		Labels: append(s.config.Deployment.Labels, map[string]string{OwnerLabel: s.Self.Mark, ParentLabel: s.Deployment}),
	})
	if errors.Is(err, fs.ErrExist) {
		return plugins.Wait(defaultTimeout, "an id that no other instance takes")
	}
	return err
}

// chooseID returns the instance's own child if it has one, and else a free id.
func (s *step) chooseID(ctx context.Context) (id string, exists bool, err error) {
	if own, err := s.ownsChild(ctx); own || err != nil {
		return s.child(), own, err
	}
	base := cmp.Or(s.config.Deployment.ID, string(s.Self.ID))
	for number := 0; ; number++ {
		id = base
		if s.config.Deployment.Numbered {
			id = fmt.Sprint(base, "-", number)
		}
		switch _, err := s.manager.Deployment(ctx, id); {
		case errors.Is(err, fs.ErrNotExist):
			return id, false, nil
		case err != nil:
			return "", false, err
		case !s.config.Deployment.Numbered:
			return "", false, plugins.Fatalf("deployment %q exists already: choose another id, "+
				"or set auto_inc_suffix or external_resource", id)
		}
	}
}

func (s *step) ownsChild(ctx context.Context) (bool, error) {
	if s.child() == "" {
		return false, nil
	}
	d, err := s.manager.Deployment(ctx, s.child())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && d.Owner == s.Self.Mark, err
}

func (s *step) delete(ctx context.Context) error {
	own, err := s.ownsChild(ctx)
	if err == nil && own {
		err = s.manager.DeleteDeployment(ctx, s.child())
	}
	if err != nil {
		return err
	}
	if err := s.disconnect(ctx); err != nil {
		return err
	}
	if err := s.blueprint().release(ctx); err != nil {
		return err
	}
	delete(s.Self.Private, ownLabels)
	return s.secrets().deleteAllBut(ctx, nil)
}

func (s *step) connect(ctx context.Context) error {
	id := s.config.Deployment.ID
	if _, err := s.manager.Deployment(ctx, id); errors.Is(err, fs.ErrNotExist) {
		return plugins.Fatalf("deployment %q does not exist: resource_config.deployment.id must name one that does", id)
	} else if err != nil {
		return err
	}
	s.setChild(id)
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	if err := s.manager.Depend(ctx, id, string(s.Self.ID), true); err != nil {
		return err
	}
	return s.refresh(ctx)
}

func (s *step) disconnect(ctx context.Context) error {
	if id := s.child(); id != "" {
		if err := s.manager.Depend(ctx, id, string(s.Self.ID), false); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	s.forgetChild()
	return nil
}

func (s *step) refresh(ctx context.Context) error {
	capabilities, err := s.manager.Capabilities(ctx, s.child())
	if err == nil {
		s.Self.Runtime[capabilitiesKey] = map[string]any(capabilities)
	}
	return err
}
