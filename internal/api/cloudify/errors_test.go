package cloudify

import (
	"testing"

	"github.com/cfy-go/cfy-go/internal/fault"
)

func TestEachKindOfFaultHasACode(t *testing.T) {
	for kind := range fault.Kinds {
		if codes[kind] == "" {
			t.Errorf("kind %d has none", kind)
		}
	}
}
