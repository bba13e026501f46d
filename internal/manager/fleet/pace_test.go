package fleet

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/internal/store"
)

// run plays the conductor's part, and keeps a tally of its own to hold the rules against.
type run struct {
	group   *store.ExecutionGroup
	members []*store.GroupMember
	// halted tells that no member may start any more.
	halted    bool
	stopAsked bool
	// counted are the failures that are not excused.
	failures, counted int
}

func drawRun(t *rapid.T) *run {
	size := rapid.IntRange(1, 12).Draw(t, "size")
	canaries := rapid.IntRange(0, min(size, 3)).Draw(t, "canaries")
	r := &run{group: &store.ExecutionGroup{
		Status: store.Started, Concurrency: rapid.IntRange(1, 4).Draw(t, "concurrency"),
		Canaries: canaries, CanariesLeft: canaries, MaxFailures: rapid.Ptr(rapid.IntRange(0, 3), true).Draw(t, "bound"),
		Members: map[store.MemberState]int{store.MemberWaiting: size},
	}}
	for i := range size {
		excused := rapid.IntRange(0, 4).Draw(t, "excused") == 4
		r.members = append(r.members, &store.GroupMember{Number: i, State: store.MemberWaiting, Excused: excused})
	}
	return r
}

func (r *run) move(m *store.GroupMember, state store.MemberState) {
	r.group.Members[m.State]--
	r.group.Members[state]++
	m.State = state
}

func (r *run) in(state store.MemberState) []*store.GroupMember {
	return slices.DeleteFunc(slices.Clone(r.members), func(m *store.GroupMember) bool { return m.State != state })
}

// startDue starts all that the rules let start, and wants those to be just the ones that should.
func (r *run) startDue(t *rapid.T) {
	canariesRemain := slices.ContainsFunc(r.members[:r.group.Canaries], func(m *store.GroupMember) bool {
		return m.State != store.MemberSucceeded && m.State != store.MemberSkipped
	})
	for _, m := range r.in(store.MemberWaiting) {
		want := !r.halted && len(r.in(store.MemberRunning)) < r.group.Concurrency &&
			(m.Number < r.group.Canaries || !canariesRemain)
		if got := Room(r.group) > 0 && IsDue(r.group, m); got != want {
			t.Fatalf("member %d may start: %t, in %+v", m.Number, got, r.group)
		} else if got {
			r.move(m, store.MemberRunning)
		}
	}
}

func (r *run) endOne(t *rapid.T) {
	m := rapid.SampledFrom(r.in(store.MemberRunning)).Draw(t, "ends")
	state := rapid.SampledFrom([]store.MemberState{
		store.MemberSucceeded, store.MemberSucceeded, store.MemberSkipped, store.MemberFailed, store.MemberCancelled,
	}).Draw(t, "as")
	r.move(m, state)
	canaries := r.group.Canaries
	nextWaits := canaries < len(r.members) && r.members[canaries].State == store.MemberWaiting
	Judge(r.group, m, state, nextWaits)
	promoted := r.group.Canaries > canaries
	if promoted != (state == store.MemberSkipped && m.Number < canaries && nextWaits) {
		t.Fatalf("member %d is %s, and the canaries go from %d to %d", m.Number, state, canaries, r.group.Canaries)
	}
	if state == store.MemberFailed || state == store.MemberCancelled {
		r.failures++
		if !m.Excused {
			r.counted++
		}
		bound := r.group.MaxFailures
		r.halted = r.halted || m.Number < r.group.Canaries || bound != nil && r.counted > *bound
	}
}

func (r *run) wantedStatus() store.Status {
	switch {
	case r.stopAsked && len(r.in(store.MemberWaiting))+len(r.in(store.MemberCancelled)) > 0:
		return store.Cancelled
	case r.failures > 0:
		return store.Failed
	}
	return store.Terminated
}

func TestAGroupKeepsItsPaceAndEndsAsItsMembersDid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, now := drawRun(t), time.Unix(1, 0)
		for !Conclude(r.group, now) {
			if r.startDue(t); len(r.in(store.MemberRunning)) == 0 {
				t.Fatalf("it neither ends nor goes on: %+v", r.group)
			}
			switch rapid.IntRange(0, 19).Draw(t, "meanwhile") {
			case 18:
				r.group.Concurrency = rapid.IntRange(1, 4).Draw(t, "concurrency")
			case 19:
				r.group.Status, r.halted, r.stopAsked = store.Cancelling, true, true
			}
			r.endOne(t)
		}
		g := r.group
		if len(r.in(store.MemberRunning)) > 0 || len(r.in(store.MemberWaiting)) > 0 && !r.halted {
			t.Fatalf("it has ended too soon: %+v", g)
		}
		if g.Status != r.wantedStatus() || !g.EndedAt.Equal(now) || g.Status == store.Failed && g.Error == "" {
			t.Fatalf("it has ended as %+v, want %s", g, r.wantedStatus())
		}
		if Conclude(g, now.Add(time.Hour)) || Room(g) > 0 {
			t.Fatalf("it goes on after its end: %+v", g)
		}
	})
}

func TestTheBoundCountsFromTheFailuresThatWereForgiven(t *testing.T) {
	for failed, stops := range map[int]bool{3: false, 4: false, 5: true} {
		g := &store.ExecutionGroup{
			Status: store.Started, Concurrency: 1, MaxFailures: new(1), Forgiven: 3,
			Members: map[store.MemberState]int{store.MemberFailed: failed, store.MemberWaiting: 1},
		}
		if CheckBound(g); (Room(g) == 0) != stops {
			t.Errorf("with %d failures it is %+v", failed, g)
		}
	}
}
