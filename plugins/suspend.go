package plugins

import "github.com/cfy-go/cfy-go/dsl/plan"

// Suspender is a Reviser whose resources can be put out of service for a while.
type Suspender interface {
	// SuspendFunctions names the operations that suspend and resume a node's resource. They
	// get the inputs of its create. Both are "" for one that needs nothing done.
	SuspendFunctions(*plan.Node) (suspend, resume string)
}
