package plugins

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Admitter is a Reviser that checks an execution as a whole, if that both deletes
// and creates its resources. So it can refuse before the first delete what would
// fail after it, such as more servers than a quota allows. An error is as from Preflight.
type Admitter interface {
	Admit(ctx context.Context, work Work) error
}

// Work is what an execution is about to do.
type Work struct {
	// Calls are the plugin's creates, updates and deletes, as for Preflight but for every instance.
	Calls []*Call
	// Busy holds the instances, of any plugin, that run an operation other than of a relationship.
	Busy map[plan.InstanceID]bool
}
