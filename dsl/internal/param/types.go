// Package param checks inputs and parameters against their declared types and
// constraints. Its errors never quote the value, which may be a secret.
package param

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func isInteger(v any) bool { return is[int64](v) || is[value.BigInt](v) }

func isNumber(v any) bool { return isInteger(v) || is[float64](v) }

// primitives gives the test of each type. Those without one are text to a
// user, but Cloudify lets any value pass as text.
var primitives = map[string]func(any) bool{
	"integer": isInteger, "float": isNumber, "boolean": is[bool], "list": is[[]any], "dict": is[map[string]any],
	"regex": isPattern, "string": nil, "textarea": nil,
	"blueprint_id": nil, "deployment_id": nil, "capability_value": nil, "scaling_group": nil, "node_id": nil,
	"node_type": nil, "node_instance": nil, "secret_key": nil, "operation_name": nil,
}

// Primitives yields the names of the primitive types.
func Primitives() iter.Seq[string] { return maps.Keys(primitives) }

// IsPrimitive tells whether name is that of a primitive type.
func IsPrimitive(name string) bool {
	_, ok := primitives[name]
	return ok
}

// Fits tells whether v may be of the named type. A call fits any type, and any
// value fits a type that is not primitive.
func Fits(typeName string, v any) bool {
	test := primitives[typeName]
	return test == nil || expr.IsCall(v) || test(v)
}

// Check reports how v breaks the declaration p. The subject of each message is
// what, such as `the input "port"`.
func Check(what string, p plan.Parameter, v any, pos diag.Pos, report *diag.Report) {
	if !Fits(p.Type, v) {
		report.Errorf(pos, "%s must be of type %s, but is %s", what, p.Type, expr.Kind(v))
		return
	}
	if items, ok := v.([]any); ok && p.Type == "list" && p.ItemType != "" {
		for i, item := range items {
			Check(fmt.Sprintf("item %d of %s", i, what), plan.Parameter{Type: p.ItemType, Constraints: p.Constraints}, item, pos,
				report)
		}
		return
	}
	for _, constraint := range p.Constraints {
		if problem := violation(constraint, v); problem != "" {
			d := report.Errorf(pos, "%s %s", what, problem)
			d.Code = diag.BrokenConstraint
			d.Hint, _ = constraint[MessageKey].(string)
		}
	}
}

// OfArgument words a problem with a value that is in no file, so that it does not
// read as a mistake in the declaration.
func OfArgument(d diag.Diagnostic, declared diag.Pos) diag.Diagnostic {
	d.Pos, d.Hint = diag.Pos{}, strings.TrimPrefix(d.Hint+"\n  it is declared at "+declared.String(), "\n  ")
	return d
}

// FromText reads the text of a K=V argument as p's type. With no declared
// type, a default that is not a string says which type is meant.
func FromText(p plan.Parameter, text string) (any, error) {
	if p.Type == "" {
		return likeDefault(p.Default.V, text), nil
	}
	if p.Type == "regex" || (IsPrimitive(p.Type) && primitives[p.Type] == nil) {
		return text, nil
	}
	if v, ok := parse(p.Type, strings.TrimSpace(text)); ok {
		return v, nil
	}
	return nil, errors.New("the text is not of type " + p.Type)
}

func likeDefault(fallback any, text string) any {
	for _, typeName := range []string{"boolean", "integer", "float", "list", "dict"} {
		if primitives[typeName](fallback) {
			if v, ok := parse(typeName, text); ok {
				return v
			}
		}
	}
	return text
}

func parse(typeName, text string) (any, bool) {
	switch typeName {
	case "integer":
		return value.ParseInteger(text)
	case "float":
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	case "boolean":
		truth, ok := yaml.Plain(strings.ToLower(text)).(bool)
		return truth, ok
	}
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		v, err = yaml.Decode("", []byte(text))
	}
	if typeName == "list" {
		return v, err == nil && is[[]any](v)
	}
	return v, err == nil && is[map[string]any](v)
}
