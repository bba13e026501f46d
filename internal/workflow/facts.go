package workflow

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/planner"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// facts implements planner.Facts.
type facts struct {
	*Deployment
	ctx context.Context
	// newFiles is nil if the blueprint stays the same.
	newFiles fs.FS
	// compared remembers FileChanged, as many nodes share a script.
	compared map[string]bool
}

func (d *Deployment) planning(ctx context.Context) planner.Request {
	return planner.Request{Topology: d.topology, Suffix: InstanceSuffixes(), Facts: facts{Deployment: d, ctx: ctx}}
}

func (d *Deployment) reviser(node *plan.Node) plugins.Reviser {
	if create, mapped := node.Operations[lifecycle.Create]; mapped {
		if plugin, _ := d.executor.find(d.topology.Plan(), create); plugin != nil {
			return plugin.Reviser
		}
	}
	return nil
}

func (f facts) Reviser(node *plan.Node) plugins.Reviser { return f.reviser(node) }

func digest(v any) string {
	sum := sha256.Sum256([]byte(value.SpacedJSON(v)))
	return hex.EncodeToString(sum[:12])
}

// Moved takes a value that cannot be evaluated now for one that has not changed.
func (f facts) Moved(record *store.Instance, node *plan.Node, visit func(path []string, expression any)) {
	if len(record.Applied) == 0 {
		return
	}
	planner.Dependent(node.Properties, func(path []string, expression any) {
		applied, known := record.Applied[planner.PathKey(path)]
		if v, err := dsl.Evaluate(expression, plan.Subject{Self: record.ID}, f.scope(f.ctx)); known && err == nil && digest(v) != applied {
			visit(path, expression)
		}
	})
}

// FileChanged is false for what neither blueprint holds, such as a URL.
func (f facts) FileChanged(name string) bool {
	if f.newFiles == nil {
		return false
	}
	changed, known := f.compared[name]
	if !known {
		old, _ := fs.ReadFile(f.filesUnder(f.topology.Plan(), f.topology.Blueprint()), path.Clean(name))
		wanted, _ := fs.ReadFile(f.newFiles, path.Clean(name))
		changed = !bytes.Equal(old, wanted)
		f.compared[name] = changed
	}
	return changed
}

// noteApplied records what a resource's dependent properties came to.
func (inv *invocation) noteApplied() {
	node := inv.view.NodeOf(inv.Spec.Instance)
	if (inv.Spec.Operation != lifecycle.Create && inv.Spec.Operation != lifecycle.Update) || inv.run.reviser(node) == nil {
		return
	}
	applied := map[string]string{}
	planner.Dependent(node.Properties, func(path []string, expression any) {
		if v, err := dsl.Evaluate(expression, inv.Spec.Subject(), inv.run.scope(inv.run.executor.ctx)); err == nil {
			applied[planner.PathKey(path)] = digest(v)
		}
	})
	if len(applied) > 0 {
		inv.note = func(record *store.Instance) { record.Applied = applied }
	}
}

// noteFinding turns the outcome of a check, or of a heal operation, into what
// is known about the instance. It returns the errors that say nothing about it.
func (inv *invocation) noteFinding(result any, err error) error {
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
		inv.Log(slog.LevelWarn, "Not healthy: "+reason)
	}
	inv.note = func(record *store.Instance) { record.Broken = reason }
	return nil
}

// noteDrift replaces the findings of the same check, and keeps those of the instance's others.
func (inv *invocation) noteDrift(result any) {
	drifts, typed := result.([]plugins.Drift)
	if !typed && value.Truthy(result) {
		drifts = []plugins.Drift{{Actual: value.Text(result)}}
	}
	source := ""
	if link := inv.Spec.Link; link != nil {
		source = string(link.Target) + " " + string(inv.Spec.Self())
	}
	found := make([]store.Drift, len(drifts))
	for i, drift := range drifts {
		drift.Wanted, drift.Actual = inv.run.redactor.Text(drift.Wanted), inv.run.redactor.Text(drift.Actual)
		found[i] = store.Drift{Drift: drift, Check: source}
	}
	inv.note = func(record *store.Instance) {
		others := slices.DeleteFunc(slices.Clone(record.Drift), func(old store.Drift) bool { return old.Check == source })
		record.Drift = slices.Concat(others, found)
	}
}
