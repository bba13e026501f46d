package heat

import (
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// rostersKey holds, oldest first, what a group remembered of its members when
// each of the last updates reached it. A scale voids them.
const (
	rostersKey  = "heat.rosters"
	revisionKey = "revision"
	keptRosters = 8
)

var rosterKeys = []string{membersKey, declaredKey, removedKey, launchesKey}

// recallRoster notes a group's members before an update changes them. A rollback
// then starts from those of its revision: a member that has been retired is
// restored only under its own name.
func recallRoster(group *plugins.Instance, update *plugins.Update) {
	if update == nil || group.Private[membersKey] == nil {
		return
	}
	rosters := listOf(group.Private[rostersKey])
	since := func(revision int) int {
		return slices.IndexFunc(rosters, func(roster any) bool {
			noted, _ := mappingOf(roster)[revisionKey].(int64)
			return noted >= int64(revision)
		})
	}
	if since(update.From) < 0 {
		roster := map[string]any{revisionKey: int64(update.From)}
		for _, key := range rosterKeys {
			roster[key] = group.Private[key]
		}
		rosters = append(rosters, roster)
	}
	if at := since(update.Returns); update.Returns != 0 && at >= 0 {
		for _, key := range rosterKeys {
			group.Private[key] = mappingOf(rosters[at])[key]
		}
	}
	group.Private[rostersKey] = rosters[max(len(rosters)-keptRosters, 0):]
}
