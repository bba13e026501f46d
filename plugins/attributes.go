package plugins

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// AttributeReader gives the present attributes of a template's resources, which
// other resources may have changed since the last operation published them.
type AttributeReader interface {
	// Live tells whether the attributes of a node can change in that way.
	Live(*plan.Node) bool
	// Read returns the named attributes of the call's Self, and nulls if its
	// resource is gone. The call is as for Preflight, and Read must change nothing.
	Read(ctx context.Context, call *Call, names []string) (value.Map, error)
}
