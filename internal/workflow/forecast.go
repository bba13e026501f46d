package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/planner"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// notYetKnown stands, in a forecast, for what is read from an instance that is yet to be made.
const notYetKnown = "(known only later)"

// forecast explains what the holders in a graph will do to their children. It
// adds no task: those are planned when a holder is reached.
type forecast struct {
	*Deployment
	options planner.UpdateOptions
	// update is nil for a scale.
	update *plugins.Update
	// changing holds what happens to each node, at all the levels seen so far.
	changing map[plan.NodeID]graph.Verb
	restored map[plan.InstanceID]*store.Instance
}

func (d *Deployment) forecast(workflow string, parameters value.Map) *forecast {
	return &forecast{
		Deployment: d, options: nestedOptions(workflow, parameters),
		changing: map[plan.NodeID]graph.Verb{}, restored: map[plan.InstanceID]*store.Instance{},
	}
}

// ofUpdate returns actions with those of the children of each holder that is
// updated in place. A holder that reads what changes stays unexpanded, as its
// children may then differ, and for the same reason it is never refused.
func (f *forecast) ofUpdate(ctx context.Context, actions []graph.Action, wanted *plan.Plan) ([]graph.Action, error) {
	if !slices.ContainsFunc(actions, func(action graph.Action) bool { return action.Unexpanded }) {
		return actions, nil
	}
	for _, action := range actions {
		if action.Verb != graph.Remove {
			f.changing[action.Node] = action.Verb
		}
		if action.Restores != "" {
			f.restored[action.Instance] = f.topology.Record(action.Restores)
		}
	}
	nodes := make(map[plan.NodeID]*plan.Node, len(wanted.Nodes))
	for _, node := range wanted.Nodes {
		nodes[node.ID] = node
	}
	var all []graph.Action
	for _, action := range actions {
		var inside []graph.Action
		if action.Unexpanded {
			var err error
			if inside, err = f.ofHolder(ctx, &action, nodes[action.Node]); err != nil {
				return nil, fmt.Errorf("%s: %w", action.Node, err)
			}
		}
		all = append(append(all, action), inside...)
	}
	return all, nil
}

// ofHolder returns what is likely to happen to a holder's children, and then
// what more may if the attributes that it reads come out otherwise.
func (f *forecast) ofHolder(ctx context.Context, action *graph.Action, node *plan.Node) ([]graph.Action, error) {
	inner := *f
	inner.options.ReplaceAll = action.Verb == graph.Replace
	ids, attributes := planner.Reads(node.Properties)
	changes := func(read plan.NodeID) bool { return f.changing[read] != "" }
	action.Unexpanded = slices.ContainsFunc(slices.Concat(ids, attributes), changes)

	likely, err := inner.children(ctx, action.Instance, node, lifecycle.Update, nil, f.isUnmade)
	if !action.Unexpanded {
		action.Destroys = "" // the children tell
		return likely, err
	}
	possible, unsure := inner.children(ctx, action.Instance, node, lifecycle.Update, nil, f.mayDiffer)
	if err != nil || unsure != nil {
		action.Destroys = planner.DataOf(f.topology, f.facts(ctx), action.Instance)
	}
	told := map[plan.NodeID]graph.Action{}
	for _, child := range likely {
		told[child.Node] = child
	}
	for _, child := range possible {
		if known, listed := told[child.Node]; child.Verb != graph.Add && (!listed || len(child.Destroys) > len(known.Destroys)) {
			child.Verb = graph.Perhaps
			likely = append(likely, child)
		}
	}
	return likely, nil
}

// ofResizes returns the members that a graph's resizes add and remove.
func (f *forecast) ofResizes(ctx context.Context, g graph.Graph) (actions []graph.Action, err error) {
	for _, task := range g.Tasks {
		if task.Operation != plugins.Resize {
			continue
		}
		inside, err := f.children(ctx, task.Instance, f.topology.NodeOf(task.Instance), task.Operation, task.Inputs, f.isUnmade)
		if err != nil {
			return nil, err
		}
		actions = append(actions, inside...)
	}
	return actions, nil
}

// children takes the calls that unknown picks for values that are not known yet.
func (f *forecast) children(
	ctx context.Context, holder plan.InstanceID, node *plan.Node, operation string, inputs value.Map, unknown func(call any) bool,
) ([]graph.Action, error) {
	forecaster, ok := f.reviser(node).(plugins.Forecaster)
	record := cmp.Or(f.restored[holder], f.topology.Record(holder))
	if !ok || record == nil {
		return nil, nil
	}
	masked := value.Transform(node.Properties, func(leaf any) any {
		if unknown(leaf) {
			return notYetKnown
		}
		return leaf
	})
	known := f.facts(ctx)
	known.offline = true
	outlook := f.scope(ctx)
	outlook.restored = f.restored
	evaluated, err := f.evaluateMarked(masked, plan.Subject{Self: holder}, outlook)
	if err != nil {
		return nil, err
	}
	inv := f.inspection(&graph.Task{Instance: record.ID, Operation: operation}, f.topology)
	properties := inv.hand(evaluated.(map[string]any))
	self := &plugins.Instance{
		ID: holder, Node: node.ID, Types: node.Types, Properties: properties,
		Runtime: value.CloneMap(record.Runtime), Private: value.CloneMap(record.Private),
	}
	children, err := forecaster.Forecast(&plugins.Call{
		Operation: operation, Inputs: inputs, Update: updateFor(f.update, f.topology, holder), Self: self, Engine: inv,
	})
	if err != nil {
		return nil, err
	}
	for _, text := range children.HiddenTexts {
		inv.Conceal(text)
	}
	g, err := planner.Update(planner.UpdateRequest{
		Topology: f.topology, Facts: known, Suffix: InstanceSuffixes(),
		To: graph.Switch{Holder: holder, Plan: children}, Options: f.options,
	})
	if err != nil {
		return nil, err
	}
	return f.ofUpdate(ctx, g.Actions, children)
}

func (f *forecast) isUnmade(call any) bool {
	return slices.ContainsFunc(dsl.Reads(call), func(read plan.NodeID) bool {
		return f.changing[read] == graph.Add || f.changing[read] == graph.Replace
	})
}

// renames tells that a node is a holder which changes, and may then have another id.
func (f *forecast) renames(node plan.NodeID) bool {
	return f.changing[node] != "" && slices.ContainsFunc(f.topology.InstancesOf(node), func(holder *plan.Instance) bool {
		return planner.TakesIDFromChild(f.topology, holder.ID)
	})
}

func (f *forecast) mayDiffer(call any) bool {
	ids, attributes := planner.Reads(call)
	return f.isUnmade(call) ||
		slices.ContainsFunc(ids, func(read plan.NodeID) bool { return f.changing[read] == graph.Perhaps || f.renames(read) }) ||
		slices.ContainsFunc(attributes, func(read plan.NodeID) bool { return f.changing[read] != "" })
}
