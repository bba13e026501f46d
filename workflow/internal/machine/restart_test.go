package machine

import (
	"slices"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

func TestAnOperationUnderWhichTheProcessKeepsDyingIsHeldBack(t *testing.T) {
	limits, now := Limits{Workers: 1}, time.Unix(0, 0)
	m := New(limits)
	m.Add(graph.Graph{Tasks: []graph.Task{{Instance: "a", Operation: "create"}}})
	var journal []*graph.Entry
	var pauses []time.Duration
	for range 7 {
		began := now
		if due, delayed := m.NextDue(); delayed {
			now = due
		}
		m.Advance(now)
		out := m.Take()
		if len(out.Dispatches) != 1 {
			t.Fatalf("%d dispatches after the pauses %v", len(out.Dispatches), pauses)
		}
		journal, pauses = append(journal, &out.Entry), append(pauses, now.Sub(began)/time.Second)
		m = Restore(limits, journal, false, now)
	}
	if want := []time.Duration{0, 0, 0, 0, 1, 2, 4}; !slices.Equal(pauses, want) {
		t.Errorf("the pauses are %d s, want %d", pauses, want)
	}
	m.Drain()
	m.Advance(now)
	if !m.Idle() {
		t.Error("a cancel has to wait for the pause")
	}
}
