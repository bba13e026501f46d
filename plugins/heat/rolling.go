package heat

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// madeKey is set once a group has had all its members.
const madeKey = "heat.applied"

// batching is a group's update_policy, or an AutoScalingGroup's rolling_updates.
type batching struct {
	size, inService int
	pause           time.Duration
}

func batchingOf(group *plugins.Instance, name string) (b batching, stated bool) {
	policy, stated := mappingOf(mappingOf(group.Properties[plan.ChildrenProperty])["update_policy"])[name].(map[string]any)
	if isAutoScaling(group) && name == "rolling_update" {
		policy, stated = mappingOf(group.Properties["rolling_updates"]), !hasLaunchConfiguration(group) || rollsOut(group)
	}
	whole := func(key string) int { return int(min(floatOf(policy[key]), plan.MaxInstances)) }
	return batching{max(whole("max_batch_size"), 1), whole("min_in_service"), secondsOf(policy["pause_time"])}, stated
}

// nestMembers nests a group's children as its policies say.
func nestMembers(
	ctx context.Context, call *plugins.Call, nester plugins.Nester, members []string, children *plan.Plan,
) error {
	group := call.Self
	exists := group.Private[madeKey] != nil
	if b, stated := batchingOf(group, "batch_create"); stated && !exists {
		return nester.NestInBatches(ctx, children, b.of(group, children, members, true))
	}
	b, stated := batchingOf(group, "rolling_update")
	if !stated || !exists {
		return nester.Nest(ctx, children)
	}
	turns := slices.Clone(members)
	if !isAutoScaling(group) {
		slices.Reverse(turns)
	}
	// Spare members stand in where too few would be left in service.
	if spare := min(b.inService, len(members)) + min(b.size, len(members)) - len(members); spare > 0 {
		all := filled(members, value.Strings(group.Private[removedKey]), int64(len(members)+spare))
		more, _, err := compileChildren(call, all)
		if err != nil {
			return err
		}
		spares := without(all, members)
		batches := b.of(group, more, slices.Concat(spares, turns), false)
		batches.Spares = slices.Concat(batches.Members[:len(spares)]...)
		if err := nester.NestInBatches(ctx, more, batches); err != nil {
			return err
		}
		batches.Members = batches.Members[len(spares):]
		return nester.NestInBatches(ctx, children, batches)
	}
	return nester.NestInBatches(ctx, children, b.of(group, children, turns, false))
}

// of returns the batches in which members, in this order, have their turns.
func (b batching) of(group *plugins.Instance, children *plan.Plan, members []string, creations bool) plugins.Batches {
	nodes := map[string][]plan.NodeID{}
	for _, node := range children.Nodes {
		name, _, _ := strings.Cut(strings.TrimPrefix(string(node.ID), string(group.Node)+"/"), "/")
		nodes[name] = append(nodes[name], node.ID)
	}
	batches := plugins.Batches{Size: b.size, Pause: b.pause, Creations: creations}
	for _, name := range members {
		batches.Members = append(batches.Members, nodes[name])
	}
	return batches
}
