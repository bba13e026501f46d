package machine

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Drain starts no more tasks but follow-ups.
func (m *Machine) Drain() { m.stop, m.askedToStop = max(m.stop, draining), true }

// WindDown is Drain, but goes on with the operations that wait.
func (m *Machine) WindDown() { m.stop, m.askedToStop = max(m.stop, windingDown), true }

// Halt starts nothing more.
func (m *Machine) Halt() { m.stop, m.askedToStop = halting, true }

// Halted tells whether Halt has been called.
func (m *Machine) Halted() bool { return m.stop == halting }

// Complete tells that every task that was to run is done.
func (m *Machine) Complete() bool {
	for _, t := range m.tasks {
		if t.status < graph.Done || t.status == graph.Failed && t.Request == nil {
			return false
		}
	}
	return true
}

// Undoing tells that the original graph has been given up.
func (m *Machine) Undoing() bool { return m.undoFrom > 0 }

// ToUndo returns what must be removed because a task has failed, or nil.
func (m *Machine) ToUndo() *graph.Edit {
	if len(m.failed) == 0 {
		return nil
	}
	return m.undo
}

// Undo gives up all unfinished tasks of an idle machine, and runs g instead.
func (m *Machine) Undo(g graph.Graph) {
	for _, t := range m.tasks {
		if t.status != graph.Done {
			t.status = graph.Abandoned
			if t.past != nil {
				t.past.Memo = nil
			}
			m.touch(t)
			m.drop(t)
		}
	}
	m.failed, m.stop, m.pendingFollowUps = nil, notStopping, 0
	m.add(graph.Segment{Graph: g, Undoes: true})
}

func (m *Machine) drop(t *task) {
	if t.Operation != "" {
		m.total--
	}
	if t.FollowUp != nil {
		m.pendingFollowUps--
	}
}

// Failure says which tasks failed and why, each cause once, or "" if none did.
func (m *Machine) Failure() string { return m.describe(m.failed) }

// Cause says why the original graph was given up.
func (m *Machine) Cause() string {
	var failed []graph.TaskID
	for _, t := range m.tasks[:m.undoFrom] {
		if t.past != nil && t.past.Error != "" {
			failed = append(failed, t.id)
		}
	}
	return m.describe(failed)
}

const maxCauses = 5

func (m *Machine) describe(failed []graph.TaskID) string {
	var lines []string
	seen := map[string]bool{}
	for _, id := range failed {
		if t := m.tasks[id]; !seen[t.history().Error] && len(lines) < maxCauses {
			seen[t.history().Error] = true
			lines = append(lines, fmt.Sprintf("%s: %s", t.Task, t.history().Error))
		}
	}
	if others := len(failed) - len(lines); others > 0 {
		lines = append(lines, fmt.Sprintf("and %d more failed", others))
	}
	return strings.Join(lines, "\n")
}
