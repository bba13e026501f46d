package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// PreviewedResource has Members if it is a nested template or a group.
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

// expand adds to a preview what the parents among nodes will hold, where their shapes are known now.
// members names those of the groups that exist, which need not be the ones that a new group would have.
func (s *Stacks) expand(
	ctx context.Context, view *stackView, nodes []*plan.Node, members map[plan.NodeID][]string,
) error {
	for _, node := range nodes {
		if !node.IsParent() {
			continue
		}
		properties := view.known(ctx, node.WithSecrets().Properties, "(known only later)")
		children, _ := dsl.Children(s.compiler.options.Types, properties, members[node.ID])
		if children == nil {
			continue
		}
		if err := cmp.Or(view.add(ctx, children.Nodes), s.checkSize(len(view.nodes))); err != nil {
			return err
		} else if err := s.expand(ctx, view, children.Nodes, members); err != nil {
			return err
		}
	}
	return ctx.Err()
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
	if err := s.expand(ctx, view, p.Nodes, nil); err != nil {
		return Stack{}, nil, err
	}
	return Stack{
		StackRef: view.refs[""], Owner: showDeployment(record).CreatedBy, Description: p.Description, Tags: d.stack.Tags,
		Timeout: d.stack.Timeout, RollsBack: d.stack.RollsBack, CreatedAt: record.CreatedAt,
		Parameters: showInputs(view.Redactor(), p.Inputs, p.HiddenInputs),
	}, view.preview(""), nil
}

// membersAfter names, for each parent that an update keeps, what it will then hold.
func (v *stackView) membersAfter(verbs map[plan.NodeID]graph.Verb) map[plan.NodeID][]string {
	members := map[plan.NodeID][]string{}
	for id, node := range v.nodes {
		if node.IsParent() && verbs[id] != graph.Replace {
			members[id] = []string{}
		}
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(v.nodes)), maps.Keys(verbs))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if names := members[id.Outer()]; names != nil && isResource(id) && verbs[id] != graph.Remove {
			members[id.Outer()] = append(names, nameOf(id))
		}
	}
	return members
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
	verbs := map[plan.NodeID]graph.Verb{}
	for _, c := range update.Graph.Changes {
		verbs[plan.NodeID(c.Node)] = c.Action
	}
	wanted, members := emptyView(view.Deployment, stack), view.membersAfter(verbs)
	if err := cmp.Or(wanted.add(ctx, r.plan.Nodes), s.expand(ctx, wanted, r.plan.Nodes, members)); err != nil {
		return changes, err
	}
	wanted.each("", depth, func(node *plan.Node, requiredBy []string) {
		if view.nodes[node.ID] == nil {
			added := wanted.describe(node)
			added.RequiredBy = requiredBy
			changes.Added = append(changes.Added, added)
		}
	})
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
		if next := wanted.nodes[node.ID]; next != nil && dsl.IsStack(next) != dsl.IsStack(node) {
			into = &changes.Replaced
		} else if into == &changes.Unchanged && dsl.IsStack(node) { // Heat sends each nested stack an update
			into = &changes.Updated
		}
		resource := view.show(node, told)
		resource.RequiredBy = requiredBy
		*into = append(*into, resource)
	})
	return changes, nil
}
