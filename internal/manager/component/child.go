package component

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// ownSecrets is the private list of the secrets that the instance made.
const ownSecrets = "component.secrets"

// The runtime properties that describe the child.
const (
	blueprintKey    = "blueprint"
	capabilitiesKey = "capabilities"
)

func (s *step) describeBlueprint() map[string]any {
	b := s.config.Blueprint
	return map[string]any{"id": b.ID, "blueprint_archive": b.Archive, "application_file_name": b.MainFile}
}

func (s *step) noteBlueprint() { s.Self.Runtime[blueprintKey] = s.describeBlueprint() }

func (s *step) blueprint() Blueprint {
	b := s.config.Blueprint
	return Blueprint{
		ID: b.ID, MainFile: b.MainFile, Location: b.Archive, Files: s.Engine.Files(),
		Labels: append(b.Labels, map[string]string{OwnerLabel: s.Self.Mark}),
	}
}

func (s *step) uploadBlueprint(ctx context.Context) error {
	b := s.config.Blueprint
	s.noteBlueprint()
	switch exists, err := s.manager.HasBlueprint(ctx, b.ID); {
	case err != nil || exists || s.config.Deployment.External:
		return err
	case b.External:
		return plugins.Fatalf("the external blueprint %q does not exist: upload it first", b.ID)
	case b.Archive == "":
		return plugins.Fatalf("blueprint %q does not exist, and resource_config gives no blueprint_archive", b.ID)
	}
	return s.manager.UploadBlueprint(ctx, s.blueprint())
}

func (s *step) releaseBlueprint(ctx context.Context) error {
	delete(s.Self.Runtime, blueprintKey)
	for _, id := range value.Strings(s.Self.Private[ownBlueprints]) {
		if err := s.manager.ReleaseBlueprint(ctx, id); err != nil {
			return err
		}
	}
	delete(s.Self.Private, ownBlueprints)
	if s.config.Blueprint.External {
		return nil
	}
	return s.manager.ReleaseBlueprint(ctx, s.config.Blueprint.ID)
}

func (s *step) create(ctx context.Context) error {
	if err := s.writeSecrets(ctx); err != nil {
		return err
	}
	if s.config.Deployment.External {
		return s.connect(ctx)
	}
	id, exists, err := s.chooseID(ctx)
	if err != nil {
		return err
	}
	if s.setChild(id); !exists {
		if err := s.createChild(ctx, id); err != nil {
			return err
		}
	}
	return s.manager.Depend(ctx, id, string(s.Self.ID), true)
}

func (s *step) createChild(ctx context.Context, id string) error {
	// Another Component may have released a blueprint that the two share.
	if err := cmp.Or(s.uploadBlueprint(ctx), s.noteLabels(), s.Engine.Checkpoint(ctx)); err != nil {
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
		if id = base; s.config.Deployment.Numbered {
			id = fmt.Sprint(base, "-", number)
		}
		switch _, err := s.manager.Deployment(ctx, id); {
		case errors.Is(err, fs.ErrNotExist):
			return id, false, nil
		case err != nil:
			return "", false, err
		case !s.config.Deployment.Numbered:
			return "", false, plugins.Fatalf("deployment %q exists already: choose another id, or set auto_inc_suffix or external_resource", id)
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

// secrets returns the texts that the node wants stored, by key.
func (s *step) secrets() map[string]string {
	written, _ := setting(s.Call, "secrets").(map[string]any)
	texts := make(map[string]string, len(written))
	for key, v := range written {
		text, isText := v.(string)
		if !isText {
			text = value.SpacedJSON(v)
		}
		texts[key] = text
	}
	return texts
}

// deleteSecrets deletes those that the instance made, but for the kept ones.
func (s *step) deleteSecrets(ctx context.Context, kept map[string]string) error {
	var left []string
	for _, key := range value.Strings(s.Self.Private[ownSecrets]) {
		if _, stays := kept[key]; stays {
			left = append(left, key)
		} else if err := s.Engine.Secrets().Delete(ctx, key); err != nil {
			return err
		}
	}
	if s.Self.Private[ownSecrets] = anyList(left); left == nil {
		delete(s.Self.Private, ownSecrets)
	}
	return nil
}

// writeSecrets never overwrites a secret that the instance did not make.
func (s *step) writeSecrets(ctx context.Context) error {
	secrets := s.secrets()
	for _, key := range slices.Sorted(maps.Keys(secrets)) {
		if own, _ := s.Self.Private[ownSecrets].([]any); !slices.Contains(own, any(key)) {
			if _, err := s.Engine.Secrets().Get(ctx, key); err == nil {
				return plugins.Fatalf("secret %q exists already, and the Component would overwrite it", key)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			s.Self.Private[ownSecrets] = append(own, key)
			if err := s.Engine.Checkpoint(ctx); err != nil {
				return err
			}
		}
		if err := s.Engine.Secrets().Set(ctx, key, secrets[key]); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) delete(ctx context.Context) error {
	own, err := s.ownsChild(ctx)
	if err == nil && own {
		err = s.manager.DeleteDeployment(ctx, s.child())
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(s.disconnect(ctx), s.releaseBlueprint(ctx)); err != nil {
		return err
	}
	delete(s.Self.Private, ownLabels)
	return s.deleteSecrets(ctx, nil)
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
