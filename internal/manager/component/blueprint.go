package component

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// childBlueprint is the blueprint that a node brings, or names, for its child.
type childBlueprint struct {
	*plugins.Call
	manager Manager
	config  *resourceConfig
}

func (s *step) blueprint() childBlueprint { return childBlueprint{s.Call, s.manager, &s.config} }

func (s childBlueprint) describe() map[string]any {
	b := s.config.Blueprint
	return map[string]any{"id": b.ID, "blueprint_archive": b.Archive, "application_file_name": b.MainFile}
}

func (s childBlueprint) note() { s.Self.Runtime[blueprintKey] = s.describe() }

func (s childBlueprint) source() Blueprint {
	b := s.config.Blueprint
	return Blueprint{
		ID: b.ID, MainFile: b.MainFile, Location: b.Archive, Files: s.Engine.Files(),
		Labels: append(b.Labels, map[string]string{OwnerLabel: s.Self.Mark}),
	}
}

func (s childBlueprint) upload(ctx context.Context) error {
	b := s.config.Blueprint
	s.note()
	switch exists, err := s.manager.HasBlueprint(ctx, b.ID); {
	case err != nil || exists || s.config.Deployment.External:
		return err
	case b.External:
		return plugins.Fatalf("the external blueprint %q does not exist: upload it first", b.ID)
	case b.Archive == "":
		return plugins.Fatalf("blueprint %q does not exist, and resource_config gives no blueprint_archive", b.ID)
	}
	return s.manager.UploadBlueprint(ctx, s.source())
}

func (s childBlueprint) release(ctx context.Context) error {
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
