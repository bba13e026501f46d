package value

import (
	"maps"
	"slices"
)

// Alike compares values as Python does, to which 1, 1.0 and true are the same.
func Alike(a, b any) bool {
	switch a := a.(type) {
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, Alike)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, other, Alike)
	}
	return canonical(a) == canonical(b)
}

// Distinct returns the first of each set of Alike items, in order.
func Distinct(items []any) []any {
	distinct, seen := []any{}, map[string]bool{}
	for _, item := range items {
		if key := Key(item); !seen[key] {
			seen[key], distinct = true, append(distinct, item)
		}
	}
	return distinct
}

// Key returns a text that is the same for values that are Alike.
func Key(v any) string { return SpacedJSON(Transform(v, canonical)) }

func canonical(v any) any {
	switch v := v.(type) {
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	case float64:
		if whole := int64(v); float64(whole) == v {
			return whole
		}
	}
	return v
}
