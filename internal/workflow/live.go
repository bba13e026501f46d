package workflow

import "context"

// refreshReadings brings up to date the attributes that an operation is about to read.
func (inv *invocation) refreshReadings(context.Context) error { return nil }

// liveScope is the scope of operations and outputs. Updates compare values in the plain one.
func (d *Deployment) liveScope(ctx context.Context) scope { return d.scope(ctx) }
