package machine

import (
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

func TestATaskNamesTheLastOperationThatHeldItUp(t *testing.T) {
	limits, now := Limits{Workers: 4}, time.Unix(0, 0)
	for _, order := range [][]graph.TaskID{{0, 1}, {1, 0}} {
		m := New(limits)
		m.Add(
			graph.Graph{
				Tasks: []graph.Task{
					{Operation: "a"},
					{Operation: "b"},
					{After: []graph.TaskID{0, 1}},
					{Operation: "c", After: []graph.TaskID{2}},
				},
			},
		)
		m.Advance(now)
		var journal []*graph.Entry
		for _, id := range order {
			m.Report(id, Outcome{}, now)
			journal = append(journal, new(m.Take().Entry))
		}
		for name, m := range map[string]*Machine{"running": m, "restored": Restore(limits, journal, false, now)} {
			m.Advance(now)
			if changes := m.Take().Changes; len(changes) != 1 || changes[0].Number != 4 ||
				changes[0].After != order[1].Number() {
				t.Errorf("%s after %v: %+v", name, order, changes)
			}
		}
	}
}
