package tosca

import (
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// assignment is one item of a template's requirements, or stands for one that its type demands.
type assignment struct {
	*requirementDefinition
	name string
	// written is nil for one that the template does not state.
	written *yaml.Node
	at      diag.Pos
	// target is a template, and index the one of its nodes. With no target, wanted is the type of node, if any.
	target *nodeTemplate
	index  term
	wanted *entityType
	// through is the type of relationship, and layers are what the template says of it.
	through  *entityType
	layers   []yaml.Entry
	optional bool
}

// fulfilment is the relationships that one requirement of a node has led to.
type fulfilment struct {
	relationships []*relationship
	targets       map[*node]bool
	// open tells that some are lacking or unknown, and busy that they are being looked for.
	open, busy bool
}

func (d *requirementDefinition) assignment(name string, pos diag.Pos) *assignment {
	return &assignment{requirementDefinition: d, name: name, at: pos, through: d.relationship}
}

func (t *nodeTemplate) readAssignment(e yaml.Entry) *assignment {
	s, definition := t.scope, t.of.requirements.get(e.Key)
	if definition == nil {
		s.version.fault(s.Report, e.Pos, "%q has no requirement %q", t.entry.Key, e.Key).Hint = hint(s.Report, e.Key,
			t.of.requirements.names)
		return nil
	}
	allowed := []string{"node", "capability", "relationship", "node_filter"}
	if s.version == two {
		allowed = append(allowed, "allocation", "count", "directives", "optional")
	}
	e = longForm(e, "node")
	n := first(s.keys(e, allowed, "occurrences"), &yaml.Node{})
	a := definition.assignment(e.Key, e.Pos)
	a.written = n
	directives := n.Find("directives")
	if len(s.texts(directives)) > 0 && !has(expr.AsList(directives.Value.Value()), "internal") {
		s.obstacle(directives.Pos, "a requirement can be fulfilled only within the template, as with the directive internal")
	}
	a.optional, _ = s.Bool(n.Find("optional"))
	if least, _ := s.readRange(n.Find("occurrences"), 1, 1); least == 0 {
		a.optional = n.Get("node") == nil
	}
	s.checkCalls(s.term(n.Get("node_filter")))
	return a
}

// bind finds what an assignment names. That waits until all templates have been read.
func (s *scope) bind(a *assignment) (sound bool) {
	before, target := s.Failures(), a.written.Find("node")
	if pair := target.Value.Elements(); len(pair) == 2 && s.version == two {
		target.Value, a.index = pair[0], s.term(pair[1])
	}
	if name := s.Text(target); name != "" {
		if a.target = s.templates.get(name); a.target == nil {
			a.wanted = s.find(nodeKind, name)
		}
		if a.target == nil && (a.wanted == nil || a.index.stated()) {
			s.Errorf(shape.At(target), "there is no node template or node type %q", name).Hint = hint(s.Report, name,
				s.templates.names)
		}
	}
	s.Text(a.written.Find("capability"))
	a.layers = nil
	if stated := longForm(a.written.Find("relationship"), "type"); !stated.Value.IsNull() {
		s.keys(stated, []string{"type", "properties", "attributes", "interfaces"})
		named := stated.Value.Find("type")
		if template := s.relationshipTemplates.get(textOf(named.Value)); template != nil {
			a.layers, named = append(a.layers, *template), template.Value.Find("type")
		}
		a.layers = append(a.layers, stated)
		s.refineType(&a.through, relationshipKind, named)
	}
	return s.Failures() == before
}

// fulfil returns the relationships of one of the node's requirements, which it makes the first time.
func (n *node) fulfil(name string) *fulfilment {
	if f := n.fulfilments[name]; f != nil {
		if f.busy {
			n.scope.Errorf(n.entry.Pos, "the target of the requirement %q of %q depends on itself", name, n.entry.Key)
		}
		return f
	} else if n.fulfilments == nil {
		n.fulfilments = map[string]*fulfilment{}
	}
	f := &fulfilment{busy: true}
	n.fulfilments[name] = f
	defer func() { f.busy = false }()
	assignments := slices.DeleteFunc(slices.Clone(n.assignments), func(a *assignment) bool { return a.name != name })
	definition := n.of.requirements.get(name)
	if n.scope.inherit(n, name, assignments, f) || n.isSelected() {
		return f
	}
	if len(assignments) == 0 && definition.least > 0 {
		(&search{node: n, assignment: definition.assignment(name, n.entry.Pos), fulfilment: f}).run(definition.least)
		return f
	}
	var certain, possible int64
	counted := true
	for _, optional := range []bool{false, true} {
		for _, a := range assignments {
			if a.optional != optional {
				continue
			}
			count, known := n.countOf(a)
			if possible, counted = possible+count, counted && known; !optional {
				certain += count
			}
			if known && n.scope.bind(a) {
				(&search{node: n, assignment: a, fulfilment: f}).run(count)
			} else {
				f.open = true
			}
		}
	}
	if counted && len(assignments) > 0 {
		n.checkCount(assignments[len(assignments)-1], certain, possible)
	}
	return f
}

func (n *node) countOf(a *assignment) (count int64, known bool) {
	if stated := a.written.Get("count"); !stated.IsNull() {
		count, known = n.properties.count(n.scope.term(stated), "the count of the requirement "+quoted(a.name))
		return min(count, maxRelationships+1), known
	}
	least, _ := n.scope.readRange(a.written.Find("occurrences"), 1, 1)
	return max(least, 1), true
}

// checkCount holds the assignments of one name to their definition's range. Files of 1.x often pass the
// upper bound that a definition has when it states none, so that is no mistake.
func (n *node) checkCount(last *assignment, certain, possible int64) {
	if possible > last.most && (n.scope.version == two || last.most != 1 || isHosting(last.relationship)) {
		n.scope.Errorf(last.at, "%q has the requirement %q %d times, but its type allows at most %d", n.entry.Key, last.name,
			possible, last.most)
	} else if certain < last.least && (n.scope.version == two || possible < last.least) {
		n.scope.Errorf(last.at, "%q has the requirement %q %d times, but its type needs at least %d", n.entry.Key, last.name,
			certain, last.least)
	}
}

// outgoing returns all the node's relationships, in the order of the template and then of its type.
func (n *node) outgoing() (all []*relationship) {
	var names []string
	for _, a := range n.assignments {
		names = append(names, a.name)
	}
	seen := map[string]bool{}
	for _, name := range append(names, n.of.requirements.names...) {
		if !seen[name] {
			seen[name], all = true, append(all, n.fulfil(name).relationships...)
		}
	}
	return all
}

// relationship leads from a node to a capability of another. One of a template that no requirement uses has neither.
type relationship struct {
	of                     *entityType
	requirement            string
	index                  int
	source, target         *node
	capability             *capability
	properties, attributes *slots
	interfaces             table[interfaceDefinition]
	wantedOutputs          map[string][]string
	pos                    diag.Pos
}

// newRelationship gives one its type as the requirement's definition refines it, and then what the template assigns.
func (s *scope) newRelationship(r *relationship, refinements []term, layers []yaml.Entry) *relationship {
	var inherited traits
	if r.of != nil {
		inherited = r.of.traits
		s.used.note(r.of)
	}
	for _, refinement := range refinements {
		reader := s.in(refinement.in)
		inherited.properties = reader.readFields(refinement.Find("properties"), inherited.properties, asProperty)
		inherited.attributes = reader.readFields(refinement.Find("attributes"), inherited.attributes, asAttribute)
		inherited.interfaces = reader.readInterfaces(refinement.Find("interfaces"), inherited.interfaces, inType)
	}
	e, owner := s.at(place{relationship: r}), "the relationship "+strconv.Quote(r.requirement)
	if r.source == nil {
		e.scope = nil
	}
	r.properties = e.slots(&inherited.properties, "property", owner)
	r.attributes = e.slots(&inherited.attributes, "attribute", owner)
	r.interfaces = inherited.interfaces
	for _, layer := range layers {
		r.properties.assign(s.reader, layer.Value.Find("properties"))
		r.attributes.assign(s.reader, layer.Value.Find("attributes"))
		r.interfaces = s.readInterfaces(layer.Value.Find("interfaces"), r.interfaces, inTemplate)
	}
	return r
}

// unbound returns a relationship template by itself, or nil.
func (s *scope) unbound(name string) *relationship {
	template := s.relationshipTemplates.get(name)
	if template == nil {
		return nil
	}
	r := &relationship{of: s.typeOf(relationshipKind, template.Value.Find("type")), requirement: name, pos: template.Pos}
	if r.of == nil {
		return s.newRelationship(r, nil, nil)
	}
	return s.newRelationship(r, nil, []yaml.Entry{*template})
}

// relate adds a relationship to a fulfilment.
func (n *node) relate(a *assignment, target *node, c *capability, f *fulfilment) {
	s := n.scope
	if s.relationships++; s.overLimit(s.relationships, maxRelationships, "relationships", a.at) {
		return
	}
	r := &relationship{
		of: a.through, requirement: a.name, index: len(f.relationships), source: n, target: target, capability: c, pos: a.at,
	}
	// Before 2.0, a relationship with no type still has the interface Configure.
	if r.of == nil && s.version != two {
		r.of = simpleProfile().types[relationshipKind].get("Root")
	}
	s.newRelationship(r, a.refinements, a.layers)
	if f.targets == nil {
		f.targets = map[*node]bool{}
	}
	f.relationships, f.targets[target], target.incoming = append(f.relationships, r), true, append(target.incoming, r)
	if c != nil {
		c.ends++
	}
}
