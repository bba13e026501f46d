package machine

import (
	"errors"
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

const (
	firstPoll    = 100 * time.Millisecond
	longestPoll  = 5 * time.Second
	firstRetry   = 250 * time.Millisecond
	longestRetry = 15 * time.Second
	// restPerPoll is how many times its own length a poll of a cloud is followed by a pause.
	restPerPoll = 3
	// retriesBeforeIgnoring take about a minute.
	retriesBeforeIgnoring = 8
)

// Outcome is how an invocation ended.
type Outcome struct {
	Err error
	// Result is kept only of a task that a workflow's function has asked for.
	Result any
	// CutOff tells that it was stopped from outside, so that Err says nothing
	// about the operation.
	CutOff bool
	// Declined tells that the task is a guard that does not hold.
	Declined bool
	// Children, if there are any, must end before the task does.
	Children graph.Graph
	// Nested is the task's new graph.History.Nested, if it has Children.
	Nested int32
	// Queued is how long it waited for its turn, which its timeout leaves out.
	Queued time.Duration
	// Took is how long it ran after that.
	Took time.Duration
	// OwnsResources has a failure that is to be ignored retried first, as
	// giving up may leave something in a cloud.
	OwnsResources bool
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
	t.attempt.began = t.attempt.began.Add(outcome.Queued)
	wait, waiting := errors.AsType[*plugins.WaitError](outcome.Err)
	conflict, conflicts := errors.AsType[*plugins.ConflictError](outcome.Err)
	t.turn = nil
	if t.history().Restarts > 0 {
		t.history().Restarts = 0
		m.touch(t)
	}
	switch {
	case outcome.CutOff:
	case conflicts:
		m.awaitTurn(t, conflict, outcome.Took)
	case waiting:
		m.wait(t, wait, outcome, now)
	case outcome.Err != nil:
		m.retryOrFail(t, outcome, now)
	case len(outcome.Children.Tasks) > 0:
		t.status, t.history().Nested = graph.Expanded, outcome.Nested
		m.touch(t)
		m.add(graph.Segment{Graph: outcome.Children, Parent: &id})
	case outcome.Declined:
		for _, distance := range t.Continuation.Guard.Covers {
			m.tasks[id+distance].history().Skipped = true
			m.touch(m.tasks[id+distance])
		}
		m.succeed(t)
	default:
		m.succeed(t)
	}
	m.keepResult(t, outcome)
}

// wait polls at a tenth of the time waited so far, so that a wait ends at most
// a tenth late and a long one makes few calls. A cloud that is slow to answer is
// asked less often, as each poll takes from the work that is awaited.
func (m *Machine) wait(t *task, wait *plugins.WaitError, outcome Outcome, now time.Time) {
	a := t.attempt
	if a.firstWaits == nil {
		a.firstWaits = map[time.Duration]time.Time{}
	}
	if a.firstWaits[wait.Limit].IsZero() {
		a.firstWaits[wait.Limit] = now
	}
	waited := now.Sub(a.firstWaits[wait.Limit])
	if waited >= wait.Limit {
		m.fail(t, fmt.Sprintf("gave up after %s of %v", wait.Limit, wait), now)
		return
	}
	if wait.For != a.waitingFor {
		a.waitingFor = wait.For
		m.notify(t, model.TaskWaiting, wait.For)
	}
	pause := max(firstPoll, waited/10)
	if outcome.OwnsResources {
		pause = max(pause, restPerPoll*outcome.Took)
	}
	m.schedule(t, now.Add(min(pause, longestPoll, wait.Limit-waited)))
}

func (m *Machine) retryOrFail(t *task, outcome Outcome, now time.Time) {
	history := t.history()
	_, fatal := errors.AsType[*plugins.FatalError](outcome.Err)
	request, requested := errors.AsType[*plugins.RetryError](outcome.Err)
	spent := outcome.MaxRetries != plan.Unbounded && int(history.Retry) >= outcome.MaxRetries
	ignored := t.IgnoreFailure && !requested && (!outcome.OwnsResources || history.Retry >= retriesBeforeIgnoring)
	if fatal || spent || ignored {
		attempt := history.Attempt
		m.fail(t, outcome.Err.Error(), now)
		if errors.Is(outcome.Err, plugins.ErrUnanswered) {
			history.Attempt = attempt // so that a resume asks for the same call
		}
		return
	}
	pause := min(firstRetry<<min(history.Retry, 10), longestRetry)
	if outcome.Interval != nil {
		pause = *outcome.Interval
	}
	if requested && request.After > 0 {
		pause = request.After
	}
	m.endAttempt(t, graph.Delayed)
	history.Retry++
	history.Due = now.Add(pause)
	m.schedule(t, history.Due)
	count := fmt.Sprint(history.Retry)
	if outcome.MaxRetries != plan.Unbounded {
		count = fmt.Sprintf("%d/%d", history.Retry, outcome.MaxRetries)
	}
	m.notify(t, model.TaskRescheduled, fmt.Sprintf("%v [retry %s in %s]", outcome.Err, count, pause))
}

func (m *Machine) endAttempt(t *task, status graph.Status) {
	t.status, t.attempt, t.interrupted = status, nil, false
	t.history().Attempt++
	m.touch(t)
}

func (m *Machine) fail(t *task, reason string, now time.Time) {
	if t.IgnoreFailure && t.Request == nil {
		m.notify(t, model.TaskFailed, reason+" [ignored]")
		m.out.Changes[len(m.out.Changes)-1].Ignored = true
		m.complete(t)
		return
	}
	m.notify(t, model.TaskFailed, reason)
	m.endAttempt(t, graph.Failed)
	t.history().Error = reason
	m.recordFailure(t, now)
}

func (m *Machine) recordFailure(t *task, now time.Time) {
	if t.Request != nil {
		m.requested.failed = true
		m.count(t)
		return
	}
	if len(m.failed) == 0 {
		m.failedAt = now
	}
	// A follow-up that has failed is still owed, and holds back removals until a resume.
	m.failed = append(m.failed, t.id)
}

// FollowUp adds a task that calls function as task of did, at due.
func (m *Machine) FollowUp(of graph.TaskID, function string, due time.Time) {
	key := graph.FollowUp{Of: of, Function: function}
	id, known := m.followUps[key]
	if known && m.tasks[id].status == graph.Delayed && !due.After(m.tasks[id].history().Due) {
		return
	}
	if !known || m.tasks[id].status != graph.Delayed || m.queued(m.tasks[id]) {
		origin := m.tasks[of]
		segment := graph.Segment{Graph: graph.Graph{Tasks: []graph.Task{{
			Instance: origin.Instance, Operation: origin.Operation, Link: origin.Link,
			Inputs: origin.Inputs, IgnoreFailure: origin.IgnoreFailure, FollowUp: &key,
		}}}}
		m.out.Entry.Segments = append(m.out.Entry.Segments, segment)
		id = m.link(segment)[0].id
	}
	t := m.tasks[id]
	t.status, t.history().Due = graph.Delayed, due
	m.touch(t)
	m.schedule(t, due)
}

// queued tells that a delayed task's time has come, and it only lacks a worker.
func (m *Machine) queued(t *task) bool { return !t.history().Due.After(m.now) }
