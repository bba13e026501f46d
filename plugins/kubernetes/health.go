package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

func (s *step) checkStatus(ctx context.Context) (any, error) {
	return nil, s.each(ctx, func(t target) error {
		if state := s.readiness(ctx, t); state.Reason != "" {
			return plugins.Broken("%s is not ready: %s", t.ref, state.Reason)
		}
		return nil
	})
}

// heal makes what is missing again and waits for the rest. It asks for a
// reinstall if an object has failed, unless that would destroy data.
func (s *step) heal(ctx context.Context) (any, error) {
	if _, err := s.update(ctx); err != nil {
		return nil, err
	}
	var failure, data string
	var waiting error
	err := s.each(ctx, func(t target) error {
		if heldData[t.ref.Kind] != "" {
			data = t.ref.String()
		}
		if state := s.readiness(ctx, t); state.Failed {
			failure = fmt.Sprintf("%s has failed: %s", t.ref, state.Reason)
		} else if state.Reason != "" {
			waiting = plugins.Wait(waitLimit, "%s to be ready (%s)", t.ref, state.Reason)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case failure != "" && data != "":
		return nil, plugins.Fatalf("%s; the node is not reinstalled, as that would delete %s", failure, data)
	case failure != "":
		return nil, plugins.Broken("%s", failure)
	}
	return nil, waiting
}

// checkDrift lists the fields that an update would change.
func (s *step) checkDrift(ctx context.Context) (any, error) {
	drifts := []plugins.Drift{}
	err := s.each(ctx, func(t target) error {
		if t.live == nil {
			drifts = append(drifts, plugins.Drift{Actual: t.ref.String() + " is gone", Remedy: plugins.InPlace})
		}
		if !s.ledger().owns(t.live) {
			return nil
		}
		found, err := s.driftOf(ctx, t)
		drifts = append(drifts, found...)
		return err
	})
	return drifts, err
}

func (s *step) driftOf(ctx context.Context, t target) (drifts []plugins.Drift, _ error) {
	applied, err := s.apply(ctx, t, true)
	if err != nil {
		return nil, err
	}
	for _, object := range []map[string]any{applied.Object, t.live.Object} {
		delete(object, "status")
		for _, field := range []string{"managedFields", "resourceVersion", "generation"} {
			delete(mapping(object["metadata"]), field)
		}
	}
	compare("", applied.Object, t.live.Object, func(path string, wanted, actual any) {
		drift := plugins.Drift{
			Field: t.ref.String() + " " + path, Wanted: show(wanted), Actual: show(actual), Remedy: plugins.InPlace,
		}
		if t.ref.Kind == "Secret" && strings.HasPrefix(path, "data") {
			drift.Wanted, drift.Actual = "as defined", "changed"
		}
		drifts = append(drifts, drift)
	})
	return drifts, nil
}

// compare visits the deepest paths at which two values differ.
func compare(path string, a, b any, visit func(path string, a, b any)) {
	first, _ := a.([]any)
	second, _ := b.([]any)
	switch {
	case mapping(a) != nil && mapping(b) != nil:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(mapping(a))), maps.Keys(mapping(b)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			compare(strings.TrimPrefix(path+"."+key, "."), mapping(a)[key], mapping(b)[key], visit)
		}
	case len(first) > 0 && len(first) == len(second):
		for i := range first {
			compare(fmt.Sprintf("%s[%d]", path, i), first[i], second[i], visit)
		}
	case !value.Equal(a, b):
		visit(path, a, b)
	}
}

func show(v any) string {
	if v == nil {
		return "none"
	}
	return value.Legible(v)
}
