package tosca

import (
	"math"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

type capabilityDefinition struct {
	of                          *entityType
	properties, attributes      fields
	sources, validRelationships []*entityType
	// most is how many relationships may end at it.
	most int64
}

type requirementDefinition struct {
	capability, node, relationship *entityType
	// capabilityName stands for capability where the definition names one of its node.
	capabilityName string
	// refinements hold what the definition says of the relationship, inherited ones first.
	refinements []term
	filters     []term
	least, most int64
	pos         diag.Pos
}

const unbounded = math.MaxInt64

func (r definitionReader) readNodeType(t *entityType, n *yaml.Node) {
	t.capabilities, t.requirements, t.artifacts = t.capabilities.clone(), t.requirements.clone(), t.artifacts.clone()
	for _, e := range r.named(n.Find("capabilities")) {
		t.capabilities.set(e.Key, r.readCapability(e, t.capabilities.get(e.Key)))
	}
	for _, e := range r.sequence(n.Find("requirements")) {
		t.requirements.set(e.Key, r.readRequirement(e, t.requirements.get(e.Key)))
	}
	for _, e := range r.artifactEntries(n.Find("artifacts")) {
		r.checkArtifact(e)
		t.artifacts.set(e.Key, &term{e.Value, r.file})
	}
}

// longForm spells out a definition that is only a name, as the value of key.
func longForm(e yaml.Entry, key string) yaml.Entry {
	if !e.Value.IsNull() && !isMapping(e.Value) {
		only := yaml.Entry{Key: key, Pos: e.Pos, Value: e.Value}
		e.Value = &yaml.Node{Kind: yaml.Mapping, Pos: e.Value.Pos, Entries: []yaml.Entry{only}}
	}
	return e
}

func (r definitionReader) readCapability(e yaml.Entry, inherited *capabilityDefinition) *capabilityDefinition {
	e = longForm(e, "type")
	n := r.keys(e, []string{"type", "properties", "attributes", "valid_source_node_types", "valid_relationship_types"},
		"valid_source_types", "occurrences")
	c := capabilityDefinition{most: unbounded}
	if inherited != nil {
		c = *inherited
	} else {
		r.Require(e, "type")
	}
	if of := r.completed(r.typeOf(capabilityKind, n.Find("type"))); of != nil && of != c.of {
		if r.version == two && !of.is(c.of) {
			r.Errorf(n.Get("type").Pos, "the capability %q is of type %s, and %s does not derive from that", e.Key, c.of, of)
		}
		var was traits
		if c.of != nil {
			was = c.of.traits
		}
		c.properties = rebase(c.properties, was.properties, of.properties)
		c.attributes = rebase(c.attributes, was.attributes, of.attributes)
		c.of, c.sources, c.validRelationships = of, of.sources, of.validRelationships
	}
	c.properties = r.readFields(n.Find("properties"), c.properties, asProperty)
	c.attributes = r.readFields(n.Find("attributes"), c.attributes, asAttribute)
	r.narrow(&c.sources, either(n, "valid_source_node_types", "valid_source_types"), nodeKind)
	r.narrow(&c.validRelationships, n.Find("valid_relationship_types"), relationshipKind)
	_, c.most = r.readRange(n.Find("occurrences"), 0, c.most)
	return &c
}

// rebase keeps the refinements that were made of one type's fields, and takes all others from a new type.
func rebase(refined, was, now fields) fields {
	all := now.clone()
	for name, f := range refined.all() {
		if f != was.get(name) {
			all.set(name, f)
		}
	}
	return all
}

func (r definitionReader) readRequirement(e yaml.Entry, inherited *requirementDefinition) *requirementDefinition {
	e = longForm(e, "capability")
	allowed := []string{"capability", "node", "relationship", "node_filter"}
	if r.version == two {
		allowed = append(allowed, "count_range")
	}
	n := r.keys(e, allowed, "occurrences")
	d := requirementDefinition{least: 1, most: 1}
	if inherited != nil {
		d = *inherited
	} else if r.version == two {
		r.Require(e, "capability")
		d.least, d.most = 0, unbounded
	}
	d.pos = e.Pos
	r.refineType(&d.node, nodeKind, n.Find("node"))
	switch capability := n.Find("capability"); {
	case r.find(capabilityKind, textOf(capability.Value)) == nil && d.node != nil && isText(capability.Value):
		d.capabilityName = textOf(capability.Value)
	case r.version != two && r.find(capabilityKind, textOf(capability.Value)) == nil &&
		r.find(nodeKind, textOf(capability.Value)) != nil:
		d.node = r.typeOf(nodeKind, capability)
	default:
		r.refineType(&d.capability, capabilityKind, capability)
	}
	if relationship := longForm(n.Find("relationship"), "type"); !relationship.Value.IsNull() {
		r.keys(relationship, []string{"type", "properties", "attributes", "interfaces"})
		r.refineType(&d.relationship, relationshipKind, relationship.Value.Find("type"))
		d.refinements = append(d.refinements[:len(d.refinements):len(d.refinements)], r.term(relationship.Value))
	}
	if filter := n.Get("node_filter"); !filter.IsNull() {
		d.filters = append(d.filters[:len(d.filters):len(d.filters)], r.term(filter))
		r.checkCalls(r.term(filter))
	}
	d.least, d.most = r.readRange(either(n, "count_range", "occurrences"), d.least, d.most)
	return &d
}

func (r definitionReader) refineType(t **entityType, k kind, e yaml.Entry) {
	stated := r.typeOf(k, e)
	if r.version == two && !stated.is(*t) {
		r.Errorf(shape.At(e), "%q does not derive from the inherited %s %s", stated.name, k, *t)
	}
	if stated != nil {
		*t = stated
	}
}

// readRange returns the bounds that are given to it unless e states others.
func (r reader) readRange(e yaml.Entry, least, most int64) (int64, int64) {
	if e.Value.IsNull() {
		return least, most
	}
	low, high, ok := bounds(e.Value.Value())
	if !ok || low < 0 {
		r.Errorf(e.Pos, "%q must be two integers from 0 up, the lower first", e.Key).Hint = "the second may be UNBOUNDED"
		return least, most
	}
	return low, high
}

func bounds(v any) (low, high int64, ok bool) {
	pair, _ := v.([]any)
	if len(pair) != 2 {
		return 0, 0, false
	}
	low, isLow := pair[0].(int64)
	high, isHigh := pair[1].(int64)
	if pair[1] == "UNBOUNDED" {
		high, isHigh = unbounded, true
	}
	return low, high, isLow && isHigh && low <= high
}
