package value

import (
	"maps"
	"slices"
)

// Equal tells whether two values say the same, wherever their calls are written
// and whether or not they are secret.
func Equal(a, b any) bool {
	if secret, ok := AsSecret(a); ok {
		a = secret.V
	}
	if secret, ok := AsSecret(b); ok {
		b = secret.V
	}
	if m, ok := b.(Map); ok {
		b = map[string]any(m)
	}
	switch a := a.(type) {
	case Map:
		return Equal(map[string]any(a), b)
	case map[string]any:
		other, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, other, Equal)
	case []any:
		other, ok := b.([]any)
		return ok && slices.EqualFunc(a, other, Equal)
	case *Call:
		other, ok := b.(*Call)
		return ok && a.Name == other.Name && Equal(a.Args, other.Args)
	case float64:
		other, ok := b.(float64)
		return ok && FormatFloat(a) == FormatFloat(other) // so that NaN equals itself
	}
	return a == b
}
