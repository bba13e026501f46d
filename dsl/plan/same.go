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
	if len(a.Nodes) != len(b.Nodes) {
		return false
	}
	first, err := json.Marshal(a)
	second, _ := json.Marshal(b)
	return err == nil && bytes.Equal(first, second)
}
