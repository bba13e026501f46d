package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// notYetKnown stands, in a preview, for what is read from an instance that is yet to be made.
const notYetKnown = "(known only later)"

// nestedPreview explains what the parents in a graph will do to their children. It
// adds no task: those are planned when a parent is reached.
type nestedPreview struct {
	*Deployment
	options planner.UpdateOptions
	// update is nil for a scale.
	update *plugins.Update
	// changing holds what happens to each node, at all the levels seen so far.
	changing map[plan.NodeID]graph.Verb
	restored map[plan.InstanceID]*model.Instance
}

func (d *Deployment) nestedPreview(workflow string, parameters value.Map) *nestedPreview {
	return &nestedPreview{
		Deployment: d, options: nestedOptions(workflow, parameters),
		changing: map[plan.NodeID]graph.Verb{}, restored: map[plan.InstanceID]*model.Instance{},
	}
}

// ofUpdate returns actions with those of the children of each parent that is
// updated in place. A parent that reads what changes stays unexpanded, as its
// children may then differ, and for the same reason it is never refused.
func (f *nestedPreview) ofUpdate(
	ctx context.Context, actions []graph.Action, wanted *plan.Plan,
) ([]graph.Action, error) {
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
			if inside, err = f.ofParent(ctx, &action, nodes[action.Node]); err != nil {
				return nil, fmt.Errorf("%s: %w", action.Node, err)
			}
		}
		all = append(append(all, action), inside...)
	}
	return all, nil
}

// ofParent returns what is likely to happen to a parent's children, and then
// what more may if the attributes that it reads come out otherwise.
func (f *nestedPreview) ofParent(ctx context.Context, action *graph.Action, node *plan.Node) ([]graph.Action, error) {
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
		if known, listed := told[child.Node]; child.Verb != graph.Add &&
			(!listed || len(child.Destroys) > len(known.Destroys)) {
			child.Verb = graph.Perhaps
			likely = append(likely, child)
		}
	}
	return likely, nil
}

// ofResizes returns the members that a graph's resizes add and remove.
func (f *nestedPreview) ofResizes(ctx context.Context, g graph.Graph) (actions []graph.Action, err error) {
	for _, task := range g.Tasks {
		if task.Operation != plugins.Resize {
			continue
		}
		inside, err := f.children(ctx, task.Instance, f.topology.NodeOf(task.Instance), task.Operation, task.Inputs,
			f.isUnmade)
		if err != nil {
			return nil, err
		}
		actions = append(actions, inside...)
	}
	return actions, nil
}

// children takes the calls that unknown picks for values that are not known yet.
func (f *nestedPreview) children(
	ctx context.Context, parent plan.InstanceID, node *plan.Node, operation string, inputs value.Map,
	unknown func(call any) bool,
) ([]graph.Action, error) {
	previewer, ok := f.reviser(node).(plugins.ChildPreviewer)
	record := cmp.Or(f.restored[parent], f.topology.Record(parent))
	if !ok || record == nil {
		return nil, nil
	}
	masked := value.Transform(node.WithSecrets().Properties, func(leaf any) any {
		if unknown(leaf) {
			return notYetKnown
		}
		return leaf
	})
	known := f.facts(ctx)
	known.offline = true
	outlook := f.scope(ctx)
	outlook.restored = f.restored
	evaluated, err := f.evaluateTainted(masked, plan.Subject{Self: parent}, outlook)
	if err != nil {
		return nil, err
	}
	inv := f.inspection(&graph.Task{Instance: record.ID, Operation: operation}, f.topology)
	properties := inv.taints().hand(evaluated.(map[string]any))
	self := &plugins.Instance{
		ID: parent, Node: node.ID, Types: node.Types, Properties: properties,
		Runtime: value.CloneMap(record.Runtime), Private: value.CloneMap(record.Private),
	}
	children, err := previewer.PreviewChildren(&plugins.Call{
		Operation: operation, Inputs: inputs, Update: updateFor(f.update, f.topology, parent), Self: self,
		Engine: inv.engine(),
	})
	if err != nil {
		return nil, err
	}
	for _, text := range children.HiddenTexts {
		inv.taints().Conceal(text)
	}
	f.conceal(newlyHidden(f.topology.Nested(parent), children)...)
	g, err := planner.Update(planner.UpdateRequest{
		Topology: f.topology, Facts: known, Suffix: InstanceSuffixes(),
		To: graph.Switch{Parent: parent, Plan: children}, Options: f.options,
	})
	if err != nil {
		return nil, err
	}
	return f.ofUpdate(ctx, g.Actions, children)
}

func (f *nestedPreview) isUnmade(call any) bool {
	return slices.ContainsFunc(dsl.Reads(call), func(read plan.NodeID) bool {
		return f.changing[read] == graph.Add || f.changing[read] == graph.Replace
	})
}

// renames tells that a node is a parent that changes, and may then have another id.
func (f *nestedPreview) renames(node plan.NodeID) bool {
	return f.changing[node] != "" && slices.ContainsFunc(f.topology.InstancesOf(node), func(parent *plan.Instance) bool {
		return planner.TakesIDFromChild(f.topology, parent.ID)
	})
}

func (f *nestedPreview) mayDiffer(call any) bool {
	ids, attributes := planner.Reads(call)
	return f.isUnmade(call) ||
		slices.ContainsFunc(ids,
			func(read plan.NodeID) bool { return f.changing[read] == graph.Perhaps || f.renames(read) }) ||
		slices.ContainsFunc(attributes, func(read plan.NodeID) bool { return f.changing[read] != "" })
}
