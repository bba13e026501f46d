package machine

import (
	"container/heap"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Advance starts all that can start at now.
func (m *Machine) Advance(now time.Time) {
	m.now = now
	if len(m.failed) > 0 && m.stop == notStopping && (m.undo != nil || !now.Before(m.giveUpAt())) {
		m.stop = draining
	}
	for len(m.timers) > 0 && !m.timers[0].due.After(now) {
		// A follow-up that was put off has a timer for each time it was given.
		next := heap.Pop(&m.timers).(timer)
		if t := m.tasks[next.task]; t.status == graph.Running || t.history().Due.Equal(next.due) {
			m.enqueue(t)
		}
	}
	m.passTurns()
	if m.pendingFollowUps == 0 {
		m.instant, m.held = append(m.instant, m.held...), nil
	}
	m.passInstants()
	for t := m.pop(&m.remote); t != nil; t = m.pop(&m.remote) {
		m.dispatch(t, now)
	}
	for m.localInFlight < m.limits.Workers {
		t := m.pop(&m.local)
		if t == nil {
			break
		}
		m.dispatch(t, now)
	}
}

// instantsAtOnce bounds a transaction, which would otherwise begin every instance of a huge deployment.
const instantsAtOnce = 10_000

// passInstants leaves tasks for the next Advance only if that many are left, so
// that edits which follow each other are not parted.
func (m *Machine) passInstants() {
	for passed := 0; passed < instantsAtOnce || len(m.instant) < instantsAtOnce; passed++ {
		t := m.pop(&m.instant)
		if t == nil {
			return
		}
		m.pass(t)
	}
}

func (m *Machine) giveUpAt() time.Time { return m.failedAt.Add(m.limits.WaitAfterFail) }

// NextDue returns when Advance has something to do, if it ever has unasked.
func (m *Machine) NextDue() (time.Time, bool) {
	if len(m.instant) >= instantsAtOnce {
		return m.now, true
	}
	for len(m.timers) > 0 && !m.mayStart(m.tasks[m.timers[0].task]) {
		heap.Pop(&m.timers)
	}
	if lapse, found := m.nextLapse(); len(m.timers) == 0 || found && lapse.Before(m.timers[0].due) {
		return lapse, found
	}
	return m.timers[0].due, true
}

// Idle tells, after Advance, that nothing runs and nothing more will start.
func (m *Machine) Idle() bool {
	_, due := m.NextDue()
	return m.inFlight == 0 && !due
}

func (m *Machine) enqueue(t *task) {
	switch {
	case t.Operation == "" || t.skipped():
		m.instant = append(m.instant, t.id)
	case t.OnAgent:
		m.remote = append(m.remote, t.id)
	default:
		m.local = append(m.local, t.id)
	}
}

// pop drops the tasks that may not start: a stopped machine never goes on, and
// one that is restored queues them again.
func (m *Machine) pop(queue *[]graph.TaskID) *task {
	for len(*queue) > 0 {
		t := m.tasks[(*queue)[0]]
		*queue = (*queue)[1:]
		if m.mayStart(t) {
			return t
		}
	}
	return nil
}

func (m *Machine) mayStart(t *task) bool {
	goesOn := t.interrupted && (t.OnAgent || t.history().Memo[plugins.Detached] != nil)
	begun := t.status == graph.Running && t.Continuation == nil
	allowed := m.stop == notStopping || m.stop != halting && (t.FollowUp != nil || goesOn) ||
		m.stop == windingDown && begun || t.recovers && !m.askedToStop
	return allowed && t.status <= graph.Delayed
}

func (m *Machine) pass(t *task) {
	if t.skipped() {
		t.status, t.past = graph.Done, nil
		m.touch(t)
		m.release(t)
		return
	}
	if t.Edit != nil {
		if t.Edit.Displaces() && m.pendingFollowUps > 0 {
			m.held = append(m.held, t.id)
			return
		}
		m.out.Changes = append(m.out.Changes, Change{Edit: t.Edit})
	}
	m.setState(t, t.Enter)
	m.complete(t)
}

// dispatch invokes an operation. A poll within an attempt changes nothing
// durable, as the task is on record as running all along.
func (m *Machine) dispatch(t *task, now time.Time) {
	if t.attempt == nil {
		t.attempt = &attempt{began: now}
		t.status, t.history().Due = graph.Running, time.Time{}
		if t.interrupted && !t.OnAgent {
			t.history().Restarts++
		}
		m.touch(t)
		m.setState(t, t.Enter)
		m.notify(t, model.TaskStarted, startDetail(t))
	}
	m.inFlight++
	if !t.OnAgent {
		m.localInFlight++
	}
	m.out.Dispatches = append(m.out.Dispatches, Dispatch{
		Task: t.id, History: *t.history(), Spec: t.Task, Began: t.attempt.began,
		Interrupted: t.interrupted || t.history().Conflicts > 0,
	})
}

func startDetail(t *task) string {
	if t.interrupted {
		return " again after an interruption"
	}
	return ""
}

// complete ends a task, and lets go of those that it held up.
func (m *Machine) complete(t *task) {
	t.status, t.past, t.attempt = graph.Done, nil, nil
	m.touch(t)
	m.setState(t, t.Leave)
	if t.Converges {
		m.out.Changes = append(m.out.Changes, Change{Instance: t.Instance, Converges: true})
	}
	if t.Milestone != "" {
		m.out.Changes = append(m.out.Changes, Change{Instance: t.Instance, Milestone: t.Milestone})
	}
	m.trace(t)
	m.release(t)
}

func (m *Machine) release(t *task) {
	m.count(t)
	for _, id := range t.dependants {
		next := m.tasks[id]
		next.blockers--
		if next.blockers == 0 {
			m.enqueue(next)
		}
	}
	if t.parent != nil {
		parent := m.tasks[*t.parent]
		parent.blockers--
		if parent.blockers == 0 {
			m.rejoin(parent)
		}
	}
}

// trace notes, in the tasks that t held up, the operation that has just ended.
// The last note stays, and so the notes lead back along the critical path.
func (m *Machine) trace(t *task) {
	last := t.after
	if t.Operation != "" && t.Continuation == nil {
		last = t.id.Number()
	}
	if last == 0 {
		return
	}
	for _, id := range t.dependants {
		m.tasks[id].after = last
	}
	if t.parent != nil {
		m.tasks[*t.parent].after = last
	}
}

// rejoin goes on with a task whose children have all ended.
func (m *Machine) rejoin(t *task) {
	if t.Continuation != nil {
		m.succeed(t)
		return
	}
	t.status = graph.Running
	m.touch(t)
	m.enqueue(t)
}

func (m *Machine) count(t *task) {
	if t.Operation != "" {
		m.finished++
	}
	if t.FollowUp != nil {
		m.pendingFollowUps--
	}
}

func (m *Machine) succeed(t *task) {
	m.notify(t, model.TaskSucceeded, "")
	m.complete(t)
}

func (m *Machine) schedule(t *task, due time.Time) { heap.Push(&m.timers, timer{due, t.id}) }

type timer struct {
	due  time.Time
	task graph.TaskID
}

type timers []timer

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].due.Before(t[j].due) }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(x any)        { *t = append(*t, x.(timer)) }

func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}
