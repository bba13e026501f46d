// Package drawing shows topologies and task graphs to people.
package drawing

import (
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/topology"
)

// Describe lists what a graph would do to the deployment that it was planned for.
func Describe(g graph.Graph, t *topology.Topology) *client.Graph {
	described := &client.Graph{Steps: []client.Step{}, Added: []string{}, Removed: []string{}}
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
	views := make([]*topology.Topology, len(g.Tasks))
	for i, task := range g.Tasks {
		if task.Edit != nil && (len(task.Edit.Add) > 0 || task.Edit.Switch != nil) {
			t = t.With(task.Edit)
		}
		views[i] = t
	}
	numbers := map[graph.TaskID]int{}
	for i, step := range g.Steps() {
		numbers[step.ID] = i + 1
		mapping, _ := views[step.ID].Mapping(step.Task)
		shown := client.Step{
			ID: i + 1, Name: step.String(), Instance: string(step.Instance), Operation: step.Operation, Function: mapping.Function, After: []int{},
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
