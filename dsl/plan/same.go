package plan

import (
	"bytes"
	"encoding/json"
)

// Same tells whether two plans would be stored alike, positions included.
func Same(a, b *Plan) bool {
	if a == b {
		return true
	}
	// Most updates change an input, which is far cheaper to see.
	return len(a.Nodes) == len(b.Nodes) && storedAlike(a.Inputs, b.Inputs) && storedAlike(a, b)
}

func storedAlike[T any](a, b T) bool {
	first, err := json.Marshal(a)
	second, _ := json.Marshal(b)
	return err == nil && bytes.Equal(first, second)
}
