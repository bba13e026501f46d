package heat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// appliedKey holds the properties that all of a group's members were last made from.
	appliedKey = "heat.applied"
	// rolledKey holds the members that an unfinished update has been through.
	rolledKey = "heat.rolled"
	// startKey holds, in the memo, the members that had the old definition when the operation began.
	startKey = "heat.start"
)

// batching is a group's update_policy, or an AutoScalingGroup's rolling_updates.
type batching struct {
	size, inService int
	pause           time.Duration
}

func batchingOf(group *plugins.Instance, name string) (b batching, stated bool) {
	policy, stated := mappingOf(mappingOf(group.Properties[dsl.Inside])["update_policy"])[name].(map[string]any)
	if isAutoScaling(group) && name == "rolling_update" {
		policy, stated = mappingOf(group.Properties["rolling_updates"]), true
	}
	whole := func(key string) int { return int(min(floatOf(policy[key]), plan.MaxInstances)) }
	return batching{max(whole("max_batch_size"), 1), whole("min_in_service"), secondsOf(policy["pause_time"])}, stated
}

// definitionOf is all that each member of a group is made from.
func definitionOf(properties map[string]any) string {
	inside := mappingOf(properties[dsl.Inside])
	return value.SpacedJSON([]any{properties["resource_def"], properties["resource"], inside["bundle"], inside["configs"]})
}

// approach takes the steps that a policy puts before the group is as members says.
func approach(ctx context.Context, call *plugins.Call, nester plugins.Nester, members []string) error {
	before, exists := call.Self.Private[appliedKey].(map[string]any)
	if b, stated := batchingOf(call.Self, "batch_create"); stated && !exists {
		return b.create(ctx, call, nester, members)
	}
	if b, stated := batchingOf(call.Self, "rolling_update"); stated && exists && definitionOf(before) != definitionOf(call.Self.Properties) {
		return b.roll(ctx, call, nester, before, members)
	}
	return nil
}

func (b batching) create(ctx context.Context, call *plugins.Call, nester plugins.Nester, members []string) error {
	for end := b.size; end < len(members); end += b.size {
		children, _, err := compileChildren(call.Self, call.Self.Properties, members[:end])
		if err == nil {
			err = b.step(ctx, call, nester, children, end, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// roll gives the new definition to one batch after another, highest names first.
// Spare members stand in where too few would be left in service.
func (b batching) roll(ctx context.Context, call *plugins.Call, nester plugins.Nester, before value.Map, members []string) error {
	group := call.Self
	stale := without(members, without(members, value.Strings(call.Memo[startKey])))
	if len(stale) == 0 {
		return nil
	}
	spare := max(min(b.inService, len(members))+min(b.size, len(stale))-len(members), 0)
	all := filled(members, value.Strings(group.Private[removedKey]), int64(len(members)+spare))
	old, _, err := compileChildren(group, before, stale)
	if err != nil {
		return err
	}
	wanted, _, err := compileChildren(group, group.Properties, all)
	if err != nil {
		return err
	}
	// The first step only adds, and the last leaves nothing stale.
	for first := true; ; first = false {
		if err := b.step(ctx, call, nester, mixed(group, wanted, old, stale), len(stale), !first && len(stale) > 0); err != nil || len(stale) == 0 {
			return err
		}
		stale = stale[:max(len(stale)-b.size, 0)]
		group.Private[rolledKey] = anyList(without(members, stale))
	}
}

func (b batching) step(ctx context.Context, call *plugins.Call, nester plugins.Nester, children *plan.Plan, number int, pauses bool) error {
	if err := nester.Nest(ctx, children); err != nil || !pauses {
		return err
	}
	return pause(call, fmt.Sprintf("the pause between batches (%d)", number), b.pause)
}

// mixed returns wanted, but with the stale members as old has them.
func mixed(group *plugins.Instance, wanted, old *plan.Plan, stale []string) *plan.Plan {
	kept := setOf(stale)
	memberOf := func(node *plan.Node) string {
		name, _, _ := strings.Cut(strings.TrimPrefix(string(node.ID), string(group.Node)+"/"), "/")
		return name
	}
	both := *wanted
	both.Outputs = nil
	both.Nodes = slices.DeleteFunc(slices.Clone(wanted.Nodes), func(node *plan.Node) bool { return kept[memberOf(node)] })
	for _, node := range old.Nodes {
		// A lookup belongs to no member, and either definition may need it.
		if name := memberOf(node); kept[name] || (name == "" && wanted.Node(node.ID) == nil) {
			both.Nodes = append(both.Nodes, node)
		}
	}
	return &both
}
