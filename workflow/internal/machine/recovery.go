package machine

import (
	"slices"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Recovery is the part of a machine that runs a graph in answer to failures. The tasks that failed stay so, and the
// execution with them.
type Recovery struct{ m *Machine }

// Recovery returns that part.
func (m *Machine) Recovery() Recovery { return Recovery{m} }

// Unanswered returns the failed tasks of a procedure's steps that no recovery has been added for.
func (r Recovery) Unanswered() (failed []*graph.Task) {
	for _, id := range r.m.failed {
		if t := r.m.tasks[id]; t.Step != nil && !t.history().Answered {
			failed = append(failed, t.Task)
		}
	}
	return failed
}

// Add answers all failures of an idle machine with g, which starts however long ago they were.
func (r Recovery) Add(g graph.Graph) {
	for _, id := range r.m.failed {
		r.m.tasks[id].history().Answered = true
		r.m.touch(r.m.tasks[id])
	}
	r.m.add(graph.Segment{Graph: g, Recovers: true})
}

// Deleted tells that a recovery has deleted an instance, so that the graph which failed no longer fits.
func (r Recovery) Deleted() bool {
	return slices.ContainsFunc(r.m.tasks, func(t *task) bool {
		return t.recovers && t.status == graph.Done && t.Leave.Absent()
	})
}

// callOff precedes a resume, which tries again what has failed. What is left of its recovery has then no cause.
func (r Recovery) callOff() {
	for _, t := range r.m.tasks {
		if t.recovers && t.status != graph.Done {
			t.status = graph.Abandoned
			r.m.touch(t)
		} else if t.status == graph.Failed {
			t.history().Answered = false
		}
	}
}
