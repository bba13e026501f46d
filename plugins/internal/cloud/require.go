package cloud

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// sharingTime is how long the instances of one wide step share a look-up.
const sharingTime = 2 * time.Second

type lookUp struct {
	kind *Kind
	name string
}

// answer is to a lookUp. It holds nothing if that failed.
type answer struct {
	done  chan struct{}
	found Object
}

// Describe is Find for what a thousand instances may ask at once, such as their
// image. The answer may be a moment old, and a failure is not remembered.
func (c *Client) Describe(ctx context.Context, kind *Kind, nameOrID string) (map[string]any, error) {
	key, own := lookUp{kind, nameOrID}, &answer{done: make(chan struct{})}
	stored, shared := c.described.LoadOrStore(key, own)
	if !shared {
		defer close(own.done)
		found, err := c.Find(ctx, kind, nameOrID)
		if err != nil {
			c.described.Delete(key)
			return nil, err
		}
		own.found = found
		time.AfterFunc(sharingTime, func() { c.described.Delete(key) })
		return value.CloneMap(found), nil
	}
	theirs := stored.(*answer)
	select {
	case <-theirs.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if theirs.found == nil { // the error may be of another's context
		return c.Find(ctx, kind, nameOrID)
	}
	return value.CloneMap(theirs.found), nil
}

// DependsOn tells whether a call's instance depends, at any remove, on one that matches.
func DependsOn(ctx context.Context, call *plugins.Call, matches func(*plugins.Instance) bool) bool {
	seen := map[plan.NodeID]bool{}
	for queue := []plan.InstanceID{call.Self.ID}; len(queue) > 0; queue = queue[1:] {
		relationships, err := call.Engine.Relationships(ctx, queue[0])
		if err != nil {
			return true
		}
		for _, relationship := range relationships {
			target := relationship.Target
			if seen[target.Node] {
				continue
			}
			if matches(target) {
				return true
			}
			seen[target.Node], queue = true, append(queue, target.ID)
		}
	}
	return false
}
