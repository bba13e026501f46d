package cloudify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const (
	lifecycle          = "cloudify.interfaces.lifecycle"
	dependsOnOperation = "cloudify.relationships.depends_on_lifecycle_operation"
)

// nodeReader reads the node templates with their relationships.
type nodeReader struct{ *compiler }

func (c *compiler) nodeReader() nodeReader { return nodeReader{c} }

func (c nodeReader) readNodes() {
	var ids []plan.NodeID
	for _, d := range c.section("node_templates").all {
		n := c.node(d)
		c.Draft.Nodes, c.nodes[n.ID], ids = append(c.Draft.Nodes, n), n, append(ids, n.ID)
	}
	targets := func(id plan.NodeID) (targets []plan.NodeID) {
		for _, r := range c.nodes[id].Relationships {
			targets = append(targets, r.Target)
		}
		return targets
	}
	before := c.Failures()
	sorted := shape.Sort(ids, targets, func(from, to plan.NodeID, loop string) {
		c.Errorf(c.nodes[from].Relationships[slices.Index(targets(from), to)].Pos, "relationships form a loop: %s", loop)
	})
	c.looped = c.Failures() > before
	if c.looped {
		return
	}
	// Where a type or a target is unknown, so is the host.
	doubtful := map[plan.NodeID]bool{}
	for _, id := range sorted {
		n := c.nodes[id]
		container, contained := n.Container()
		switch {
		case slices.ContainsFunc(n.Types, func(name string) bool { return strings.Contains(name, plan.Compute) }):
			n.Host = id
		case contained:
			n.Host, doubtful[id] = c.nodes[container].Host, doubtful[container] || c.flawed[id]
		default:
			doubtful[id] = c.flawed[id]
		}
	}
	for _, n := range c.Draft.Nodes {
		c.checkHost(n, n.Operations, doubtful)
		for _, r := range n.Relationships {
			c.checkHost(n, r.SourceOperations, doubtful)
			c.checkHost(c.nodes[r.Target], r.TargetOperations, doubtful)
		}
	}
}

func (c nodeReader) checkHost(n *plan.Node, operations plan.Operations, doubtful map[plan.NodeID]bool) {
	if n.Host != "" || doubtful[n.ID] {
		return
	}
	for name, op := range operations {
		if op.Executor == plan.OnHost {
			c.Errorf(op.Pos, "%s runs on a host's agent, but the node %q is not contained in a host", name, n.ID).
				Hint = fmt.Sprintf("give the operation executor: %s, or contain the node in a %s", plan.OnManager, plan.Compute)
		}
	}
}

// typeOf returns the type that a template names, or nil.
func (c nodeReader) typeOf(in *document, template yaml.Entry, f family) *entityType {
	field := c.Require(template, "type")
	if d := c.lookup(in, field, f.section, f.kind); d != nil {
		return c.typeReader().entityType(f, d, shape.At(field))
	}
	return nil
}

func (c nodeReader) node(d *definition) *plan.Node {
	c.Fields(d.Entry, "type", "properties", "interfaces", "relationships", "instances", "capabilities")
	n, t := &plan.Node{ID: plan.NodeID(d.Key), Pos: d.Pos}, c.typeOf(d.in, d.Entry, c.typeReader().nodeFamily())
	var declared schema
	if t != nil {
		n.Types, declared = t.hierarchy, t.properties
	} else {
		c.flawed[n.ID] = true
	}
	n.Properties = c.typeReader().properties(d.in, d.Entry, "properties", "the node "+quoted(d.Key), declared)
	n.Operations = c.operationReader().bind(d.in, d.Entry, t, "interfaces")
	c.counts[d.Key] = c.groupReader().nodeCounts(d)
	for _, part := range d.allParts() {
		for _, item := range c.Items(part.Value.Find("relationships")) {
			if r, ok := c.relationship(part.in, n, item); ok {
				n.Relationships = append(n.Relationships, r)
			} else {
				c.flawed[n.ID] = true
			}
		}
	}
	return n
}

func (c nodeReader) relationship(in *document, n *plan.Node, item yaml.Entry) (r plan.Relationship, usable bool) {
	c.Fields(item, "type", "target", "properties", "source_interfaces", "target_interfaces")
	t, target := c.typeOf(in, item, c.typeReader().relationshipFamily()), c.lookup(
		in,
		c.Require(item, "target"),
		"node_templates",
		"node",
	)
	r.SourceOperations = c.operationReader().bind(in, item, t, "source_interfaces")
	r.TargetOperations = c.operationReader().bind(in, item, t, "target_interfaces")
	if t == nil {
		return r, false
	}
	r.Types, r.Pos = t.hierarchy, item.Pos
	owner := fmt.Sprintf("a relationship of %q", n.ID)
	r.Properties = asWritten(c.typeReader().properties(in, item, "properties", owner, t.properties))
	if target == nil {
		return r, false
	}
	r.Target = plan.NodeID(target.Key)
	connection, contains := r.Properties["connection_type"], r.Types.Is(plan.ContainedIn)
	switch {
	case r.Target == n.ID:
		c.Errorf(r.Pos, "the node %q has a relationship to itself", n.ID)
		return r, false
	case contains:
		if container, contained := n.Container(); contained {
			c.Errorf(r.Pos, "the node %q is contained in both %q and %q", n.ID, container, r.Target).
				Hint = "make one of them " + plan.ConnectedTo
			return r, false
		}
	case !r.Types.Is(plan.DependsOn) && !r.Types.Is(plan.ConnectedTo):
		c.Errorf(r.Pos, "the relationship type %q must derive from %s", r.Types.Type(), plan.DependsOn)
	case connection != "all_to_all" && connection != "all_to_one":
		c.Errorf(r.Pos, "connection_type must be all_to_all or all_to_one, not %s", value.Legible(connection))
	}
	if awaited, given := r.Properties["operation"]; given && r.Types.Type() == dependsOnOperation {
		if target.Value.Get("interfaces").Get(lifecycle).Get(value.Text(awaited)) == nil {
			c.Errorf(r.Pos, "%q waits for the operation %q, which the template %q does not define",
				n.ID, value.Text(awaited), r.Target)
		}
	}
	return r, true
}
