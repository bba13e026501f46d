// Package fleet has the rules of work on many deployments at once: when an execution group may start a member and
// when it stops, and which of a rollout's changes are equal. It reads and stores nothing.
package fleet

import (
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// Room is how many more members a group may start now.
func Room(g *store.ExecutionGroup) int {
	if g.Status != store.Started || g.Error != "" {
		return 0
	}
	return max(g.Concurrency-g.Members[store.MemberRunning], 0)
}

// IsDue tells whether a member has only room to wait for.
func IsDue(g *store.ExecutionGroup, m *store.GroupMember) bool {
	return m.State == store.MemberWaiting && (IsCanary(g, m) || g.CanariesLeft == 0)
}

// IsCanary tells whether the others wait for a member.
func IsCanary(g *store.ExecutionGroup, m *store.GroupMember) bool { return m.Number < g.Canaries }

// Failures counts a member that was cancelled by itself too.
func Failures(g *store.ExecutionGroup) int {
	return g.Members[store.MemberFailed] + g.Members[store.MemberCancelled]
}

// Judge follows the end of a member in a state, which g counts already. It may stop the group.
// A canary that is skipped has proved nothing, so the member after the canaries takes its place, if nextWaits.
func Judge(g *store.ExecutionGroup, m *store.GroupMember, state store.MemberState, nextWaits bool) {
	failed := state == store.MemberFailed || state == store.MemberCancelled
	if failed && m.Excused {
		g.Forgiven++
	}
	switch {
	case state == store.MemberSkipped && IsCanary(g, m) && nextWaits:
		g.Canaries++
	case !failed && IsCanary(g, m):
		g.CanariesLeft--
	case !failed || g.Status != store.Started || g.Error != "":
	case IsCanary(g, m):
		g.Error = fmt.Sprintf("stopped, as the canary %s failed", m.Deployment)
	default:
		CheckBound(g)
	}
}

// CheckBound stops a running group whose failures have passed its bound.
func CheckBound(g *store.ExecutionGroup) {
	if g.Status == store.Started && g.Error == "" && g.MaxFailures != nil && Failures(g)-g.Forgiven > *g.MaxFailures {
		g.Error = fmt.Sprintf("stopped, as the failures passed the bound of %d", *g.MaxFailures)
	}
}

// Conclude ends a group that runs nothing and will start nothing, and tells whether it did.
func Conclude(g *store.ExecutionGroup, now time.Time) bool {
	waiting := g.Members[store.MemberWaiting]
	switch {
	case g.Status.Final() || g.Members[store.MemberRunning] > 0:
		return false
	case g.Status != store.Started && waiting+g.Members[store.MemberCancelled] > 0:
		g.Status = store.Cancelled
	case g.Error != "" && waiting > 0:
		g.Status = store.Failed
	case waiting > 0:
		return false
	case Failures(g) > 0:
		g.Status, g.Error = store.Failed, fmt.Sprintf("%d of %d deployments failed", Failures(g), Size(g))
	default:
		g.Status, g.Error = store.Terminated, ""
	}
	g.EndedAt = now
	return true
}

// Size counts a group's members.
func Size(g *store.ExecutionGroup) (size int) {
	for _, count := range g.Members {
		size += count
	}
	return size
}
