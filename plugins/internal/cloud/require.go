package cloud

import (
	"context"
	"sync"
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

// Describe is Find for what a thousand instances may ask at once, such as their
// image. The answer may be a moment old, and a failure is not remembered.
func (c *Client) Describe(ctx context.Context, kind *Kind, nameOrID string) (map[string]any, error) {
	key := lookUp{kind, nameOrID}
	find, shared := c.described.LoadOrStore(key, sync.OnceValues(func() (Object, error) { return c.Find(ctx, kind, nameOrID) }))
	found, err := find.(func() (Object, error))()
	switch {
	case err != nil && shared: // the error may be of another's context
		return c.Find(ctx, kind, nameOrID)
	case err != nil:
		c.described.Delete(key)
	case !shared:
		time.AfterFunc(sharingTime, func() { c.described.Delete(key) })
	}
	return value.CloneMap(found), err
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
