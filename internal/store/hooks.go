package store

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// ReachedHook is one that an execution has come to. It goes with that execution's journal.
type ReachedHook struct {
	Instance plan.InstanceID `json:"instance"`
	Node     plan.NodeID     `json:"node"`
	Hook     plan.Hook       `json:"hook"`
	At       time.Time       `json:"at"`
	Cleared  bool            `json:"cleared,omitempty"`
}

var reachedHooks = table[*ReachedHook]{"hooks", "hook"}

// Hook returns one that an execution has reached.
func (in ExecutionView) Hook(id ExecutionID, instance plan.InstanceID, hook plan.Hook) (*ReachedHook, error) {
	return reachedHooks.get(in.v, join(string(id), string(instance), string(hook)))
}

// Hooks returns all that an execution has reached, by instance.
func (in ExecutionView) Hooks(id ExecutionID) ([]*ReachedHook, error) {
	return reachedHooks.list(in.v, under(string(id)))
}

// PutHook stores h.
func (in ExecutionTx) PutHook(id ExecutionID, h *ReachedHook) {
	reachedHooks.put(in.tx, join(string(id), string(h.Instance), string(h.Hook)), h)
}
