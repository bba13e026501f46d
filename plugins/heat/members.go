package heat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// The keys under which a group remembers its members, whose names are numbers.
const (
	// membersKey holds their present names, and previousKey those before the last resize.
	membersKey  = "heat.members"
	previousKey = "heat.previous_members"
	// declaredKey holds the size that the template stated last. While that
	// stays the same, the group keeps the size that it was scaled to.
	declaredKey = "heat.declared_size"
	// removedKey holds the names that removal policies have barred.
	removedKey = "heat.removed_members"
	// refsKey is the runtime property that the compiler has each ResourceGroup keep.
	refsKey = `["refs_map"]`
)

func isResourceGroup(group *plugins.Instance) bool { return group.Types.Is("OS::Heat::ResourceGroup") }

func isAutoScaling(group *plugins.Instance) bool { return group.Types.Is("OS::Heat::AutoScalingGroup") }

func boundsOf(group *plugins.Instance) (least, most int64) {
	least, _ = group.Properties["min_size"].(int64)
	most, bounded := group.Properties["max_size"].(int64)
	if !bounded {
		most = plan.MaxInstances
	}
	return least, most
}

// declaredMembers returns the names that a group's properties ask for.
func declaredMembers(group *plugins.Instance) ([]string, error) {
	members := value.Strings(group.Private[membersKey])
	declared := cmp.Or(group.Properties["count"], group.Properties["desired_capacity"])
	size, stated := declared.(int64)
	if !stated || group.Private[declaredKey] == declared {
		size = int64(len(members))
	}
	if size > plan.MaxInstances {
		return nil, plugins.Fatalf("group %q passes the limit of %d members", group.Node, plan.MaxInstances)
	}
	least, most := boundsOf(group)
	size = min(max(size, least), most, plan.MaxInstances)
	removed := removedMembers(group)
	group.Private[declaredKey], group.Private[removedKey] = declared, anyList(removed)
	members = filled(without(members, removed), removed, size)
	return members[:size], nil
}

// removedMembers takes a policy's entries for names, or for what get_resource
// gives of members. Once the group exists, one that matches no member is ignored.
func removedMembers(group *plugins.Instance) (removed []string) {
	known := map[string]string{}
	for name, reference := range mappingOf(group.Runtime[refsKey]) {
		known[value.Text(reference)] = name
	}
	for _, name := range value.Strings([]any{group.Private[membersKey], group.Private[removedKey]}) {
		known[name] = name
	}
	if group.Properties["removal_policies_mode"] != "update" {
		removed = value.Strings(group.Private[removedKey])
	}
	for _, policy := range mappings(group.Properties["removal_policies"]) {
		for _, entry := range listOf(policy["resource_list"]) {
			if name, found := known[value.Text(entry)]; found {
				removed = append(removed, name)
			} else if group.Private[membersKey] == nil {
				removed = append(removed, value.Text(entry))
			}
		}
	}
	slices.SortFunc(removed, byNumber)
	return slices.Compact(removed)
}

func byNumber(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// filled adds the lowest free numbers until there are size members.
func filled(members, barred []string, size int64) []string {
	taken := setOf(slices.Concat(members, barred))
	members = append([]string{}, members...)
	for number := 0; int64(len(members)) < size; number++ {
		if name := strconv.Itoa(number); !taken[name] {
			members = append(members, name)
		}
	}
	slices.SortFunc(members, byNumber)
	return members
}

// resized returns the names after a resize. Those that are asked for go first,
// then those that have failed, and then the highest.
func resized(call *plugins.Call) ([]string, error) {
	group := call.Self
	if call.Inputs["revert"] == true {
		return value.Strings(group.Private[previousKey]), nil
	}
	members := value.Strings(group.Private[membersKey])
	delta, _ := call.Inputs["delta"].(int64)
	size := int64(len(members)) + delta
	if least, most := boundsOf(group); size < least || size > min(most, plan.MaxInstances) {
		return nil, plugins.Fatalf("group %q must have from %d to %d members, not %d", group.Node, least, min(most, plan.MaxInstances), size)
	}
	if delta >= 0 {
		return filled(members, value.Strings(group.Private[removedKey]), size), nil
	}
	include, exclude := value.Strings(call.Inputs["include_instances"]), value.Strings(call.Inputs["exclude_instances"])
	if strangers := without(slices.Concat(include, exclude), members); len(strangers) > 0 {
		return nil, plugins.Fatalf("group %q has no member %q: its members are named by numbers", group.Node, strangers[0])
	}
	others := without(members, include)
	slices.Reverse(others)
	sound := without(others, failedMembers(call))
	candidates := without(slices.Concat(without(members, others), without(others, sound), sound), exclude)
	if int64(len(candidates)) < -delta {
		return nil, plugins.Fatalf("group %q has too few members that are not excluded", group.Node)
	}
	return without(members, candidates[:-delta]), nil
}

func failedMembers(call *plugins.Call) (names []string) {
	for _, path := range value.Strings(call.Inputs["failed_nodes"]) {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, string(call.Self.Node)+"/"), "/")
		names = append(names, name)
	}
	return names
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func without(names, unwanted []string) []string {
	gone := setOf(unwanted)
	return slices.DeleteFunc(append([]string{}, names...), func(name string) bool { return gone[name] })
}

func anyList(names []string) []any {
	items := make([]any, len(names))
	for i, name := range names {
		items[i] = name
	}
	return items
}

func listOf(v any) []any {
	items, _ := v.([]any)
	return append([]any{}, items...)
}
