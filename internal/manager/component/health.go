package component

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// standing is what an instance is to the deployment that it names.
type standing int

const (
	gone standing = iota
	// guest only reads its capabilities.
	guest
	// keeper has installed an external deployment, and so checks and heals it.
	keeper
	owner
)

func (s *step) standing(ctx context.Context) (standing, Deployment, error) {
	d, err := s.manager.Deployment(ctx, s.child())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return gone, d, nil
	case err != nil:
		return gone, d, err
	case d.Owner == s.Self.Mark:
		return owner, d, nil
	case s.Self.Private[installedHere] != nil:
		return keeper, d, nil
	case s.config.Deployment.External || s.shares():
		return guest, d, nil
	}
	return gone, d, nil // another has taken its id
}

func (s *step) shares() bool { return strings.Contains(s.Function, sharedResource) }

func (s *step) missing() string { return fmt.Sprintf("deployment %q is gone", s.child()) }

// checker finds and mends what is amiss in the child.
type checker struct{ *step }

func (s *step) checker() checker { return checker{s} }

// check runs a workflow that only records what it finds, so that a failure
// means that the child could not be checked.
func (s checker) check(ctx context.Context, workflow string) (Findings, error) {
	w := Workflow{Name: workflow, Parameters: value.Map{"report": false}, AllowCustomParameters: true}
	if err := s.runStandard(ctx, w); err != nil {
		return Findings{}, err
	}
	return s.manager.Findings(ctx, s.child())
}

func (s checker) runStandard(ctx context.Context, w Workflow) (err error) {
	if w.Name, err = s.manager.StandardName(ctx, s.child(), w.Name); err != nil {
		return err
	}
	return s.runner().run(ctx, w)
}

func (s checker) checkStatus(ctx context.Context) error {
	switch standing, _, err := s.standing(ctx); {
	case err != nil:
		return err
	case standing == gone:
		return plugins.Broken("%s", s.missing())
	case standing >= keeper:
		if found, err := s.check(ctx, "check_status"); err != nil {
			return err
		} else if len(found.Broken) > 0 {
			return plugins.Broken("in deployment %q: %s", s.child(), strings.Join(found.Broken, "; "))
		}
	}
	return s.refresh(ctx)
}

// heal leaves a reinstall to a child that is gone. A heal that fails in the
// child fails here, as a reinstall would destroy all that is sound in it.
func (s checker) heal(ctx context.Context) error {
	standing, d, err := s.standing(ctx)
	switch {
	case err != nil:
		return err
	case standing == gone:
		return plugins.Broken("%s", s.missing())
	case standing == guest:
		return s.refresh(ctx)
	}
	if s.Memo[memoWorkflow] == nil {
		s.Memo[memoWorkflow] = "heal"
		if d.Absent {
			s.Memo[memoWorkflow] = "install"
		}
	}
	w := Workflow{Name: value.Text(s.Memo[memoWorkflow])}
	if w.Name == "heal" {
		if w.Parameters, err = s.manager.HealParameters(ctx); err != nil {
			return err
		}
	}
	if err := s.runStandard(ctx, w); err != nil {
		return err
	}
	return s.refresh(ctx)
}

func (s checker) checkDrift(ctx context.Context) (any, error) {
	standing, _, err := s.standing(ctx)
	if err != nil {
		return nil, err
	} else if standing == gone {
		return []plugins.Drift{{Actual: s.missing(), Remedy: plugins.Replace}}, nil
	}
	var notes []string
	if standing >= keeper {
		if notes, err = s.driftInside(ctx, standing); err != nil {
			return nil, err
		}
	}
	drifts := []plugins.Drift{}
	for _, note := range append(notes, s.staleCapabilities(ctx)...) {
		note = fmt.Sprintf("in deployment %q: %s", s.child(), note)
		drifts = append(drifts, plugins.Drift{Actual: note, Remedy: plugins.InPlace})
	}
	return drifts, nil
}

// driftInside also finds that someone has given the child other inputs or files.
func (s checker) driftInside(ctx context.Context, standing standing) ([]string, error) {
	found, err := s.check(ctx, "check_drift")
	if err != nil {
		return nil, err
	}
	preview, err := s.manager.PreviewUpdate(ctx, s.child(), s.updater().wantedUpdate(standing))
	for _, change := range preview.Settings {
		found.Drift = append(found.Drift, change.Path+" is not as the Component says")
	}
	return found.Drift, err
}

// staleCapabilities tells of those that are no longer as the instance has them.
// What cannot be read now is not known to be stale.
func (s *step) staleCapabilities(ctx context.Context) (notes []string) {
	present, err := s.manager.Capabilities(ctx, s.child())
	if err != nil {
		return nil
	}
	known, _ := s.Self.Runtime[capabilitiesKey].(map[string]any)
	names := slices.Concat(slices.Collect(maps.Keys(known)), slices.Collect(maps.Keys(present)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !value.Equal(known[name], present[name]) {
			notes = append(notes, fmt.Sprintf("the capability %s has changed", name))
		}
	}
	return notes
}
