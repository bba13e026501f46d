package plan

import (
	"maps"
	"slices"
)

// RenamedGroups gives, by its old name, the new name of each scaling group that has only been renamed. That can be
// told of those that are NamedByMembers: one name has gone, another has come, and they share a member.
func RenamedGroups(old, wanted *Plan) map[string]string {
	gone := map[string]string{}
	for name, group := range old.ScalingGroups {
		if _, stays := wanted.ScalingGroups[name]; group.NamedByMembers && !stays {
			for _, member := range group.Members {
				gone[member] = name
			}
		}
	}
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(wanted.ScalingGroups)) {
		if _, existed := old.ScalingGroups[name]; existed {
			continue
		}
		for _, member := range wanted.ScalingGroups[name].Members {
			if former := gone[member]; former != "" && renamed[former] == "" {
				renamed[former] = name
				break
			}
		}
	}
	return renamed
}
