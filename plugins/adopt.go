package plugins

import "context"

// Adopter takes over what Cloudify's plugin has made, which it knows by the runtime properties that this left.
type Adopter interface {
	// Adopts tells whether a function of an install leaves anything to take over.
	Adopts(function string) bool
	// Adopt gets the call that an install would give that function, and leaves the instance as the function
	// would have. It may put marks, and must change nothing else. In a dry run it must not even put those.
	// A fatal error names what cannot be taken.
	Adopt(ctx context.Context, call *Call, dryRun bool) error
	// Drift follows the dry runs for an instance, with the first of their calls.
	Drift(ctx context.Context, call *Call) ([]Drift, error)
}
