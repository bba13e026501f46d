package machine

import (
	"errors"
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/graph"
	"github.com/cfy-go/cfy-go/workflow/store"
)

const (
	firstPoll    = 100 * time.Millisecond
	longestPoll  = 5 * time.Second
	firstRetry   = 250 * time.Millisecond
	longestRetry = 15 * time.Second
)

// Outcome is how an invocation ended.
type Outcome struct {
	Err error
	// CutOff tells that it was stopped from outside, so that Err says nothing
	// about the operation.
	CutOff bool
	// Children, if there are any, must end before the task does.
	Children graph.Graph
	// Nested is the task's new graph.Progress.Nested, if it has Children.
	Nested int32
	// MaxRetries may be plan.Unbounded, and Interval nil for a back-off.
	MaxRetries int
	Interval   *time.Duration
}

// Report takes the outcome of a dispatch.
func (m *Machine) Report(id graph.TaskID, outcome Outcome, now time.Time) {
	t := m.tasks[id]
	m.inFlight--
	if !t.OnAgent {
		m.localInFlight--
	}
	wait, waiting := errors.AsType[*plugins.WaitError](outcome.Err)
	switch {
	case outcome.CutOff:
	case waiting:
		m.wait(t, wait, now)
	case outcome.Err != nil:
		m.retryOrFail(t, outcome, now)
	case len(outcome.Children.Tasks) > 0:
		t.Status, t.Nested = graph.Expanded, outcome.Nested
		m.touch(t)
		m.add(graph.Segment{Graph: outcome.Children, Parent: &id})
	default:
		m.succeed(t)
	}
}

// wait polls at a tenth of the time waited so far, so that a wait ends at most
// a tenth late and a long one makes few calls.
func (m *Machine) wait(t *task, wait *plugins.WaitError, now time.Time) {
	a := t.attempt
	if a.firstWait.IsZero() {
		a.firstWait = now
	}
	waited := now.Sub(a.firstWait)
	if waited >= wait.Limit {
		m.fail(t, fmt.Sprintf("gave up after %s of %v", wait.Limit, wait), now)
		return
	}
	if wait.For != a.waitingFor {
		a.waitingFor = wait.For
		m.notify(t, store.TaskWaiting, wait.For)
	}
	m.schedule(t, now.Add(min(max(firstPoll, waited/10), longestPoll, wait.Limit-waited)))
}

func (m *Machine) retryOrFail(t *task, outcome Outcome, now time.Time) {
	_, fatal := errors.AsType[*plugins.FatalError](outcome.Err)
	request, requested := errors.AsType[*plugins.RetryError](outcome.Err)
	spent := outcome.MaxRetries != plan.Unbounded && int(t.Retry) >= outcome.MaxRetries
	if fatal || spent || (t.IgnoreFailure && !requested) {
		m.fail(t, outcome.Err.Error(), now)
		return
	}
	pause := min(firstRetry<<min(t.Retry, 10), longestRetry)
	if outcome.Interval != nil {
		pause = *outcome.Interval
	}
	if requested && request.After > 0 {
		pause = request.After
	}
	m.endAttempt(t, graph.Delayed)
	t.Retry++
	t.Due = now.Add(pause)
	m.schedule(t, t.Due)
	count := fmt.Sprint(t.Retry)
	if outcome.MaxRetries != plan.Unbounded {
		count = fmt.Sprintf("%d/%d", t.Retry, outcome.MaxRetries)
	}
	m.notify(t, store.TaskRescheduled, fmt.Sprintf("%v [retry %s in %s]", outcome.Err, count, pause))
}

func (m *Machine) endAttempt(t *task, status graph.Status) {
	t.Status, t.attempt, t.interrupted = status, nil, false
	t.Attempt++
	m.touch(t)
}

func (m *Machine) fail(t *task, reason string, now time.Time) {
	if t.IgnoreFailure {
		m.notify(t, store.TaskFailed, reason+" [ignored]")
		m.complete(t)
		return
	}
	m.notify(t, store.TaskFailed, reason)
	m.endAttempt(t, graph.Failed)
	t.Error = reason
	m.recordFailure(t, now)
}

func (m *Machine) recordFailure(t *task, now time.Time) {
	if len(m.failed) == 0 {
		m.failedAt = now
	}
	m.failed = append(m.failed, t.id())
	if t.FollowUp != nil {
		m.pendingFollowUps--
	}
}

// FollowUp adds a task that calls function as task of did, at due.
func (m *Machine) FollowUp(of graph.TaskID, function string, due time.Time) {
	key := graph.FollowUp{Of: of, Function: function}
	id, known := m.followUps[key]
	if known && m.tasks[id].Status == graph.Delayed && !due.After(m.tasks[id].Due) {
		return
	}
	if !known || m.tasks[id].Status != graph.Delayed || m.queued(m.tasks[id]) {
		origin := m.tasks[of]
		segment := graph.Segment{Graph: graph.Graph{Tasks: []graph.Task{{
			Instance: origin.Instance, Operation: origin.Operation, Link: origin.Link,
			Inputs: origin.Inputs, IgnoreFailure: origin.IgnoreFailure, FollowUp: &key,
		}}}}
		m.out.Entry.Segments = append(m.out.Entry.Segments, segment)
		id = m.link(segment)[0].id()
	}
	t := m.tasks[id]
	t.Status, t.Due = graph.Delayed, due
	m.touch(t)
	m.schedule(t, due)
}

// queued tells that a delayed task's time has come, and it only lacks a worker.
func (m *Machine) queued(t *task) bool { return !t.Due.After(m.now) }
