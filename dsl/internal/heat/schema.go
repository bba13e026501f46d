package heat

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// schema declares a property. It is plain data, so that a plan can carry the
// part that a late value must still be checked against.
type schema map[string]any

// schemaOf also takes the short form, which is the type alone.
func schemaOf(v any) schema {
	if full, ok := v.(map[string]any); ok {
		return full
	}
	return schema{"type": v}
}

// innerConfig returns which property of a software config stands for its id in an item or a field, or nil.
func (s schema) innerConfig() any {
	fields, _ := s["fields"].(map[string]any)
	for _, inner := range append(slices.Collect(maps.Values(fields)), s["items"]) {
		if inner, declared := inner.(map[string]any); declared {
			if property := cmp.Or(inner["config"], schema(inner).innerConfig()); property != nil {
				return property
			}
		}
	}
	return nil
}

// problem is what is wrong with the part of a value at path.
type problem struct {
	path       []string
	text, hint string
	// upstream is as in diag.Diagnostic.
	upstream string
}

func (p problem) Error() string { return fmt.Sprintf("%q %s", strings.Join(p.path, "."), p.text) }

// fitter converts a value to its schema as Heat does, and adds defaults.
type fitter struct {
	// pos goes into the calls that finish the job at run time.
	pos       diag.Pos
	expansion *expansion
	problems  []problem
	// inSecret tells that what is being fitted must not be quoted.
	inSecret bool
	names    []cloudCheck
}

func (f *fitter) reject(path []string, hint, format string, args ...any) any {
	f.problems = append(f.problems, problem{slices.Clone(path), fmt.Sprintf(format, args...), hint, ""})
	return unknown
}

// upstream gives the last problem Heat's words.
func (f *fitter) upstream(format string, args ...any) {
	f.problems[len(f.problems)-1].upstream = fmt.Sprintf(format, args...)
}

func (f *fitter) fit(s schema, v any, path []string) any {
	if _, isSecret := value.AsSecret(v); isSecret {
		return f.fitSecret(s, v, path)
	}
	call, isLate := v.(*value.Call)
	switch {
	case v == unknown, s["type"] == "any":
		return v
	case isLate && s["config"] != nil:
		return configOf(call, s["config"])
	case s["config"] == "definition" && f.expansion != nil && expr.Is[map[string]any](v):
		return v // a group of deployments has looked its config up already
	case s["config"] != nil && f.expansion.config(v) != nil:
		return f.expansion.config(v)[value.Text(s["config"])]
	case isLate && call.Name == "get_resource" && s["type"] == "string":
		return v
	case isLate:
		if property := s.innerConfig(); property != nil {
			v = configOf(call, property)
		}
		return &value.Call{Name: "as_property", Args: []any{strings.Join(path, "."), map[string]any(s), v}, Pos: f.pos}
	case v == nil && s["unconverted"] == true:
		return nil
	case v == nil && s["default"] == nil && s["fields"] == nil:
		return emptyValues[value.Text(s["type"])]
	case v == nil && s["default"] == nil:
		v = map[string]any{}
	case v == nil:
		v = value.Clone(s["default"])
	}
	converted, err := convert(value.Text(s["type"]), v)
	if err != nil {
		f.reject(path, "", "%v", err)
		if text, isText := v.(string); isText && s["type"] == "integer" && !f.inSecret {
			f.upstream("Value '%.80s' is not an integer", text)
		}
		return unknown
	} else if s["unconverted"] == true {
		return v
	}
	v = converted
	if items, isList := v.([]any); isList && s["items"] != nil {
		fitted := make([]any, len(items))
		for i, item := range items {
			fitted[i] = f.fit(schemaOf(s["items"]), item, append(path, strconv.Itoa(i)))
		}
		v = fitted
	}
	if fields, declared := s["fields"].(map[string]any); declared {
		v = f.fields(fields, v.(map[string]any), path)
	}
	if err := violation(s, value.Text(s["type"]), value.Reveal(v)); err != nil && !hasCall(v) {
		return f.reject(path, "", "%v", err)
	}
	f.noteName(s, v)
	return v
}

func (f *fitter) fields(declared, given map[string]any, path []string) map[string]any {
	fitted, used := make(map[string]any, len(given)), map[string]bool{}
	for key, field := range declared {
		s, written := schemaOf(field), key
		v, found := given[key]
		if old, renamed := s["was"].(string); renamed {
			if before, hasOld := given[old]; hasOld && value.Truthy(v) && value.Truthy(before) {
				f.reject(append(path, old), "", "is the old name of %q, so only one of them may be given", key)
			} else if hasOld && !value.Truthy(v) {
				v, found, written = before, true, old
			}
			used[old] = true
		}
		used[key] = true
		if found || s["default"] != nil {
			fitted[key] = f.fit(s, v, append(path, written))
			if s["secret"] == true && value.Truthy(fitted[key]) {
				fitted[key] = hide(fitted[key], nil)
			}
		} else if s["required"] == true {
			fitted[key] = f.reject(append(path, key), "", "needs a value")
			f.upstream("Property %s not assigned", key)
		}
	}
	for key := range given {
		if !used[key] {
			f.reject(append(path, key), diag.Suggest(key, maps.Keys(declared)), "does not exist")
			f.upstream("Unknown Property %s", key)
		}
	}
	return fitted
}

var emptyValues = map[string]any{
	"string": "", "integer": int64(0), "number": int64(0), "boolean": false, "list": []any{}, "map": map[string]any{},
}

// convert makes v, which is no null, a value of a property's type.
func convert(typeName string, v any) (any, error) {
	switch kind := expr.Kind(v); {
	case typeName == "string" && (kind == "a string" || kind == "an integer" || kind == "a boolean"):
		return value.Text(v), nil
	case typeName == "number", typeName == "integer":
		number, ok := toNumber(v)
		fraction, isFloat := number.(float64)
		switch {
		case expr.Is[value.BigInt](number) && typeName == "integer":
			return nil, errors.New("must be an integer of at most 64 bits")
		case ok && (typeName == "number" || !isFloat):
			return number, nil
		case ok && kind == "a float" && math.Abs(fraction) < math.MaxInt64:
			return int64(fraction), nil
		case typeName == "integer":
			return nil, errors.New("must be an integer")
		}
		return nil, errors.New("must be a number")
	case typeName == "boolean":
		if text := strings.ToLower(value.Text(v)); text == "true" || text == "false" {
			return text == "true", nil
		}
		return nil, errors.New("must be true or false")
	case typeName == "list" && kind == "a list", typeName == "map" && kind == "a mapping":
		return v, nil
	default:
		return nil, fmt.Errorf("must be %s, not %s", expr.Kind(emptyValues[typeName]), kind)
	}
}

// toNumber returns an int64, a value.BigInt or a float64.
func toNumber(v any) (any, bool) {
	switch v := v.(type) {
	case int64, value.BigInt, float64:
		return v, true
	case bool:
		return map[bool]int64{true: 1}[v], true
	case string:
		if whole, ok := value.ParseInteger(strings.TrimSpace(v)); ok {
			return whole, true
		}
		number, err := strconv.ParseFloat(strings.TrimSpace(v), 64)
		return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	}
	return nil, false
}

func toFloat(v any) (float64, bool) {
	number, ok := toNumber(v)
	if whole, isWhole := number.(int64); isWhole {
		return float64(whole), ok
	}
	if big, isBig := number.(value.BigInt); isBig {
		return big.Float(), ok
	}
	fraction, _ := number.(float64)
	return fraction, ok
}

// asProperty is fit at run time, for [name, schema, value].
func asProperty(args []any) (any, error) {
	var f fitter
	v := f.fit(schemaOf(args[1]), args[2], []string{value.Text(args[0])})
	if len(f.problems) > 0 {
		return nil, fmt.Errorf("the property %w", f.problems[0])
	}
	return v, nil
}
