package tosca

import (
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// field is the definition of a property, an attribute or a parameter.
type field struct {
	name, description string
	schema            *schema
	required, hidden  bool
	// fallback is the default, and fixed a value that cannot be changed.
	fallback, fixed term
	// mapping is the attribute that an operation's output goes to.
	mapping term
	pos     diag.Pos
}

type fields = table[field]

// given returns the value that a field has unless one is assigned.
func (f *field) given() term {
	if f.fixed.stated() {
		return f.fixed
	}
	return f.fallback
}

// schema is what a value must be. With no type it may be anything.
type schema struct {
	of            *entityType
	clauses       []clause
	keys, entries *schema
}

// use is what a field is for, which decides its grammar.
type use int

const (
	asProperty use = iota
	asAttribute
	// asParameter needs no type. In place of asOperand there may also be just a value.
	asParameter
	asOperand
)

func quoted(name string) string { return strconv.Quote(name) }

func definitionKeys() []string {
	return []string{
		"type", "required", "default", "value", "status", "validation", "key_schema", "entry_schema", "mapping",
		"constraints", "external-schema", "description", "metadata",
	}
}

// readFields returns inherited with what e adds and refines.
func (r definitionReader) readFields(e yaml.Entry, inherited fields, as use) fields {
	entries := r.named(e)
	if len(entries) == 0 {
		return inherited
	}
	all := inherited.clone()
	for _, entry := range entries {
		all.set(entry.Key, r.readField(entry, all.get(entry.Key), as))
	}
	return all
}

func (r definitionReader) readField(e yaml.Entry, inherited *field, as use) *field {
	f := &field{name: e.Key, required: as != asAttribute, schema: &schema{}}
	if inherited != nil {
		*f = *inherited
	}
	f.pos = e.Pos
	r.defaults = append(r.defaults, f)
	n := e.Value
	// A refinement may be just the new value.
	isDefinition := hasOnly(n, definitionKeys()...) && (isText(n.Get("type")) || n.Get("type") == nil)
	if !isDefinition && !n.IsNull() && (as == asOperand || inherited != nil && !refines(n, inherited)) {
		r.checkNotFixed(f, e.Pos)
		f.fallback = r.term(n)
		return f
	}
	allowed := []string{"type", "default", "status", "validation", "key_schema", "entry_schema"}
	if as != asAttribute || r.version != two {
		allowed = append(allowed, "required", "value")
	}
	if as >= asParameter {
		allowed = append(allowed, "mapping")
	}
	r.keys(e, allowed, "constraints", "external-schema")
	if inherited == nil && as < asParameter {
		r.Require(e, "type")
	}
	if external := n.Find("external-schema"); external.Value != nil {
		r.Warnf(external.Pos, "values are not checked against an external schema")
	}
	f.schema = r.refineSchema(e, f.schema)
	if required, stated := r.Bool(n.Find("required")); stated && as != asAttribute {
		if inherited != nil && inherited.required && !required && r.version == two {
			r.Errorf(n.Find("required").Pos, "%q is required where it is inherited from, and must stay so", e.Key)
		}
		f.required = required
	}
	r.readValues(f, n)
	return f
}

// refines tells a definition with a mistake in it from a value of the inherited type.
func refines(n *yaml.Node, inherited *field) bool {
	if _, _, isCall := callIn(term{n, &file{version: two}}); isCall || !isMapping(n) {
		return false
	}
	return !inherited.schema.takesMapping() && either(n, definitionKeys()...).Value != nil
}

func (s *schema) takesMapping() bool {
	return s.of == nil || s.of.primitive == "" || s.of.primitive == "map"
}

func (r definitionReader) readValues(f *field, n *yaml.Node) {
	if text := textOf(n.Get("description")); text != "" {
		f.description = text
	}
	if hidden := n.Get("metadata").Get("hidden"); hidden != nil {
		f.hidden = isHidden(hidden)
	}
	for key, target := range map[string]*term{"default": &f.fallback, "value": &f.fixed, "mapping": &f.mapping} {
		if stated := n.Find(key); stated.Value != nil {
			if f.hidden {
				r.Withhold(stated.Places()...)
			}
			if key == "value" {
				r.checkNotFixed(f, stated.Pos)
			}
			*target = r.term(stated.Value)
		}
	}
}

func (r definitionReader) checkNotFixed(f *field, pos diag.Pos) {
	if f.fixed.stated() && r.version == two {
		r.Errorf(pos, "%q has a fixed value, given at %s, which cannot be changed", f.name, f.fixed.Pos)
	}
	f.fixed = term{}
}

// readSchema reads a key_schema or an entry_schema, which may be just the name of a type.
func (r definitionReader) readSchema(e yaml.Entry, inherited *schema) *schema {
	if e.Value.IsNull() {
		return inherited
	}
	e = longForm(e, "type")
	r.keys(e, []string{"type", "validation", "key_schema", "entry_schema"}, "constraints", "required", "default")
	if inherited == nil {
		r.Require(e, "type")
		inherited = &schema{}
	}
	return r.refineSchema(e, inherited)
}

func (r definitionReader) refineSchema(e yaml.Entry, inherited *schema) *schema {
	s, n := *inherited, e.Value
	if of := r.typeOf(dataKind, n.Find("type")); of != nil {
		switch at := shape.At(n.Find("type")); {
		case of.name == scalar:
			r.Errorf(at, "the type scalar is abstract").Hint = "derive a type from it that has units"
		case of.is(s.of):
		case r.version == two:
			r.Errorf(at, "%q is of type %s where it is inherited from, and %s does not derive from that", e.Key, s.of, of)
		default:
			s = schema{}
		}
		s.of = of
	}
	s.clauses = slices.Concat(s.clauses, r.readClauses(n))
	s.keys, s.entries = r.readSchema(n.Find("key_schema"), s.keys), r.readSchema(n.Find("entry_schema"), s.entries)
	if key := n.Find("key_schema"); s.keys != nil && key.Value != nil && r.version == two &&
		!s.keys.of.is(primitives()["string"]) {
		r.Errorf(key.Pos, "the keys of a map must be of type string, or of one that derives from it")
	}
	return &s
}
