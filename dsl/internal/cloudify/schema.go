package cloudify

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// schema is the properties of a type. A nil schema belongs to a type whose
// definition is broken, and accepts anything.
type schema map[string]property

type property struct {
	typeName string
	optional bool
	// fallback is the default, and written the same before a data type's own
	// defaults were added to it.
	fallback, written any
	hasDefault        bool
}

// objectTypes gives the version that brought each type that names something on
// a manager.
var objectTypes = map[string]version{
	"blueprint_id": dsl14, "deployment_id": dsl14, "capability_value": dsl14, "scaling_group": dsl14, "node_id": dsl14,
	"node_type": dsl14, "node_instance": dsl14, "secret_key": dsl14, "operation_name": dsl15,
}

// typeName returns the primitive or data type that a field names, or "".
func (c typeReader) typeName(in *document, field yaml.Entry) string {
	name := c.Text(field)
	if name == "" || param.IsPrimitive(name) {
		c.since(objectTypes[name], in, yaml.Entry{Key: "the type " + name, Pos: shape.At(field), Value: field.Value})
		return name
	}
	dataTypes := c.section("data_types")
	found := dataTypes.byName[in.qualify(name)]
	if found == nil {
		c.unknown(shape.At(field), "primitive or data type", in.qualify(name),
			slices.Values(slices.AppendSeq(slices.Collect(param.Primitives()), dataTypes.names())))
		return ""
	}
	if c.dataType(found, shape.At(field)) == nil {
		return ""
	}
	return found.Key
}

// dataType resolves a data type that is needed at pos.
func (c typeReader) dataType(d *definition, pos diag.Pos) schema {
	if known, resolved := c.dataTypes[d.Key]; resolved {
		return known
	}
	if !c.enter(d.Key, pos) {
		return nil
	}
	defer c.leave()
	if param.IsPrimitive(d.Key) {
		c.Errorf(d.Pos, "%q is a primitive type, and cannot be defined again", d.Key)
	}
	body := c.Fields(d.Entry, "derived_from", "description", "version", "properties")
	c.Text(body.Find("description"))
	c.Text(body.Find("version"))
	inherited := schema{}
	if field := body.Find("derived_from"); !field.Value.IsNull() {
		inherited = nil
		if parent := c.lookup(d.in, field, "data_types", "data type"); parent != nil {
			inherited = c.dataType(parent, shape.At(field))
		}
	}
	c.dataTypes[d.Key] = c.inherit(inherited, c.schema(d.in, body.Find("properties")), d.Pos)
	return c.dataTypes[d.Key]
}

// maxDerivation bounds a chain of types that derive from or contain each other.
const maxDerivation = 200

// enter starts resolving a type, unless that would close a loop.
func (c typeReader) enter(name string, pos diag.Pos) bool {
	switch {
	case slices.Contains(c.deriving, name):
		c.Errorf(pos, "types refer to each other in a loop: %s", shape.Loop(c.deriving, name))
	case len(c.deriving) >= maxDerivation:
		c.Errorf(pos, "types refer to each other past the limit of %d levels", maxDerivation)
	default:
		c.deriving = append(c.deriving, name)
		return true
	}
	return false
}

func (c typeReader) leave() { c.deriving = c.deriving[:len(c.deriving)-1] }

func (c typeReader) schema(in *document, field yaml.Entry) schema {
	declared := schema{}
	for _, entry := range c.Entries(field) {
		body := c.Fields(entry, "type", "default", "description", "required")
		c.Text(body.Find("description"))
		required, stated := c.Bool(c.since(dsl12, in, body.Find("required")))
		p := property{typeName: c.typeName(in, body.Find("type")), optional: stated && !required}
		fallback := body.Find("default")
		p.written, p.hasDefault = c.value(in, fallback.Value), fallback.Value != nil
		if c.dataTypes[p.typeName] != nil && p.written == nil {
			p.written, p.hasDefault = map[string]any{}, true
		}
		if p.written != nil {
			f := c.fitter(c.Report, "the default of "+quoted(entry.Key), fallback)
			f.partial = true
			p.fallback = f.fit(p.written, nil, p.typeName, nil)
			c.linter().warnOfLostText(fallback.Value, p.typeName)
		}
		declared[entry.Key] = p
	}
	return declared
}

// inherit lays own over inherited. A property is replaced whole, but where both
// name the same data type their defaults merge.
func (c typeReader) inherit(inherited, own schema, pos diag.Pos) schema {
	if inherited == nil || !c.budget.Spend(len(inherited), pos) {
		return nil
	}
	merged := maps.Clone(inherited)
	for name, p := range own {
		if above := inherited[name]; c.dataTypes[p.typeName] != nil && above.typeName == p.typeName {
			f := c.fitter(&diag.Report{}, "", yaml.Entry{Pos: pos}) // each was checked on its own
			f.partial = true
			p.fallback = f.fit(p.written, above.fallback, p.typeName, nil)
		}
		merged[name] = p
	}
	return merged
}

func quoted(name string) string { return `"` + name + `"` }

// fitter checks a value against its type, and completes it with defaults.
type fitter struct {
	dataTypes map[string]schema
	budget    *shape.Budget
	report    *diag.Report
	// owner words what the value belongs to, and at is the value as written.
	owner string
	at    yaml.Entry
	// partial values may lack mandatory fields.
	partial bool
}

func (c typeReader) fitter(report *diag.Report, owner string, at yaml.Entry) *fitter {
	return &fitter{dataTypes: c.dataTypes, budget: &c.budget, report: report, owner: owner, at: at}
}

// position returns the place of the deepest part of path that is written out.
func (f *fitter) position(path []string) diag.Pos {
	at := f.at
	for _, key := range path {
		if inner := at.Value.Find(key); inner.Value != nil {
			at = inner
		}
	}
	return at.Pos
}

// fit takes the fields that v lacks from beneath, and then from the type.
func (f *fitter) fit(v, beneath any, typeName string, path []string) any {
	fields, isDataType := f.dataTypes[typeName]
	mapping, isMapping := v.(map[string]any)
	switch {
	case isDataType && isMapping:
		defaults, _ := beneath.(map[string]any)
		return f.fields(mapping, defaults, fields, path)
	case expr.IsCall(v), !isDataType && param.Fits(typeName, v):
	case len(path) == 0:
		f.report.Errorf(f.at.Pos, "%s must be of type %s, but is %s", f.owner, typeName, expr.Kind(v))
	default:
		f.report.Errorf(f.position(path), "the property %q of %s must be of type %s, but is %s",
			strings.Join(path, "."), f.owner, typeName, expr.Kind(v))
	}
	return v
}

func (f *fitter) fields(given, beneath map[string]any, fields schema, path []string) map[string]any {
	if fields == nil || !f.budget.Spend(len(fields), f.at.Pos) {
		return given
	}
	under := func(key string) []string { return append(path[:len(path):len(path)], key) }
	fitted := make(map[string]any, len(fields))
	for key, v := range given {
		if _, declared := fields[key]; !declared && !f.report.Full() {
			fitted[key] = v // so that the calls in it are checked too
			f.report.Errorf(f.position(under(key)), "%s has no property %q", f.owner, strings.Join(under(key), ".")).
				Hint = diag.Suggest(
				key,
				maps.Keys(fields),
			)
		}
	}
	var missing []string
	for key, p := range fields {
		fallback, present := beneath[key]
		if !present {
			fallback, present = p.fallback, p.hasDefault
		}
		v, isGiven := given[key]
		switch {
		case isGiven:
			fitted[key] = f.fit(v, fallback, p.typeName, under(key))
		case present && p.typeName == "":
			fitted[key] = fallback
		case present:
			fitted[key] = f.fit(fallback, fallback, p.typeName, under(key))
		case !p.optional && !f.partial:
			missing = append(missing, key)
		}
	}
	if !value.Truthy(fitted["use_external_resource"]) {
		for _, key := range missing {
			fitted[key] = unknown
			f.report.Errorf(f.position(path), "%s needs a value for the property %q", f.owner, strings.Join(under(key), "."))
		}
	}
	return fitted
}

// properties returns the values that a field of owner gives for a schema.
func (c typeReader) properties(in *document, owner yaml.Entry, key, what string, declared schema) value.Map {
	field := owner.Value.Find(key)
	if field.Value == nil {
		field.Pos = owner.Pos
	}
	for _, entry := range field.Value.Pairs() {
		c.linter().warnOfLostText(entry.Value, declared[entry.Key].typeName)
	}
	f := c.fitter(c.Report, what, field)
	return f.fields(c.mapping(in, c.Entries(field)), nil, declared, nil)
}
