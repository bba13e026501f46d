package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// stackView is a deployment as Heat shows it: a tree of stacks, seen from one of them.
type stackView struct {
	*workflow.Deployment
	stack *store.Stack
	// path is the node that stands for the stack, and "" for the root.
	path plan.NodeID
	// nodes also has those that an update has removed, and whose resources are still there.
	nodes map[plan.NodeID]*plan.Node
	// members has the resources of each stack, and refs its name, both by its path.
	members map[plan.NodeID][]*plan.Node
	refs    map[plan.NodeID]StackRef
}

func (s records) view(ctx context.Context, who auth.Principal, ref StackRef) (*stackView, error) {
	stack, err := s.findStack(ctx, who, ref)
	if err != nil {
		return nil, err
	}
	d, err := s.open(ctx, who, stack.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, noSuchStack(stack.ID)
	} else if err != nil {
		return nil, err
	}
	view, err := newStackView(ctx, d, stack)
	if err != nil {
		return nil, err
	}
	for path, found := range view.refs {
		if found.ID == ref.ID && cmp.Or(ref.Name, found.Name) == found.Name {
			view.path = path
			return view, nil
		}
	}
	return nil, noSuchStack(cmp.Or(ref.Name, ref.ID))
}

func newStackView(ctx context.Context, d *workflow.Deployment, stack *store.Stack) (*stackView, error) {
	view, nodes := emptyView(d, stack), d.Topology().Nodes()
	for _, record := range d.Topology().Retired() {
		if !record.State.Absent() {
			nodes = append(nodes, record.Basis.Node)
		}
	}
	return view, view.add(ctx, nodes)
}

func emptyView(d *workflow.Deployment, stack *store.Stack) *stackView {
	return &stackView{
		Deployment: d, stack: stack,
		nodes: map[plan.NodeID]*plan.Node{}, members: map[plan.NodeID][]*plan.Node{}, refs: map[plan.NodeID]StackRef{},
	}
}

// add passes over the nodes that the view has.
func (v *stackView) add(ctx context.Context, nodes []*plan.Node) error {
	names := value.Map{"": dsl.StackOf("resource")}
	for _, node := range nodes {
		if !isResource(node.ID) || v.nodes[node.ID] != nil {
			continue
		}
		v.nodes[node.ID], v.members[node.ID.Outer()] = node, append(v.members[node.ID.Outer()], node)
		if dsl.IsStack(node) {
			names[string(node.ID)] = dsl.StackOf(node.ID + "/resource")
		}
	}

	evaluated, err := v.Evaluate(ctx, names)
	for path, pair := range evaluated {
		texts := value.Strings(pair)
		v.refs[plan.NodeID(path)] = StackRef{texts[0], texts[1]}
	}
	v.refs[""] = StackRef{v.stack.ID, v.stack.UUID} // one that was adopted may have been given another name
	return err
}

// isResource tells a resource from a node that only looks something up.
func isResource(id plan.NodeID) bool { return !strings.Contains(string(id), "//") }

func nameOf(id plan.NodeID) string { return string(id[strings.LastIndexByte(string(id), '/')+1:]) }

func (v *stackView) resource(name string) (*plan.Node, error) {
	members := v.members[v.path]
	if i := slices.IndexFunc(members, func(node *plan.Node) bool { return nameOf(node.ID) == name }); i >= 0 {
		return members[i], nil
	}
	return nil, fault.New(fault.NotFound, "The Resource (%s) could not be found in Stack %s.", name, v.refs[v.path].Name)
}
