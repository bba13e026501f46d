package cloudify

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// entityType is a node type or a relationship type, with all that it inherits.
// A nil entityType is one whose ancestry is broken.
type entityType struct {
	hierarchy  plan.Hierarchy
	properties schema
	// operations is by the key that declares them, such as source_interfaces.
	operations map[string]operations
}

// family is what node types and relationship types differ in.
type family struct {
	section, kind string
	interfaces    []string
	otherKeys     []string
	resolved      map[string]*entityType
}

// typeReader resolves node, relationship and data types, each with what it inherits.
type typeReader struct{ *compiler }

func (c *compiler) typeReader() typeReader { return typeReader{c} }

func (c typeReader) nodeFamily() family {
	return family{"node_types", "node type", []string{"interfaces"}, []string{"runtime_properties"}, c.nodeTypes}
}

func (c typeReader) relationshipFamily() family {
	return family{
		"relationships",
		"relationship type",
		[]string{"source_interfaces", "target_interfaces"},
		nil,
		c.relationshipTypes,
	}
}

// readTypes checks the blueprint's own types, used or not. The library's are
// resolved only when they are needed.
func (c typeReader) readTypes() {
	for _, d := range c.section("data_types").all {
		if d.in.origin == own {
			c.dataType(d, d.Pos)
		}
	}
	for _, d := range c.section("node_types").all {
		if d.in.origin == own {
			c.entityType(c.nodeFamily(), d, d.Pos)
		}
	}
	for _, d := range c.section("relationships").all {
		if d.in.origin != own {
			continue
		}
		if t := c.entityType(c.relationshipFamily(), d, d.Pos); t != nil {
			for _, declared := range t.operations {
				for _, op := range declared {
					c.router().route(op.implementation)
				}
			}
		}
	}
}

// entityType resolves a type that is needed at pos.
func (c typeReader) entityType(f family, d *definition, pos diag.Pos) *entityType {
	if known, resolved := f.resolved[d.Key]; resolved {
		return known
	}
	if !c.enter(d.Key, pos) {
		return nil
	}
	body := c.Fields(d.Entry, slices.Concat([]string{"derived_from", "properties"}, f.interfaces, f.otherKeys)...)
	parent := &entityType{properties: schema{}}
	if field := body.Find("derived_from"); !field.Value.IsNull() {
		parent = nil
		if above := c.lookup(d.in, field, f.section, f.kind); above != nil {
			parent = c.entityType(f, above, shape.At(field))
		}
	}
	c.leave()
	if parent != nil && len(parent.hierarchy) >= maxDerivation {
		c.Errorf(d.Pos, "%q has more than the limit of %d ancestors", d.Key, maxDerivation)
		parent = nil
	}
	// A data type may share its name with a type that derives from this one.
	outer := c.deriving
	c.deriving = nil
	defer func() { c.deriving = outer }()
	c.schema(d.in, body.Find("runtime_properties"))
	t := &entityType{properties: c.schema(d.in, body.Find("properties")), operations: map[string]operations{}}
	for _, key := range f.interfaces {
		t.operations[key] = c.operationReader().interfaces(d.in, body.Find(key), c.operationReader().declaredInputs)
	}
	if parent == nil {
		f.resolved[d.Key] = nil
		return nil
	}
	t.hierarchy = append(slices.Clip(parent.hierarchy), d.Key)
	t.properties = c.inherit(parent.properties, t.properties, d.Pos)
	for key, inherited := range parent.operations {
		if !c.budget.Spend(len(inherited), d.Pos) {
			break
		}
		merged := maps.Clone(inherited)
		maps.Copy(merged, t.operations[key])
		t.operations[key] = merged
	}
	f.resolved[d.Key] = t
	return t
}
