package workflow

import (
	"errors"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// noteFinding turns the outcome of a check, or of a heal operation, into what
// is known about the instance. It returns the errors that say nothing about it.
func (inv recorder) noteFinding(result any, err error) error {
	if inv.Spec.Operation == lifecycle.CheckDrift || inv.Spec.Operation == lifecycle.CheckLink {
		if err == nil {
			inv.noteDrift(result)
		}
		return err
	}
	_, broken := errors.AsType[*plugins.BrokenError](err)
	_, waiting := errors.AsType[*plugins.WaitError](err)
	_, again := errors.AsType[*plugins.RetryError](err)
	if err != nil && !broken && (waiting || again || errors.Is(err, store.ErrUnavailable) || inv.ownsResources()) {
		return err
	}
	reason := ""
	if err != nil {
		reason = inv.run.redactor.Text(err.Error())
		inv.callbacks().Log(slog.LevelWarn, "Not healthy: "+reason)
	}
	inv.note = func(record *model.Instance) { record.Broken = reason }
	return nil
}

// noteDrift replaces the findings of the same check, and keeps those of the instance's others.
func (inv recorder) noteDrift(result any) {
	drifts, typed := result.([]plugins.Drift)
	if !typed && value.Truthy(result) {
		drifts = []plugins.Drift{{Actual: value.Text(result)}}
	}
	source := ""
	if link := inv.Spec.Link; link != nil {
		source = string(link.Target) + " " + string(inv.Spec.Self())
	}
	found := make([]model.Drift, len(drifts))
	for i, drift := range drifts {
		drift.Wanted, drift.Actual = inv.run.redactor.Text(drift.Wanted), inv.run.redactor.Text(drift.Actual)
		found[i] = model.Drift{Drift: drift, Check: source}
	}
	inv.note = func(record *model.Instance) {
		others := slices.DeleteFunc(slices.Clone(record.Drift), func(old model.Drift) bool { return old.Check == source })
		record.Drift = slices.Concat(others, found)
	}
}
