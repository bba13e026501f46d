package workflow

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/planner"
	"github.com/cfy-go/cfy-go/plugins"
)

// notYetKnown stands, in a forecast, for what is read from an instance that is yet to be made.
const notYetKnown = "(known only later)"

// forecast explains what the holders in a graph will do to their children. It
// adds no task: those are planned when a holder is reached.
type forecast struct {
	*Deployment
	skipDrift bool
	// changing holds what happens to each node, at all the levels seen so far.
	changing map[plan.NodeID]graph.Verb
}

func (d *Deployment) forecast(skipDrift bool) *forecast {
	return &forecast{d, skipDrift, map[plan.NodeID]graph.Verb{}}
}

// ofUpdate returns actions with those of the children of each holder that is
// updated in place. A holder that reads what changes stays unexpanded, as its
// children may then differ, and for the same reason it is never refused.
func (f *forecast) ofUpdate(ctx context.Context, actions []graph.Action, wanted *plan.Plan) ([]graph.Action, error) {
	if !slices.ContainsFunc(actions, func(action graph.Action) bool { return action.Unexpanded }) {
		return actions, nil
	}
	for _, action := range actions {
		f.changing[action.Node] = action.Verb
	}
	nodes := make(map[plan.NodeID]*plan.Node, len(wanted.Nodes))
	for _, node := range wanted.Nodes {
		nodes[node.ID] = node
	}
	var all []graph.Action
	for _, action := range actions {
		if !action.Unexpanded || action.Verb != graph.Update {
			all = append(all, action)
			continue
		}
		node := nodes[action.Node]
		inside, err := f.children(ctx, action.Instance, node, lifecycle.Update, nil)
		action.Unexpanded = slices.ContainsFunc(dsl.Reads(node.Properties), func(read plan.NodeID) bool { return f.changing[read] != "" })
		if err != nil && !action.Unexpanded {
			return nil, fmt.Errorf("%s: %w", node.ID, err)
		}
		all = append(append(all, action), inside...)
	}
	return all, nil
}

// ofResizes returns the members that a graph's resizes add and remove.
func (f *forecast) ofResizes(ctx context.Context, g graph.Graph) (actions []graph.Action, err error) {
	for _, task := range g.Tasks {
		if task.Operation != plugins.Resize {
			continue
		}
		inside, err := f.children(ctx, task.Instance, f.topology.NodeOf(task.Instance), task.Operation, task.Inputs)
		if err != nil {
			return nil, err
		}
		actions = append(actions, inside...)
	}
	return actions, nil
}

func (f *forecast) children(ctx context.Context, holder plan.InstanceID, node *plan.Node, operation string, inputs value.Map) ([]graph.Action, error) {
	forecaster, ok := f.reviser(node).(plugins.Forecaster)
	if !ok {
		return nil, nil
	}
	evaluated, err := dsl.Evaluate(value.Transform(node.Properties, f.maskUnmade), plan.Subject{Self: holder}, f.scope(ctx))
	if err != nil {
		return nil, err
	}
	properties, _ := evaluated.(map[string]any)
	record := f.topology.Record(holder)
	children, err := forecaster.Forecast(&plugins.Call{Operation: operation, Inputs: inputs, Self: &plugins.Instance{
		ID: holder, Node: node.ID, Types: node.Types, Properties: properties,
		Runtime: value.CloneMap(record.Runtime), Private: value.CloneMap(record.Private),
	}})
	if err != nil {
		return nil, err
	}
	for _, text := range children.HiddenTexts {
		f.conceal(text)
	}
	request := f.planning(ctx)
	g, err := planner.Update(planner.UpdateRequest{
		Topology: request.Topology, Facts: request.Facts, Suffix: request.Suffix,
		To: graph.Switch{Holder: holder, Plan: children}, Options: planner.UpdateOptions{SkipDrift: f.skipDrift},
	})
	if err != nil {
		return nil, err
	}
	return f.ofUpdate(ctx, g.Actions, children)
}

func (f *forecast) maskUnmade(leaf any) any {
	for _, read := range dsl.Reads(leaf) {
		if verb := f.changing[read]; verb == graph.Add || verb == graph.Replace {
			return notYetKnown
		}
	}
	return leaf
}
