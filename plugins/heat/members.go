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
func declaredMembers(call *plugins.Call) ([]string, error) {
	group := call.Self
	recallRoster(group, call.Update)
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
	// The compiler checks these too, unless they are read from other resources.
	wanted, _ := declared.(int64)
	if least > most {
		return nil, plugins.Fatalf("group %q: min_size must not be above max_size", group.Node)
	} else if stated && (wanted < least || wanted > most) {
		return nil, outOfBounds(group, wanted)
	}
	size = min(max(size, least), most, plan.MaxInstances)
	// The engine counts them too, but only once all have been compiled.
	if stack, is := call.Engine.(plugins.Grantee); is && stack.MaxResources() > 0 &&
		size > int64(max(stack.MaxResources(), len(members))) {
		return nil, plugins.TooManyResources(stack.MaxResources())
	}
	removed := removedMembers(group)
	group.Private[declaredKey], group.Private[removedKey] = declared, anyList(removed)
	members = without(members, removed)
	if excess := len(members) - int(size); excess > 0 {
		return without(members, leavingOrder(group, members, failedMembers(call))[:excess]), nil
	}
	return grown(group, members, size), nil
}

func outOfBounds(group *plugins.Instance, size int64) error {
	least, most := boundsOf(group)
	return plugins.Fatalf("group %q must have from %d to %d members, not %d",
		group.Node, least, min(most, plan.MaxInstances), size)
}

// grown adds members until there are size. Those of an AutoScalingGroup get
// numbers above all the others, so that the lowest is always the oldest.
func grown(group *plugins.Instance, members []string, size int64) []string {
	if !isAutoScaling(group) || len(members) == 0 {
		return filled(members, value.Strings(group.Private[removedKey]), size)
	}
	members = slices.Clone(members)
	for last, _ := strconv.Atoi(members[len(members)-1]); int64(len(members)) < size; last++ {
		members = append(members, strconv.Itoa(last+1))
	}
	return members
}

// leavingOrder puts the failed members first. Among equals an AutoScalingGroup
// gives up its oldest, and a ResourceGroup its highest.
func leavingOrder(group *plugins.Instance, members, failed []string) []string {
	members = slices.Clone(members)
	if !isAutoScaling(group) {
		slices.Reverse(members)
	}
	sound := without(members, failed)
	return append(without(members, sound), sound...)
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

// resized returns the names after a resize. Those that are asked for go first.
func resized(call *plugins.Call) ([]string, error) {
	group := call.Self
	if call.Inputs["revert"] == true {
		return value.Strings(group.Private[previousKey]), nil
	}
	members := value.Strings(group.Private[membersKey])
	delta, _ := call.Inputs["delta"].(int64)
	if size, given := call.Inputs["size"].(int64); given {
		delta = size - int64(len(members))
	}
	size := int64(len(members)) + delta
	if least, most := boundsOf(group); size < least || size > min(most, plan.MaxInstances) {
		return nil, outOfBounds(group, size)
	}
	include, exclude := value.Strings(call.Inputs["include_instances"]), value.Strings(call.Inputs["exclude_instances"])
	if delta > 0 && len(include)+len(exclude) > 0 {
		return nil, plugins.Fatalf("members of group %q cannot be included or excluded when scaling out", group.Node)
	} else if delta >= 0 {
		return grown(group, members, size), nil
	}
	if strangers := without(slices.Concat(include, exclude), members); len(strangers) > 0 {
		return nil, plugins.Fatalf("group %q has no member %q: it has %.200s",
			group.Node, strangers[0], strings.Join(members, ", "))
	}
	others := without(members, include)
	leaving := append(without(members, others), leavingOrder(group, others, failedMembers(call))...)
	candidates := without(leaving, exclude)
	if int64(len(candidates)) < -delta {
		return nil, plugins.Fatalf("group %q has too few members that are not excluded", group.Node)
	}
	return without(members, candidates[:-delta]), nil
}

func failedMembers(call *plugins.Call) (names []string) {
	paths := value.Strings(call.Inputs["failed_nodes"])
	if call.Update != nil {
		for _, node := range call.Update.Failed {
			paths = append(paths, string(node))
		}
	}
	for _, path := range paths {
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
