package machine

import (
	"time"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Restore rebuilds a machine from its journal. The tasks that were running
// start again, marked as interrupted; with resume, so do those that failed.
func Restore(limits Limits, journal []*graph.Entry, resume bool, now time.Time) *Machine {
	m := New(limits)
	for _, entry := range journal {
		for _, segment := range entry.Segments {
			m.link(segment)
		}
		for _, progress := range entry.Progress {
			m.tasks[progress.Task].Progress = progress
			if progress.Status == graph.Done {
				m.trace(m.tasks[progress.Task])
			}
		}
	}
	for _, t := range m.tasks {
		m.discount(t)
	}
	for _, t := range m.tasks {
		if t.Status == graph.Failed && resume {
			t.Status, t.Retry, t.Error = graph.Pending, 0, ""
			m.touch(t)
		}
		t.interrupted = t.Status == graph.Running
		switch {
		case t.Status == graph.Failed:
			m.recordFailure(t, now)
		case t.Status == graph.Delayed:
			m.schedule(t, t.Due)
		case t.Status == graph.Running && t.blockers == 0:
			m.restart(t, now)
		case t.Status == graph.Pending && t.blockers == 0:
			m.enqueue(t)
		}
	}
	return m
}

// discount takes a task that has ended out of the counts that link made.
func (m *Machine) discount(t *task) {
	if t.Status == graph.Abandoned {
		m.drop(t)
	}
	if t.Status != graph.Done {
		return
	}
	m.count(t)
	for _, id := range t.dependants {
		m.tasks[id].blockers--
	}
	if t.parent != nil {
		m.tasks[*t.parent].blockers--
	}
}
