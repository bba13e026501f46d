package tosca

import (
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// nodeTemplate is what its nodes have in common.
type nodeTemplate struct {
	scope *scope
	entry yaml.Entry
	// of is a type with no traits if the template's is unknown.
	of          *entityType
	flawed      bool
	directives  []string
	interfaces  table[interfaceDefinition]
	artifacts   table[term]
	assignments []*assignment
	// made is nil until copies has been called, and counting tells that it is at work.
	made     []*node
	counting bool
}

// node is one of those that a template makes.
type node struct {
	*nodeTemplate
	id                     plan.NodeID
	index                  int
	properties, attributes *slots
	capabilities           table[capability]
	fulfilments            map[string]*fulfilment
	incoming               []*relationship
	substitution           substitution
	// wantedOutputs holds, by operation, those that get_operation_output reads.
	wantedOutputs map[string][]string
}

type capability struct {
	*capabilityDefinition
	name                   string
	node                   *node
	properties, attributes *slots
	// allocations holds what relationships have taken of each property, and ends counts those.
	allocations map[string]any
	ends        int64
}

func (s *scope) readNodeTemplate(e yaml.Entry) *nodeTemplate {
	allowed := []string{
		"type", "directives", "properties", "attributes", "requirements", "capabilities", "interfaces", "artifacts",
		"node_filter", "copy",
	}
	if s.version == two {
		allowed = append(allowed, "count")
	}
	n := s.keys(e, allowed, "occurrences", "instance_count")
	t := &nodeTemplate{scope: s, entry: e, of: s.typeOf(nodeKind, s.Require(e, "type"))}
	if t.flawed = t.of == nil; t.flawed {
		t.of = &entityType{kind: nodeKind}
		return t
	}
	s.used.note(t.of)
	known := []string{"create", "select", "substitute", "selectable", "substitutable"}
	for _, directive := range s.texts(n.Find("directives")) {
		if t.directives = append(t.directives, textOf(directive.Value)); !slices.Contains(known, textOf(directive.Value)) {
			s.obstacle(directive.Pos, "the directive %q is not supported", textOf(directive.Value))
		}
	}
	t.interfaces = s.readInterfaces(n.Find("interfaces"), t.of.interfaces, inTemplate)
	t.artifacts = t.of.artifacts.clone()
	for _, artifact := range s.artifactEntries(n.Find("artifacts")) {
		if inherited := t.artifacts.get(artifact.Key); inherited != nil && artifact.Value.Get("file") == nil {
			t.artifacts.set(artifact.Key, &term{laidOver(inherited.Node, artifact.Value, 2), inherited.in})
			continue
		}
		s.checkArtifact(artifact)
		t.artifacts.set(artifact.Key, &term{artifact.Value, s.file})
	}
	for _, requirement := range s.sequence(n.Find("requirements")) {
		if a := t.readAssignment(requirement); a != nil {
			t.assignments = append(t.assignments, a)
		}
	}
	s.checkCalls(s.term(n.Get("node_filter")))
	return t
}

func (t *nodeTemplate) directed(directives ...string) bool {
	return slices.ContainsFunc(t.directives, func(directive string) bool { return slices.Contains(directives, directive) })
}

// isSelected tells that the template only describes a node that is to be found elsewhere.
func (t *nodeTemplate) isSelected() bool {
	return !t.directed("create") && (t.directed("select", "selectable") ||
		t.scope.version != two && t.entry.Value.Get("node_filter") != nil)
}

// copies returns the template's nodes. The first has the template's name, so a new count renames none.
func (t *nodeTemplate) copies() []*node {
	s := t.scope
	if t.counting {
		s.Errorf(t.entry.Pos, "the count of %q depends on itself", t.entry.Key)
	} else if t.made == nil {
		t.counting = true
		count := t.count()
		t.made, t.counting = []*node{}, false
		for i := 0; i < count && !s.overLimit(len(s.ids)+count-i, maxNodes, "nodes", t.entry.Pos); i++ {
			t.made = append(t.made, t.newNode(i))
		}
	}
	return t.made
}

func (t *nodeTemplate) count() int {
	stated := either(t.entry.Value, "count", "instance_count")
	low, high := t.scope.readRange(t.entry.Value.Find("occurrences"), 0, unbounded)
	if stated.Value.IsNull() {
		return int(min(max(low, 1), maxNodes+1))
	}
	count, known := t.scope.at(place{}).count(t.scope.term(stated.Value), "the count of "+quoted(t.entry.Key))
	t.scope.vague = t.scope.vague || !known
	if known && (count < low || count > high) {
		t.scope.Errorf(shape.At(stated), "the count of %q is outside its occurrences", t.entry.Key)
	}
	return int(min(count, maxNodes+1))
}

// count reads a number of things, which must be known before anything runs. If it is not known, it is 1.
func (e *evaluation) count(t term, what string) (count int64, known bool) {
	v := value.Reveal(e.fit(t, &schema{of: primitives()["integer"]}, what))
	count, known = v.(int64)
	switch {
	case known && count >= 0:
		return count, true
	case known || v == nil:
		e.report.Errorf(t.Pos, "%s must be 0 or more", what)
	case !isUnknown(v) && expr.HasCall(v):
		e.report.Errorf(t.Pos, "%s cannot depend on what is known only at run time", what)
	}
	return 1, false
}

func (t *nodeTemplate) newNode(index int) *node {
	s, n := t.scope, &node{nodeTemplate: t, id: plan.NodeID(t.entry.Key), index: index}
	if s.outer != nil {
		n.id = s.outer.id + "." + n.id
	}
	if index > 0 {
		n.id += plan.NodeID("-" + strconv.Itoa(index))
	}
	if other := s.ids[n.id]; other != nil {
		s.Errorf(t.entry.Pos, "this makes a node %q, and so does the template at %s", n.id, other.entry.Pos)
	}
	s.ids[n.id] = n
	e, owner, section := s.at(place{node: n}), quoted(t.entry.Key), t.entry.Value
	if t.flawed {
		section = nil
	}
	n.properties = e.slots(&t.of.properties, "property", owner).assign(s.reader, section.Find("properties"))
	n.attributes = e.slots(&t.of.attributes, "attribute", owner).assign(s.reader, section.Find("attributes"))
	for name, definition := range t.of.capabilities.all() {
		owner := "the capability " + quoted(name) + " of " + owner
		n.capabilities.set(name, &capability{
			capabilityDefinition: definition, name: name, node: n,
			properties: e.slots(&definition.properties, "property", owner),
			attributes: e.slots(&definition.attributes, "attribute", owner),
		})
	}
	for _, assigned := range s.named(section.Find("capabilities")) {
		c := n.capabilities.get(assigned.Key)
		if c == nil {
			s.Errorf(assigned.Pos, "%s has no capability %q", owner, assigned.Key).Hint = hint(s.Report, assigned.Key,
				n.capabilities.names)
			continue
		}
		s.keys(assigned, []string{"properties", "attributes", "directives"}, "occurrences")
		c.properties.assign(s.reader, assigned.Value.Find("properties"))
		c.attributes.assign(s.reader, assigned.Value.Find("attributes"))
	}
	return n
}

// checkRequired reports the properties that lack values. Files of 1.x leave out the capabilities that they do not use.
func (n *node) checkRequired() {
	if n.isSelected() {
		return
	}
	n.properties.require(n.entry.Pos)
	for name, c := range n.capabilities.all() {
		if assigned := n.entry.Value.Get("capabilities").Find(name); assigned.Value != nil {
			c.properties.require(assigned.Pos)
		} else if n.scope.version == two {
			c.properties.require(n.entry.Pos)
		}
	}
}

// hosts returns what the node is hosted on, nearest first.
func (n *node) hosts() (hosts []*node) {
	for ; n != nil && len(hosts) <= maxDerivation; hosts = append(hosts, n) {
		var host *node
		for name, definition := range n.of.requirements.all() {
			if name != "host" && !isHosting(definition.relationship) {
				continue
			} else if made := n.fulfil(name).relationships; len(made) > 0 && host == nil {
				host = made[0].target
			}
		}
		if n = host; n == nil {
			break
		}
	}
	return hosts
}

func isHosting(t *entityType) bool {
	return t.types().Is("tosca.relationships.HostedOn") || t.types().Is("HostedOn")
}
