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
			m.tasks[progress.Task].restore(progress)
			if progress.Status == graph.Done {
				m.trace(m.tasks[progress.Task])
			}
		}
	}
	m.restoreRequests(journal, resume)
	if resume {
		m.Recovery().callOff()
	}
	for _, t := range m.tasks {
		m.discount(t)
	}
	for _, t := range m.tasks {
		if t.status == graph.Failed && resume {
			t.status, t.history().Retry, t.history().Error = graph.Pending, 0, ""
			m.touch(t)
		}
		t.interrupted = t.status == graph.Running
		switch {
		case t.status == graph.Failed:
			m.recordFailure(t, now)
		case t.status == graph.Delayed:
			m.schedule(t, t.history().Due)
		case t.status == graph.Running && t.blockers == 0:
			m.restart(t, now)
		case t.status == graph.Pending && t.blockers == 0:
			m.enqueue(t)
		}
	}
	return m
}

// discount takes a task that has ended out of the counts that link made.
func (m *Machine) discount(t *task) {
	if t.status == graph.Abandoned {
		m.drop(t)
	}
	if t.status != graph.Done {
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
