package workflow

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// admissions returns a check for each plugins.Admitter whose resources g both deletes and creates.
func (r *run) admissions(g graph.Graph) (checks []func(context.Context) error) {
	if !slices.ContainsFunc(g.Tasks, func(task graph.Task) bool { return task.Operation == lifecycle.Delete }) {
		return nil
	}
	busy := map[plan.InstanceID]bool{}
	found, work := map[string]*plugins.Plugin{}, map[string][]*invocation{}
	for i, view := range r.topology.Through(g) {
		task := &g.Tasks[i]
		if task.Continuation != nil && task.Continuation.Expects != "" {
			busy[task.Instance] = true
		}
		if task.Operation == "" || task.Continuation != nil || task.Link != nil {
			continue
		}
		busy[task.Instance] = true
		if !slices.Contains([]string{lifecycle.Create, lifecycle.Update, lifecycle.Delete}, task.Operation) {
			continue
		}
		mapping, _ := view.Mapping(task)
		plugin, seen := found[mapping.Function]
		if !seen {
			plugin, _ = r.executor.find(view.Plan(), mapping)
			found[mapping.Function] = plugin
		}
		if plugin == nil || r.checkConfinable(plugin) != nil {
			continue
		}
		if _, admits := plugin.Reviser.(plugins.Admitter); admits {
			work[plugin.Name] = append(work[plugin.Name], &invocation{
				run: r, Dispatch: machine.Dispatch{Spec: task}, mapping: mapping, plugin: plugin,
				view: view, preflight: true,
			})
		}
	}
	for _, invocations := range work {
		has := func(operation string) bool {
			return slices.ContainsFunc(invocations, func(i *invocation) bool { return i.Spec.Operation == operation })
		}
		if has(lifecycle.Delete) && has(lifecycle.Create) {
			checks = append(checks, func(ctx context.Context) error { return admit(ctx, invocations, busy) })
		}
	}
	return checks
}

func admit(ctx context.Context, invocations []*invocation, busy map[plan.InstanceID]bool) (err error) {
	defer invocations[0].survive(&err)
	work := plugins.Work{Busy: busy}
	for _, inv := range invocations {
		if err := inv.prepare(ctx); err != nil {
			return err
		}
		work.Calls = append(work.Calls, inv.call)
	}
	return invocations[0].plugin.Reviser.(plugins.Admitter).Admit(ctx, work)
}
