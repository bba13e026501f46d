// Package drawing shows topologies and task graphs to people.
package drawing

import (
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Graph is what a workflow would do.
type Graph struct {
	// Steps come after all that they follow.
	Steps []Step
	// Added and Removed are instances.
	Added, Removed []string
	// Changes tells what becomes of each instance, and why.
	Changes []Change
}

// Step is one operation of a Graph.
type Step struct {
	// ID counts the steps from 1.
	ID int
	// Name is short, for people: "web_a1b2c3.create".
	Name string
	// Instance is the source if Target is set.
	Instance, Target    string
	Operation, Function string
	After               []int
}

// Describe lists what a graph would do to the deployment that it was planned for.
func Describe(g graph.Graph, t *topology.Topology) *Graph {
	described := &Graph{Steps: []Step{}, Added: []string{}, Removed: []string{}}
	for _, task := range g.Tasks {
		if task.Edit == nil {
			continue
		}
		for _, instance := range task.Edit.Add {
			described.Added = append(described.Added, string(instance.ID))
		}
		for _, id := range task.Edit.Remove {
			described.Removed = append(described.Removed, string(id))
		}
	}
	// A task runs under the plan that the edits before it have left.
	functions := make([]string, len(g.Tasks))
	for i, view := range t.Through(g) {
		if task := &g.Tasks[i]; task.Operation != "" {
			mapping, _ := view.Mapping(task)
			functions[i] = mapping.Function
		}
	}
	numbers := map[graph.TaskID]int{}
	for i, step := range g.Steps() {
		numbers[step.ID] = i + 1
		shown := Step{
			ID: i + 1, Name: step.String(), Instance: string(step.Instance), Operation: step.Operation,
			Function: functions[step.ID], After: []int{},
		}
		if step.Link != nil {
			shown.Target = string(step.Link.Target)
		}
		for _, before := range step.Follows {
			shown.After = append(shown.After, numbers[before])
		}
		described.Steps = append(described.Steps, shown)
	}
	return described
}
