package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// IsCall tells whether v itself is a call.
func IsCall(v any) bool {
	_, ok := v.(*value.Call)
	return ok
}

// HasCall tells whether v is or contains a call, other than the taint of a secret.
func HasCall(v any) bool {
	if secret, isSecret := value.AsSecret(v); isSecret {
		return HasCall(secret.V)
	}
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, HasCall)
	case map[string]any:
		for _, item := range v {
			if HasCall(item) {
				return true
			}
		}
	}
	return IsCall(v)
}

// Kind names the kind of v for a message, with its article.
func Kind(v any) string {
	if secret, isSecret := value.AsSecret(v); isSecret {
		return Kind(secret.V)
	}
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case int64, value.BigInt:
		return "an integer"
	case float64:
		return "a float"
	case string:
		return "a string"
	case []any:
		return "a list"
	case *value.Call:
		return "a function"
	}
	return "a mapping"
}

// Is accepts a T, or a call that may yield one.
func Is[T any](v any) bool {
	_, ok := v.(T)
	return ok || IsCall(v)
}

// IsStep accepts a key or an index.
func IsStep(v any) bool { return Is[string](v) || Is[int64](v) }

// IsAnything accepts any value.
func IsAnything(any) bool { return true }

// ListOf accepts a list of at least the given length whose items all suit item.
func ListOf(atLeast int, item func(any) bool) func(any) bool {
	return func(args any) bool {
		list, ok := args.([]any)
		return ok && len(list) >= atLeast && !slices.ContainsFunc(list, func(v any) bool { return !item(v) })
	}
}

// Tuple accepts a list whose items suit those checks in turn, of which the
// first few are required.
func Tuple(required int, items ...func(any) bool) func(any) bool {
	return func(args any) bool {
		list, ok := args.([]any)
		ok = ok && len(list) >= required && len(list) <= len(items)
		for i := 0; ok && i < len(list); i++ {
			ok = items[i](list[i])
		}
		return ok
	}
}

// Either accepts what a or b does.
func Either(a, b func(any) bool) func(any) bool { return func(v any) bool { return a(v) || b(v) } }

// IsPath tells whether args is a list of at least that many keys and indexes.
func IsPath(args any, atLeast int) bool { return ListOf(atLeast, IsStep)(args) }

// AsList returns args if it is a list, and else a list of args alone.
func AsList(args any) []any {
	if list, ok := args.([]any); ok {
		return list
	}
	return []any{args}
}

// Dotted spells a path for a message.
func Dotted(path []any) string {
	parts := make([]string, len(path))
	for i, step := range path {
		parts[i] = value.Text(step)
	}
	return strings.Join(parts, ".")
}

// MissingError says that a path leads nowhere.
type MissingError struct {
	Problem string
	// Hint names the nearest key.
	Hint func() string
}

func (e *MissingError) Error() string { return e.Problem }

// Step returns the part of v under the last key or index of path. The rest of
// path only names v. A negative index counts from the end.
func Step(v any, path []any) (any, *MissingError) {
	if secret, isSecret := value.AsSecret(v); isSecret {
		part, missing := Step(secret.V, path)
		if missing != nil {
			missing.Hint = func() string { return "" }
		}
		return value.Hide(part, v), missing
	}
	step := path[len(path)-1]
	missing := &MissingError{Hint: func() string { return "" }}
	switch v := v.(type) {
	case map[string]any:
		if item, ok := v[value.Text(step)]; ok {
			return item, nil
		}
		missing.Problem = fmt.Sprintf("has no %q", value.Text(step))
		missing.Hint = func() string { return diag.Suggest(value.Text(step), maps.Keys(v)) }
	case []any:
		index, ok := step.(int64)
		if size := int64(len(v)); ok && index >= -size && index < size {
			return v[(index+size)%size], nil
		}
		missing.Problem = fmt.Sprintf("is a list of %d, with no item %s", len(v), value.Legible(step))
	default:
		missing.Problem = fmt.Sprintf("is %s, with no %q in it", Kind(v), value.Text(step))
	}
	missing.Problem = fmt.Sprintf("%q %s", Dotted(path[:len(path)-1]), missing.Problem)
	return nil, missing
}

// Descend follows path from its item at index from, where v is what the items
// before that name. It returns a fresh value, and evaluates only the calls on
// the way and under the end.
func (e *Env) Descend(v any, path []any, from int) (any, error) {
	for i := from; i < len(path); i++ {
		if IsCall(v) {
			var err error
			if v, err = e.Evaluate(v); err != nil {
				return nil, err
			}
		}
		var missing *MissingError
		v, missing = Step(v, path[:i+1])
		if missing != nil {
			return nil, missing
		}
	}
	return e.Evaluate(v)
}
