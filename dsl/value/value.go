// Package value holds users' data: properties, inputs and outputs.
//
// A value is nil, a bool, an int64, a BigInt, a float64, a string, a []any or a
// map[string]any of values. In a plan it may also be a *Call, which stands for
// a value that is known only at run time. Values are shared freely and must be
// cloned before they are changed.
//
// Its Go names are promised to users only where the names that the manual shows need them.
package value

import (
	"math"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// Call is an intrinsic function that has not been evaluated yet.
type Call struct {
	Name string
	Args any
	Pos  diag.Pos
}

// Clone returns a deep copy of v.
func Clone(v any) any {
	return Transform(v, func(leaf any) any { return leaf })
}

// CloneMap returns a deep copy of m that is never nil.
func CloneMap(m map[string]any) map[string]any {
	out := make(map[string]any, len(m))
	for key, item := range m {
		out[key] = Clone(item)
	}
	return out
}

// Transform returns a deep copy of v in which each scalar and each call is
// replaced by what replace gives for it.
func Transform(v any, replace func(leaf any) any) any {
	switch v := v.(type) {
	case Map:
		return Transform(map[string]any(v), replace)
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[key] = Transform(item, replace)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = Transform(item, replace)
		}
		return out
	default:
		return replace(v)
	}
}

// Written returns v with each call spelled as a blueprint spells it: a mapping
// from the function's name to its arguments. It reveals secrets: Mask v first to show it.
func Written(v any) any {
	return Transform(v, func(leaf any) any {
		if secret, ok := AsSecret(leaf); ok {
			return Written(secret.V)
		}
		if call, ok := leaf.(*Call); ok {
			return map[string]any{call.Name: Written(call.Args)}
		}
		return leaf
	})
}

// Portable is Written for readers of plain JSON, which has no infinity. They get YAML's word for it.
func Portable(v any) any {
	return Transform(Written(v), func(leaf any) any {
		if number, ok := leaf.(float64); ok && (math.IsInf(number, 0) || math.IsNaN(number)) {
			return strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(FormatFloat(number))
		}
		return leaf
	})
}

// Walk visits each call in v, and then the calls in its arguments.
func Walk(v any, visit func(*Call)) {
	switch v := v.(type) {
	case Map:
		Walk(map[string]any(v), visit)
	case map[string]any:
		for _, item := range v {
			Walk(item, visit)
		}
	case []any:
		for _, item := range v {
			Walk(item, visit)
		}
	case *Call:
		visit(v)
		Walk(v.Args, visit)
	}
}
