package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// PreviewedResource has Members if it is a nested template. A group's are compiled only when it is reached.
type PreviewedResource struct {
	Resource
	Members []PreviewedResource
}

func (v *stackView) preview(path plan.NodeID) (resources []PreviewedResource) {
	v.each(path, 0, func(node *plan.Node, requiredBy []string) {
		resource := v.describe(node)
		resource.RequiredBy, resource.Properties = requiredBy, showNode(v.Redactor(), node).Properties
		resources = append(resources, PreviewedResource{resource, v.preview(node.ID)})
	})
	return resources
}

// Preview returns the stack that Create would make, and its resources.
func (s *Stacks) Preview(
	ctx context.Context, who auth.Principal, request NewStack,
) (Stack, []PreviewedResource, error) {
	d, err := s.draft(ctx, who, request)
	defer s.compiler.discard(ctx, d.candidate)
	if err != nil {
		return Stack{}, nil, err
	}
	view, err := newStackView(ctx, d.deployment, d.stack)
	if err != nil {
		return Stack{}, nil, err
	}
	p, record := view.Topology().Plan(), view.Record()
	return Stack{
		StackRef: view.refs[""], Owner: showDeployment(record).CreatedBy, Description: p.Description, Tags: d.stack.Tags,
		Timeout: d.stack.Timeout, RollsBack: d.stack.RollsBack, CreatedAt: record.CreatedAt,
		Parameters: showInputs(view.Redactor(), p.Inputs, p.HiddenInputs),
	}, view.preview(""), nil
}

// ResourceChanges sorts a stack's resources by what an update does to them.
type ResourceChanges struct{ Added, Deleted, Replaced, Updated, Unchanged []Resource }

// PreviewUpdate tells what Update would do, down to a depth. What is known only in the run counts as updated.
func (s *Stacks) PreviewUpdate(
	ctx context.Context, who auth.Principal, ref StackRef, change StackChange, depth int,
) (changes ResourceChanges, err error) {
	stack, err := s.steerable(ctx, who, ref)
	if err != nil {
		return changes, err
	}
	view, err := s.view(ctx, who, ref)
	if err != nil {
		return changes, err
	}
	told, err := s.storyOf(ctx, view)
	if err != nil {
		return changes, err
	}
	r, err := s.revision(ctx, who, stack, change)
	if err != nil {
		return changes, err
	}
	r.request.Preview = true
	update, err := r.start(ctx, stack.ID)
	if err != nil {
		return changes, err
	}
	types := map[plan.NodeID]plan.Hierarchy{}
	for _, node := range r.plan.Nodes {
		types[node.ID] = node.Types
	}
	verbs := map[plan.NodeID]graph.Verb{}
	for _, c := range update.Graph.Changes {
		id := plan.NodeID(c.Node)
		if c.Action == graph.Add && view.Topology().Node(id) == nil && view.shows(parentOf(id), depth) && isResource(id) {
			changes.Added = append(changes.Added, view.describe(&plan.Node{ID: id, Types: types[id]}))
		}
		verbs[id] = c.Action
		for parent := parentOf(id); parent != "" && verbs[parent] == ""; parent = parentOf(parent) {
			verbs[parent] = graph.Update
		}
	}
	view.each("", depth, func(node *plan.Node, requiredBy []string) {
		into := &changes.Updated
		switch verbs[node.ID] {
		case "", graph.Relink:
			into = &changes.Unchanged
		case graph.Add:
			into = &changes.Added
		case graph.Remove:
			into = &changes.Deleted
		case graph.Replace, graph.Restore:
			into = &changes.Replaced
		}
		resource := view.show(node, told)
		resource.RequiredBy = requiredBy
		*into = append(*into, resource)
	})
	return changes, nil
}
