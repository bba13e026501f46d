package machine

import (
	"fmt"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// A turn lapses after so many times what its task's last run took, and at least shortestTurn:
// the task may be waiting for one that is behind it, as the members of a quorum do.
const (
	turnPerRun   = 3
	shortestTurn = 2 * time.Second
	// Tasks that save one property and then conflict over another could overtake each other for
	// ever. So after this many conflicts they share one line, in which each turn is twice the last.
	conflictsPerProperty = 2
	mostDoublings        = 12
)

// line has the tasks that conflicted over one property run again one at a time. If they all
// ran at once, one would get through in each round. It need not survive a crash.
type line struct {
	property plugins.ConflictError
	// present is the turn that is being taken, if any.
	present *turn
	waiting []*turn
}

type turn struct {
	task   *task
	length time.Duration
}

// awaitTurn uses no retry, as a conflict is no fault of the task.
func (m *Machine) awaitTurn(t *task, conflict *plugins.ConflictError, took time.Duration) {
	history := t.history()
	history.Conflicts++
	m.endAttempt(t, graph.Pending)
	m.notify(t, model.TaskRescheduled, fmt.Sprintf("%v [runs again in its turn]", conflict))
	property, length := *conflict, max(shortestTurn, turnPerRun*took)
	if history.Conflicts > conflictsPerProperty {
		property, length = plugins.ConflictError{}, length<<min(history.Conflicts-conflictsPerProperty, mostDoublings)
	}
	at := slices.IndexFunc(m.lines, func(l *line) bool { return l.property == property })
	if at < 0 {
		at, m.lines = len(m.lines), append(m.lines, &line{property: property})
	}
	t.turn = &turn{t, length}
	m.lines[at].waiting = append(m.lines[at].waiting, t.turn)
}

// lapse returns when the present turn ends at the latest, once its task has begun.
func (l *line) lapse() (at time.Time, begun bool) {
	if l.present == nil || l.present.task.attempt == nil {
		return at, false
	}
	return l.present.task.attempt.began.Add(l.present.length), true
}

func (m *Machine) turnIsOver(l *line) bool {
	if l.present == nil || l.present.task.turn != l.present {
		return true
	}
	if at, begun := l.lapse(); begun {
		return !m.now.Before(at)
	}
	return !m.mayStart(l.present.task)
}

func (m *Machine) passTurns() {
	m.lines = slices.DeleteFunc(m.lines, func(l *line) bool {
		for m.turnIsOver(l) {
			if len(l.waiting) == 0 {
				return true
			}
			l.present, l.waiting = l.waiting[0], l.waiting[1:]
			m.enqueue(l.present.task)
		}
		return false
	})
}

// nextLapse returns when a turn that another waits for next lapses.
func (m *Machine) nextLapse() (next time.Time, found bool) {
	for _, l := range m.lines {
		if at, begun := l.lapse(); begun && len(l.waiting) > 0 && (!found || at.Before(next)) {
			next, found = at, true
		}
	}
	return next, found
}
