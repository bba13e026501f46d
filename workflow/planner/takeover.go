package planner

import (
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// planTakeover adopts a stack of Heat's. Taking its resources only reads the cloud, and they are marked once Heat has
// let go. So whatever stops the adoption before the release has left no trace.
func planTakeover(b *builder, _ *parameters) error {
	all := selection{}
	for _, record := range b.topology.Records() {
		all[record.ID] = true
	}
	b.install(b.outermost(all), false)
	if err := TakeInstead(&b.graph, b.topology, b.facts); err != nil {
		return err
	}
	// An alarm that still called Heat could have it resize a group while it lets go.
	steps := []graph.ContinuationKind{graph.BeginRelease, graph.RedirectTaken, graph.Release, graph.ClaimTaken}
	for _, next := range steps {
		b.then(next, graph.Continuation{})
	}
	return nil
}

// TakeInstead has a graph that would install instances take their resources over.
func TakeInstead(g *graph.Graph, t *topology.Topology, facts Facts) error {
	for i, view := range t.Through(*g) {
		task := &g.Tasks[i]
		if task.Operation == "" || task.Continuation != nil {
			continue
		}
		node := view.NodeOf(task.Instance)
		heir, inherits := facts.Reviser(node).(plugins.Heir)
		if !inherits || task.Operation != lifecycle.Create {
			return fmt.Errorf("an adoption runs no %s", task)
		}
		task.Operation, task.Function = lifecycle.Take, heir.TakeFunction(node)
	}
	return nil
}

// runOnTaken runs an operation on each instance that has a function for it.
func (b *builder) runOnTaken(operation string, function func(plugins.Heir, *plan.Node) string) {
	for _, record := range b.topology.Records() {
		node := b.topology.NodeOf(record.ID)
		if heir, inherits := b.facts.Reviser(node).(plugins.Heir); inherits && function(heir, node) != "" {
			c := b.begin(record, "")
			c.step(graph.Task{Operation: operation, Function: function(heir, node)})
			c.end("")
		}
	}
}
