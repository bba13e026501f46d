package tosca

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// literal makes a term of a value, so that it can be checked as one that was written.
func literal(v any, pos diag.Pos) term {
	n := &yaml.Node{Pos: pos}
	switch v := v.(type) {
	case []any:
		n.Kind = yaml.List
		for _, item := range v {
			n.Items = append(n.Items, literal(item, pos).Node)
		}
	case map[string]any:
		n.Kind = yaml.Mapping
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Entries = append(n.Entries, yaml.Entry{Key: key, Pos: pos, Value: literal(v[key], pos).Node})
		}
	case typed:
		n.Scalar, n.Text = v.text, v.text
	case *value.Call, nil:
		n.Scalar = v
	default:
		n.Scalar, n.Text = v, value.Text(v)
	}
	return term{Node: n}
}

// fit evaluates a term and holds it to a schema, which also gives it its defaults. What words it for a message.
// A value with a mistake in it is unknown.
func (e *evaluation) fit(t term, s *schema, what string) any {
	e.depth++
	defer func() { e.depth-- }()
	if !e.spend(e.budget.Spend(t.Scalar), t.Pos, e.report) {
		return unknown
	} else if _, _, isCall := callIn(t); isCall {
		typing := *e
		typing.expected = s.of
		v := typing.value(t)
		if v == nil || s.of == nil && len(s.clauses) == 0 {
			return v
		}
		return fitter{e, t.in.version != two}.fit(literal(v, t.Pos), s, what)
	}
	return fitter{e, t.in != nil && t.in.version != two}.fit(t, s, what)
}

// fitter is lenient where 1.x is, in practice, with the types of values.
type fitter struct {
	*evaluation
	lenient bool
}

func (f fitter) fit(t term, s *schema, what string) any {
	if secret, isSecret := value.AsSecret(t.Scalar); isSecret && !expr.HasCall(secret.V) {
		v := f.fit(literal(secret.V, t.Pos), s, what)
		if isUnknown(v) {
			return unknown
		} else if value.Equal(plain(v), plain(secret.V)) && secret.Shown != value.Redacted {
			return t.Scalar
		}
		return value.Hide(v, t.Scalar)
	} else if call, isCall := t.Scalar.(*value.Call); isCall && call != unknown {
		return f.yielding(call, s.of)
	} else if expr.IsCall(t.Scalar) {
		return t.Scalar
	}
	before, v := f.report.Failures(), any(nil)
	if s.of == nil {
		v = f.value(t)
	} else {
		v = f.ofType(t, s, what)
	}
	if f.report.Failures() == before && s.of != nil {
		f.validate(v, s.of.shape.clauses, what, t.Pos)
	}
	if f.report.Failures() == before {
		f.validate(v, s.clauses, what, t.Pos)
	}
	if f.report.Failures() > before {
		return unknown
	}
	return v
}

func (f fitter) part(t term, s *schema, what string) any {
	if s == nil {
		return f.value(t)
	} else if t.in == nil && f.spend(f.budget.Spend(t.Scalar), t.Pos, f.report) {
		return f.fit(t, s, what)
	}
	return f.evaluation.fit(t, s, what)
}

// item is part for an entry of a list, whose constraints the tools of the early versions do not test.
func (f fitter) item(t term, s *schema, what string) any {
	if s == nil || len(s.clauses) == 0 || t.in == nil || t.in.version >= simple {
		return f.part(t, s, what)
	}
	v := f.part(t, &schema{of: s.of, keys: s.keys, entries: s.entries}, what)
	for _, c := range s.clauses {
		if f.test(c, value.Reveal(v)) == false {
			service.Obstacle(f.report, t.Pos, "%s must %s", what, c.demand())
		}
	}
	return v
}

func (f fitter) mismatch(t term, of *entityType, what string) any {
	f.warnOfNearCall(t)
	d := f.report.Errorf(t.Pos, "%s must be of type %s, but is %s", what, of, shape.Kind(t.Node))
	if of.primitive == "string" && t.Kind == yaml.Scalar && !t.IsNull() && t.in != nil {
		d.Hint = "put it in quotes"
	}
	return unknown
}

func (f fitter) ofType(t term, s *schema, what string) any {
	if s.of.primitive == "list" && isList(t.Node) {
		items := make([]any, len(t.Items))
		for i, item := range t.Items {
			items[i] = f.item(t.part(item), first(s.entries, s.of.shape.entries), within(what, fmt.Sprint("item ", i)))
		}
		return items
	} else if s.of.primitive == "map" && isMapping(t.Node) {
		return f.mapping(t, first(s.keys, s.of.shape.keys), first(s.entries, s.of.shape.entries), what)
	} else if s.of.primitive == "" && isMapping(t.Node) {
		return f.record(t, s.of, what)
	} else if v, fits := f.simple(t, s.of, what); fits {
		return v
	}
	return f.mismatch(t, s.of, what)
}

func first[T any](a, b *T) *T {
	if a != nil {
		return a
	}
	return b
}

func (f fitter) mapping(t term, keys, entries *schema, what string) any {
	f.warnOfNearCall(t)
	mapping := make(map[string]any, len(t.Entries))
	for _, entry := range t.Entries {
		key := t.unescaped(entry.Key)
		if written := literal(key, entry.Pos); keys != nil {
			if entry.Written != nil {
				written.Node = entry.Written
			}
			f.fit(written, keys, within(what, "the key "+quoted(key)))
		}
		mapping[key] = f.part(t.part(entry.Value), entries, within(what, quoted(key)))
	}
	return mapping
}

// record fits a value of a type with properties. One that declares none takes any.
func (f fitter) record(t term, of *entityType, what string) any {
	if len(of.properties.names) == 0 {
		return f.value(t)
	}
	for _, entry := range t.Entries {
		if of.properties.get(entry.Key) == nil {
			f.report.Errorf(entry.Pos, "%s cannot have %q, as the type %s has no such property", what, entry.Key, of).
				Hint = hint(f.report, entry.Key, of.properties.names)
		}
	}
	record := map[string]any{}
	for name, property := range of.properties.all() {
		given, part := t.part(t.Get(name)), within(what, quoted(name))
		if given.IsNull() && !property.takesNull(given) {
			given = property.given()
		}
		if !given.IsNull() || property.takesNull(given) {
			v := f.fill(property, given, func(t term) any { return f.part(t, property.schema, part) })
			if v != nil || property.takesNull(given) {
				record[t.unescaped(name)] = property.conceal(v)
			} else if property.required {
				f.lacks(given, part)
			}
			f.checkFixed(property, given, v, part)
		} else if property.required && !given.stated() {
			f.report.Errorf(t.Pos, "%s needs a value for %q", what, name)
		}
	}
	return record
}

func (f fitter) checkFixed(property *field, given term, v any, what string) {
	if !property.fixed.stated() || given == property.fixed || isUnknown(v) {
		return
	}
	fixed := value.Reveal(f.part(property.fixed, property.schema, what))
	if !expr.HasCall(fixed) && !same(fixed, value.Reveal(v)) {
		f.report.Errorf(given.Pos, "%s has a fixed value, given at %s, which cannot be changed", what, property.fixed.Pos)
	}
}

func (f *field) takesNull(given term) bool {
	return given.stated() && f.schema.of != nil && f.schema.of.primitive == "nil"
}

// simple fits a value that has no parts. It reports one of the right kind that has the wrong form.
func (f fitter) simple(t term, of *entityType, what string) (v any, fits bool) {
	text, isText := t.AsString()
	_, isNumber := asFloat(t.Scalar)
	form := func(right bool, example string) (any, bool) {
		if !right {
			f.report.Errorf(t.Pos, "%s must be %s", what, example)
		}
		return typed{t.Text, of}, true
	}
	switch of.primitive {
	case "string":
		// A number is taken as it was written.
		if _, isBoolean := t.Scalar.(bool); f.lenient && isBoolean && t.in == nil {
			return strconv.FormatBool(t.Scalar == true), true
		} else if f.lenient && isNumber {
			if t.in != nil {
				f.report.Warnf(t.Pos, "%s is a number, and is taken as a string", what).Hint = "put it in quotes"
			}
			return t.Text, true
		}
		return t.unescaped(text), isText
	case "integer":
		_, fits = t.Scalar.(int64)
		return t.Scalar, fits
	case "float":
		return asFloat(t.Scalar)
	case "boolean":
		if _, fits = t.Scalar.(bool); fits && !f.lenient && t.in != nil {
			form(t.Text == strings.ToLower(t.Text), "true or false, in lower case")
		}
		return t.Scalar, fits
	case "nil":
		return nil, t.IsNull()
	case "bytes":
		_, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		form(err == nil, "text in base 64")
		return text, isText
	case "range":
		_, _, fits = bounds(t.Value())
		form(fits, "two integers, the lower first")
		return t.Value(), true
	case "version":
		return form(isVersion(t.Text), "a version such as 1.0 or 2.1.0.beta-3")
	case "timestamp":
		_, fits = parseTimestamp(text, f.lenient)
		return form(fits, "a timestamp such as 2001-12-14T21:59:43Z")
	case scalar:
		if of.scale == nil {
			return unknown, true // the type has been reported
		}
		f.checkScalar(t, of, what)
		return typed{text, of}, true
	}
	return nil, false
}

func (f fitter) checkScalar(t term, of *entityType, what string) {
	if _, err := of.scale.amount(textOf(t.Node)); err != nil {
		f.report.Errorf(t.Pos, "%s %v", what, err)
		return
	}
	if exact, _, _ := service.SplitScalar(t.Text); of.scale.number != nil {
		number, _ := quantity{Rat: exact, whole: exact.IsInt()}.value()
		f.fit(literal(number, t.Pos), &schema{of: of.scale.number}, "the number in "+what)
	}
}
