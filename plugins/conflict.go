package plugins

import (
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// ConflictError tells that an operation has changed a property which another has changed
// since it was read. Nothing is saved. An operation that ends with such a change, or with
// this error, is called again as after an interruption, and uses no retry.
type ConflictError struct {
	Instance plan.InstanceID `json:"instance"`
	Key      string          `json:"key"`
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("conflict: another operation has changed the property %q of %s since it was read",
		e.Key, e.Instance)
}
