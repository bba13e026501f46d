package heat

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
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
	// rolledKey holds the definition of each member that an unfinished update has reached, or underWay.
	rolledKey = "heat.rolled"
	underWay  = "under way"
	// startKey holds, in the memo, the members that were stale when the operation began.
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

// definitionOf is a digest of all that each member of a group is made from.
func definitionOf(properties map[string]any) string {
	inside := mappingOf(properties[dsl.Inside])
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(value.SpacedJSON([]any{properties["resource_def"], properties["resource"], inside["bundle"], inside["configs"]}))))
}

// staleMembers returns those that are in service with another definition than the group now has.
func staleMembers(group *plugins.Instance) []string {
	before, exists := group.Private[appliedKey].(map[string]any)
	applied, wanted, rolled := definitionOf(before), definitionOf(group.Properties), mappingOf(group.Private[rolledKey])
	return slices.DeleteFunc(value.Strings(group.Private[membersKey]), func(member string) bool {
		has, moved := rolled[member].(string)
		if !moved {
			has = applied
		}
		return !exists || has == wanted || has == underWay
	})
}

// approach takes the steps that a policy puts before the group is as members says.
func approach(ctx context.Context, call *plugins.Call, nester plugins.Nester, members []string) error {
	_, exists := call.Self.Private[appliedKey]
	if b, stated := batchingOf(call.Self, "batch_create"); stated && !exists {
		return b.create(ctx, call, nester, members)
	}
	if b, stated := batchingOf(call.Self, "rolling_update"); stated {
		return b.roll(ctx, call, nester, members)
	}
	return nil
}

func (b batching) create(ctx context.Context, call *plugins.Call, nester plugins.Nester, members []string) (err error) {
	for end := b.size; end < len(members) && err == nil; end += b.size {
		if err = nestSome(ctx, call.Self, nester, members[:end], nil); err == nil {
			err = b.rest(call, end)
		}
	}
	return err
}

// roll gives the new definition to one batch after another, highest names first.
// Spare members stand in where too few would be left in service.
func (b batching) roll(ctx context.Context, call *plugins.Call, nester plugins.Nester, members []string) error {
	group := call.Self
	stale := without(members, without(members, value.Strings(call.Memo[startKey])))
	if len(stale) == 0 {
		return nil
	}
	spare := max(min(b.inService, len(members))+min(b.size, len(stale))-len(members), 0)
	all := filled(members, value.Strings(group.Private[removedKey]), int64(len(members)+spare))
	definition, rolled := definitionOf(group.Properties), map[string]any{}
	maps.Copy(rolled, mappingOf(group.Private[rolledKey]))
	group.Private[rolledKey] = rolled
	note := func(batch []string, has string) {
		for _, member := range batch {
			rolled[member] = has
		}
	}
	// The first step only adds, and the last leaves nothing stale.
	for first, batch := true, without(all, stale); ; first = false {
		note(batch, underWay)
		if err := nestSome(ctx, group, nester, all, stale); err != nil {
			return err
		}
		if note(batch, definition); len(stale) == 0 {
			return nil
		}
		if !first {
			if err := b.rest(call, len(stale)); err != nil {
				return err
			}
		}
		left := max(len(stale)-b.size, 0)
		stale, batch = stale[:left], stale[left:]
	}
}

// nestSome nests members, and leaves the stale ones as they are.
func nestSome(ctx context.Context, group *plugins.Instance, nester plugins.Nester, members, stale []string) error {
	if nester.Pass() {
		return nil
	}
	children, _, err := compileChildren(group, group.Properties, members)
	if err != nil {
		return err
	}
	if present := nester.Children(); present != nil && len(stale) > 0 {
		children = mixed(group, children, present, stale)
	}
	return nester.Nest(ctx, children)
}

func (b batching) rest(call *plugins.Call, number int) error {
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
