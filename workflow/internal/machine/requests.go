package machine

import (
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// requested indexes the tasks that a custom workflow's function has asked for.
type requested struct {
	byKey   map[string]*task
	results map[graph.TaskID]graph.Result
	// failed tells that one of them has failed since the last resume.
	failed bool
	// answered is the size of all the answers.
	answered int
}

func newRequested() requested {
	return requested{byKey: map[string]*task{}, results: map[graph.TaskID]graph.Result{}}
}

func (r *requested) index(t *task) {
	r.byKey[t.Request.Key] = t
	if answer := t.Request.Answer; answer != nil {
		r.answered += len(answer.Body)
	}
}

// Requests is the part of a machine that a custom workflow's function steers. The failure
// of a task that it has asked for holds up nothing: the function decides what follows.
type Requests struct{ m *Machine }

// Requests returns that part.
func (m *Machine) Requests() Requests { return Requests{m} }

// Step is a requested task as it stands.
type Step struct {
	*graph.Task
	// Status is graph.Abandoned for one that failed before a resume, until it is asked for again.
	Status graph.Status
	Error  string
	Result graph.Result
}

// Find returns the step that has a key.
func (r Requests) Find(key string) (Step, bool) {
	t := r.m.requested.byKey[key]
	if t == nil {
		return Step{}, false
	}
	step := Step{Task: t.Task, Status: t.status, Result: r.m.requested.results[t.id]}
	if t.status == graph.Failed {
		step.Error = t.history().Error
	}
	return step, true
}

// Add adds a step, in the place of any with its key. One with no operation is done at once.
func (r Requests) Add(step graph.Task) {
	m := r.m
	step.Request.Detour = m.requested.failed || r.Stopping()
	segment := graph.Segment{Graph: graph.Graph{Tasks: []graph.Task{step}}}
	m.out.Entry.Segments = append(m.out.Entry.Segments, segment)
	t := m.link(segment)[0]
	m.requested.index(t)
	if t.Operation == "" {
		m.pass(t)
	} else {
		m.enqueue(t)
	}
}

// Revive gives an abandoned step a fresh count of retries.
func (r Requests) Revive(key string) {
	t := r.m.requested.byKey[key]
	t.status, t.history().Retry, t.history().Error = graph.Pending, 0, ""
	r.m.total++
	r.m.touch(t)
	r.m.enqueue(t)
}

// Stopping tells that no more operations begin.
func (r Requests) Stopping() bool { return r.m.stop != notStopping }

// Answered returns the size of the answers that are on record.
func (r Requests) Answered() int { return r.m.requested.answered }

// Modifications returns the steps that have started one, in their order.
func (r Requests) Modifications() (starts []*graph.Task) {
	for _, t := range r.m.tasks {
		if t.Request != nil && t.Request.Modification != nil && t.status == graph.Done {
			starts = append(starts, t.Task)
		}
	}
	return starts
}

// Needs tells whether an operation that is yet to end may need one of some instances.
func (r Requests) Needs(instances []plan.InstanceID) bool {
	among := make(map[plan.InstanceID]bool, len(instances))
	for _, id := range instances {
		among[id] = true
	}
	return len(instances) > 0 && (r.m.pendingFollowUps > 0 || slices.ContainsFunc(r.m.tasks, func(t *task) bool {
		return t.status < graph.Done && (among[t.Instance] || t.Link != nil && among[t.Link.Target])
	}))
}

// keepResult notes how a requested operation has ended, if it has.
func (m *Machine) keepResult(t *task, outcome Outcome) {
	if t.Request == nil || t.status < graph.Done {
		return
	}
	_, fatal := errors.AsType[*plugins.FatalError](outcome.Err)
	result := graph.Result{Task: t.id, Value: value.Box{V: outcome.Result}, Recoverable: outcome.Err != nil && !fatal}
	m.requested.results[t.id] = result
	m.out.Entry.Results = append(m.out.Entry.Results, result)
}

// restoreRequests follows the replay of the journal.
func (m *Machine) restoreRequests(journal []*graph.Entry, resume bool) {
	for _, entry := range journal {
		for _, result := range entry.Results {
			m.requested.results[result.Task] = result
		}
	}
	var steps []*task
	for _, t := range m.tasks {
		if t.Request != nil && !t.forgotten() {
			steps = append(steps, t)
		} else if resume && t.RunsWorkflow() && t.status == graph.Running {
			// How the function took the stop is not how it ends, so it gets a new call.
			m.endAttempt(t, graph.Pending)
		}
	}
	if resume {
		for _, t := range outdated(steps) {
			t.status = graph.Abandoned
			m.touch(t)
		}
	}
	for _, t := range steps {
		if !t.forgotten() {
			m.requested.index(t)
		}
	}
}

func (t *task) forgotten() bool { return t.status == graph.Abandoned && t.Operation == "" }

func (t *task) reads() bool { return t.Request.Answer != nil && t.Request.Answer.Read }

// outdated returns the steps that a resumed function must not be given from the record: those
// that failed, those that were taken back, and the reads from which it may now go another way.
func outdated(steps []*task) (stale []*task) {
	undone, lastEffect := map[string]bool{}, -1
	for i, t := range steps {
		if t.Request.Undoes != "" {
			undone[t.Request.Undoes] = true
		}
		if !t.reads() {
			lastEffect = i
		}
	}
	pastUndone := false
	for i, t := range steps {
		takenBack := undone[t.Request.Key] || t.Request.Undoes != ""
		pastUndone = pastUndone || takenBack
		if t.status == graph.Failed || takenBack || t.reads() && (t.Request.Detour || pastUndone || i > lastEffect) {
			stale = append(stale, t)
		}
	}
	return stale
}
