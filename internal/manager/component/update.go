package component

import (
	"context"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/plugins"
)

// The private lists of what updates must be able to take back.
const (
	// ownBlueprints holds the ids of all that were uploaded for the child.
	ownBlueprints = "component.blueprints"
	// ownLabels holds those of resource_config that the child has.
	ownLabels = "component.labels"
)

// updater previews and runs the updates of the child.
type updater struct{ *step }

func (s *step) updater() updater { return updater{s} }

// update brings the child to what the node now says, by an update of its own.
func (s updater) update(ctx context.Context) error {
	standing, _, err := s.standing(ctx)
	switch {
	case err != nil:
		return err
	case standing == gone:
		return plugins.Fatalf("%s: heal the Component, or replace it with -r %s", s.missing(), s.Self.ID)
	case standing == owner && !s.namesChild():
		return plugins.Fatalf("deployment %q cannot change its id: replace the Component with -r %s",
			s.child(), s.Self.ID)
	}
	if s.Memo[memoExecution] == nil {
		if err := s.secrets().write(ctx); err != nil {
			return err
		}
	}
	if standing >= keeper {
		start := func(d Deployment) (string, error) { return s.startUpdate(ctx, d, s.wantedUpdate(standing)) }
		if err := s.runner().await(ctx, "update", start); err != nil {
			return err
		}
	}
	if standing == owner && s.declares() {
		s.blueprint().note()
		if err := s.relabel(ctx); err != nil {
			return err
		}
		if err := s.secrets().deleteAllBut(ctx, s.secrets().wanted()); err != nil {
			return err
		}
	}
	return s.refresh(ctx)
}

func (s updater) namesChild() bool {
	id := s.config.Deployment.ID
	return id == "" || id == s.child() || s.config.Deployment.Numbered && strings.HasPrefix(s.child(), id+"-")
}

// declares is false for a node that gives its resource_config to single operations.
func (s updater) declares() bool {
	return s.config.Blueprint.Archive != "" || s.config.Blueprint.ID != string(s.Self.ID)
}

// wantedUpdate only repairs the drift of a child that the node does not define.
func (s updater) wantedUpdate(standing standing) Update {
	u := Update{Secrets: s.secrets().wanted(), Skips: plugins.Skips{Drift: true}}
	if s.Update != nil {
		u.Skips = s.Update.Skips
	}
	if standing != owner || !s.declares() {
		return u
	}
	b := s.blueprint().source()
	u.Inputs = value.CloneMap(s.config.Deployment.Inputs)
	if s.config.Blueprint.External {
		b.Location = ""
	}
	// A URL is taken to hold what it did, so that no update depends on its server.
	if !download.IsURL(b.Location) || !value.Equal(s.Self.Runtime[blueprintKey], s.blueprint().describe()) {
		u.Blueprint = &b
	}
	return u
}

// startUpdate returns "" if there is nothing to change.
func (s updater) startUpdate(ctx context.Context, d Deployment, u Update) (string, error) {
	// The child learns from the store which of its inputs are secrets here.
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return "", err
	}
	preview, err := s.manager.PreviewUpdate(ctx, s.child(), u)
	if err != nil || len(preview.Settings)+len(preview.Changes) == 0 {
		return "", err
	}
	if len(preview.Destroys) > 0 && !s.MayDestroy {
		return "", plugins.Fatalf(
			"the update of deployment %q would destroy %s, of which no preview has warned: update again",
			s.child(), strings.Join(preview.Destroys, ", "))
	}
	own := value.Strings(s.Self.Private[ownBlueprints])
	if was, _ := s.Self.Runtime[blueprintKey].(map[string]any); value.Truthy(was["blueprint_archive"]) {
		own = append(own, value.Text(was["id"]))
	}
	if u.Blueprint != nil && u.Blueprint.Location != "" {
		own = append(own, preview.Blueprint)
	}
	s.Self.Private[ownBlueprints] = anyList(own)
	if err := s.runner().announce(ctx, d); err != nil {
		return "", err
	}
	return s.manager.StartUpdate(ctx, s.child(), u, preview.Digest)
}

func anyList(texts []string) (list []any) {
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		list = append(list, text)
	}
	return list
}

func (s updater) relabel(ctx context.Context) error {
	var old []map[string]string
	if err := decode(s.Self.Private[ownLabels], &old); err != nil {
		return err
	}
	if err := s.manager.Relabel(ctx, s.child(), old, s.config.Deployment.Labels); err != nil {
		return err
	}
	return s.noteLabels()
}

func (s *step) noteLabels() (err error) {
	s.Self.Private[ownLabels], err = value.From(s.config.Deployment.Labels)
	return err
}
