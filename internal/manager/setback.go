package manager

import (
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Setback is what keeps an instance from going on.
type Setback struct {
	// State is "failed", "retrying", or "interrupted" if its execution ended first.
	State string
	// These are "" for an instance that was interrupted with no failure of its own.
	Execution, Operation, Target, Reason string
}

// showSetback returns nil if the instance has none. One that is started has got over
// a failure when the deployment has: else an operation that nobody repeats would mark it for ever.
func showSetback(d *store.Deployment, record *model.Instance) *Setback {
	stored := record.Setback
	if stored == nil {
		if record.State.Passing() && !d.Busy() {
			return &Setback{State: "interrupted"}
		}
		return nil
	}
	latest := stored.Execution == string(d.Latest)
	if record.State == lifecycle.Started && (!latest || d.LatestStatus == store.Terminated) {
		return nil
	}
	shown := &Setback{"failed", stored.Execution, stored.Operation, string(stored.Target), stored.Reason}
	if stored.Retrying && latest && d.Busy() {
		shown.State = "retrying"
	} else if stored.Retrying {
		shown.State = "interrupted"
	}
	return shown
}
