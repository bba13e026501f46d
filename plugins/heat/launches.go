package heat

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// launchesKey holds, for a group that has a launch configuration, each definition that some members were
// made from, with their names. The last is the one that the template stated when the group was last reached.
const launchesKey = "heat.launches"

func hasLaunchConfiguration(group *plugins.Instance) bool {
	return mappingOf(group.Properties[plan.ChildrenProperty])["launch_configuration"] != nil
}

// rollsOut tells whether a changed launch configuration is to reach the members that exist.
func rollsOut(group *plugins.Instance) bool {
	policy := mappingOf(mappingOf(group.Properties[plan.ChildrenProperty])["update_policy"])
	return policy["RollingUpdate"] != nil || policy["AutoScalingRollingUpdate"] != nil
}

// noteLaunches has the members keep what they were made from, as in Heat, unless they have failed. New ones get
// the present definition. It returns the earlier definitions, with those who keep them.
func noteLaunches(call *plugins.Call, members []string) []any {
	group := call.Self
	present, launches := group.Properties["resource"], mappings(group.Private[launchesKey])
	if len(launches) > 0 && rollsOut(group) && !value.Equal(launches[len(launches)-1]["definition"], present) {
		launches = nil
	}

	earlier, sound := []any{}, setOf(without(members, failedMembers(call)))
	for _, launch := range launches {
		keeping := slices.DeleteFunc(value.Strings(launch["members"]), func(name string) bool { return !sound[name] })
		if len(keeping) > 0 && !value.Equal(launch["definition"], present) {
			earlier = append(earlier, map[string]any{"definition": launch["definition"], "members": anyList(keeping)})
			members = without(members, keeping)
		}
	}
	latest := map[string]any{"definition": present, "members": anyList(members)}
	group.Private[launchesKey] = append(slices.Clip(earlier), latest)
	return earlier
}
