package planner

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// DataOf names what is lost when an instance is uninstalled, with all that it holds.
func DataOf(t *topology.Topology, facts Facts, id plan.InstanceID) string {
	var lost []string
	for _, record := range append(t.Descendants(id), t.Record(id)) {
		node, data := t.NodeOf(record.ID), ""
		if reviser := facts.Reviser(node); reviser != nil {
			data = reviser.Data(node)
		} else if _, deletes := node.Operations[lifecycle.Delete]; deletes {
			data = "whatever its delete operation removes"
		}
		if data != "" && !record.State.Absent() && !slices.Contains(lost, data) {
			lost = append(lost, data)
		}
	}
	return strings.Join(lost, ", ")
}

// NameContents adds an action for all that goes with a parent which is removed or replaced.
func NameContents(r Request, actions []graph.Action) []graph.Action {
	named := selection{}
	for _, action := range actions {
		named[action.Instance] = true
	}
	for _, action := range actions {
		if action.Verb != graph.Remove && action.Verb != graph.Replace {
			continue
		}
		for _, child := range r.Topology.Descendants(action.Instance) {
			if !named[child.ID] && !child.State.Absent() {
				named[child.ID] = true
				actions = append(actions, graph.Action{
					Instance: child.ID, Node: child.Node, Verb: action.Verb, Destroys: DataOf(r.Topology, r.Facts, child.ID),
				})
			}
		}
	}
	return actions
}

// previewStates derives the actions of a graph from the states that it sets.
func previewStates(g *graph.Graph, t *topology.Topology, facts Facts) {
	at := map[plan.InstanceID]int{}
	added := map[plan.InstanceID]plan.NodeID{}
	for _, task := range g.Tasks {
		if task.Edit != nil {
			for _, instance := range task.Edit.Add {
				added[instance.ID] = instance.Node
			}
		}
		if task.Leave != lifecycle.Deleted && task.Leave != lifecycle.Started {
			continue
		}
		if i, removed := at[task.Instance]; removed {
			g.Actions[i].Verb = graph.Replace
			continue
		}
		action := graph.Action{Instance: task.Instance, Node: added[task.Instance], Verb: graph.Add}
		if action.Node == "" {
			action.Node = t.Record(task.Instance).Node
		}
		if task.Leave == lifecycle.Deleted {
			action.Verb, action.Destroys = graph.Remove, DataOf(t, facts, task.Instance)
		}
		at[task.Instance], g.Actions = len(g.Actions), append(g.Actions, action)
	}
}
