package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// breach is a restriction that an update would break, with the node that has it.
type breach struct {
	node        plan.NodeID
	restriction plan.Restriction
}

// breachBy finds what forbids a remedy: the node itself, or a nested template that it is in.
func breachBy(t *topology.Topology, id plan.NodeID, remedy plugins.Remedy) (breach, bool) {
	needed := plan.NoUpdate
	if remedy == plugins.Replace {
		needed = plan.NoReplace
	}
	for ; id != "" && remedy != plugins.Nothing; id, needed = id.Outer(), plan.NoUpdate {
		if node := t.Node(id); node != nil && slices.Contains(node.Restrictions, needed) {
			return breach{id, needed}, true
		}
	}
	return breach{}, false
}

// forbid adds a task that fails, unless the node has no resource yet.
func (b *builder) forbid(t *topology.Topology, broken breach) {
	for _, instance := range t.InstancesOf(broken.node) {
		if !t.Record(instance.ID).State.Absent() {
			failure := graph.Continuation{Kind: graph.Restrict, Restriction: broken.restriction}
			b.tails = append(b.tails, b.add(continuationTask(nil, instance.ID, failure)))
		}
	}
}

// forbidBreaches tells whether the update is certain to break a restriction. It then fails, and changes nothing.
func (s *succession) forbidBreaches(after *topology.Topology) bool {
	seen := map[breach]bool{}
	weigh := func(node plan.NodeID, remedy plugins.Remedy) {
		if broken, breaks := breachBy(after, node, remedy); breaks && !seen[broken] {
			seen[broken] = true
			s.forbid(s.whole, broken)
		}
	}
	for _, t := range s.turns {
		if !t.late && !t.restores() {
			weigh(t.present.Node, t.remedy)
		}
	}
	for _, action := range s.graph.Actions {
		if action.Verb == graph.Add || action.Verb == graph.Remove {
			weigh(action.Node.Outer(), plugins.InPlace)
		}
	}
	return len(s.graph.Tasks) > 0
}
