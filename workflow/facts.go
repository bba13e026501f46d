package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// facts implements planner.Facts.
type facts struct {
	*Deployment
	ctx context.Context
	// wanted is the plan that is to be, and blueprint the id of its files.
	wanted    *plan.Plan
	blueprint string
	// compared remembers FileChanged, as many nodes share a script.
	compared map[string]bool
	// offline takes values for different if the cloud cannot say, as a preview may.
	offline bool
	// update is nil unless one is being planned.
	update *plugins.Update
}

func (d *Deployment) planning(ctx context.Context) planner.Request {
	return planner.Request{Topology: d.topology, Suffix: InstanceSuffixes(), Facts: d.facts(ctx)}
}

func (d *Deployment) facts(ctx context.Context) facts {
	return facts{Deployment: d, ctx: ctx, wanted: d.topology.Plan(), blueprint: d.topology.Blueprint()}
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

func (f facts) Evaluate(outlook planner.Outlook, self plan.InstanceID, expression any) (any, error) {
	s := f.scope(f.ctx)
	s.Topology, s.restored = outlook.Topology, outlook.Restored
	tainted, err := f.evaluateTainted(expression, plan.Subject{Self: self}, s)
	return value.Reveal(tainted), err
}

// errUndecided is wrapped by the error of a comparison that may work later.
var errUndecided = errors.New("cannot tell whether it has changed")

func (f facts) Same(record *model.Instance, change plugins.Change) (bool, error) {
	comparer, compares := f.reviser(change.Node).(plugins.Comparer)
	if !compares {
		return false, nil
	}
	inv := f.inspection(&graph.Task{Instance: record.ID, Operation: lifecycle.Create}, f.topology)
	if err := inv.prepare(f.ctx); err != nil {
		return false, err
	}
	same, err := comparer.Same(f.ctx, inv.call, change)
	if err != nil && !f.offline {
		return false, fmt.Errorf("%s, property %s: %w: %w", record.Node, strings.Join(change.Path, "."), errUndecided, err)
	}
	return same && err == nil, nil
}

// inspection returns an invocation that belongs to no execution, and saves nothing.
func (d *Deployment) inspection(task *graph.Task, view *topology.Topology) *invocation {
	r := &run{Deployment: d, execution: &store.Execution{Deployment: d.record.DeploymentKey}}
	mapping, _ := view.Mapping(task)
	return &invocation{run: r, Dispatch: machine.Dispatch{Spec: task}, mapping: mapping, view: view, preflight: true}
}

// FileChanged is false for what neither blueprint holds, such as a URL. It is
// asked of code and manifests, to which line ends and a byte-order taint are nothing.
func (f facts) FileChanged(name string) bool {
	if f.blueprint == f.topology.Blueprint() {
		return false
	}
	changed, known := f.compared[name]
	if !known {
		text := func(p *plan.Plan, blueprint string) string {
			data, _ := fs.ReadFile(f.filesUnder(p, blueprint), path.Clean(name))
			return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
		}
		changed = text(f.topology.Plan(), f.topology.Blueprint()) != text(f.wanted, f.blueprint)
		f.compared[name] = changed
	}
	return changed
}

func (f facts) FileDigest(name string) string { return f.fileDigest(f.wanted, f.blueprint, name) }
