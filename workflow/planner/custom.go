package planner

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// planCustom has the workflow's function take no worker, as it mostly waits for operations that need one.
func planCustom(r Request, declared plan.Workflow) graph.Graph {
	return graph.Graph{Tasks: []graph.Task{
		{Operation: r.Workflow, Function: declared.Function, Inputs: r.Parameters, OnAgent: true},
	}}
}

// Invocation names an operation that a custom workflow asks for.
type Invocation struct {
	// Instance is the source if Target is set, and OnTarget then tells the side.
	Instance, Target plan.InstanceID
	OnTarget         bool
	Operation        string
}

// Invoke returns the task for an operation that the blueprint maps.
func Invoke(t *topology.Topology, asked Invocation) (graph.Task, error) {
	record, err := liveRecord(t, asked.Instance)
	if err != nil {
		return graph.Task{}, err
	}
	candidates := []*graph.Link{nil}
	if asked.Target != "" {
		candidates = nil
		// Of several relationships to one target, Cloudify's SDK shows the last.
		for _, link := range slices.Backward(record.Links) {
			if link.Target == asked.Target {
				candidates = append(candidates, &graph.Link{Link: link, OnTarget: asked.OnTarget})
			}
		}
	}
	if len(candidates) == 0 {
		return graph.Task{}, fmt.Errorf("%s has no relationship to %q", asked.Instance, asked.Target)
	}
	for _, link := range candidates {
		task := graph.Task{Instance: record.ID, Operation: asked.Operation, Link: link}
		if mapping, mapped := t.Mapping(&task); mapped {
			task.OnAgent = mapping.Executor != plan.OnManager && hasAgent(t, task.Self())
			return task, nil
		}
	}
	return graph.Task{}, fmt.Errorf("node %q does not map the operation %q", record.Node, asked.Operation)
}

// SetState returns the task that puts an instance in a state.
func SetState(t *topology.Topology, id plan.InstanceID, state lifecycle.State) (graph.Task, error) {
	if !slices.Contains(lifecycle.States(), state) {
		return graph.Task{}, fmt.Errorf("there is no state %q: use one of %v", state, lifecycle.States())
	}
	_, err := liveRecord(t, id)
	return graph.Task{Instance: id, Leave: state}, err
}

func liveRecord(t *topology.Topology, id plan.InstanceID) (*model.Instance, error) {
	if record := t.Record(id); record != nil && record.Retired == nil {
		return record, nil
	}
	return nil, fmt.Errorf("the deployment has no instance %q", id)
}
