// Package machine decides what an execution does next. It has no clock, disk
// or goroutine: its owner tells it the time and the outcomes, and takes its
// Output, which must be made durable before any of it is dispatched.
package machine

import (
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Limits bound one execution.
type Limits struct {
	// Workers is how many operations may run at once, agents' not counted.
	Workers int
	// WaitAfterFail is how long new tasks still start after a failure.
	WaitAfterFail time.Duration
}

// Output is all that has been decided since it was last taken.
type Output struct {
	Entry graph.Entry
	// Changes must be applied to the topology in order.
	Changes    []Change
	Dispatches []Dispatch
}

// Change is one of: an edit, a new state for Instance, that Instance converges
// or passes a milestone, or a notice about Task.
type Change struct {
	Edit *graph.Edit

	Instance  plan.InstanceID
	State     lifecycle.State
	IfPresent bool
	Converges bool
	Milestone lifecycle.Milestone

	Task   *graph.Task
	Notice model.EventType
	Detail string
	// Ignored tells that the graph goes on from a failure.
	Ignored bool
	// Number and After are as in model.Event.
	Number, After int32
}

// Dispatch is one invocation of an operation.
type Dispatch struct {
	Task graph.TaskID
	graph.History
	Spec *graph.Task
	// Began is when the attempt did, which its timeout counts from.
	Began       time.Time
	Interrupted bool
}

// Machine is one execution's state.
type Machine struct {
	limits Limits
	tasks  []*task
	undo   *graph.Edit
	// undoFrom is the first task of the segment that undoes the others.
	undoFrom graph.TaskID

	// Unblocked tasks wait in instant if they have no operation, else in
	// local or remote, by where they run.
	instant, local, remote []graph.TaskID
	timers                 timers
	lines                  []*line
	// held are the removals that wait for the follow-ups, which need their instances.
	held      []graph.TaskID
	followUps map[graph.FollowUp]graph.TaskID
	requested requested

	inFlight, localInFlight int
	pendingFollowUps        int
	total, finished         int
	failed                  []graph.TaskID
	failedAt                time.Time
	stop                    stopMode
	// askedToStop tells that stop is not only the result of a failure.
	askedToStop bool
	// now is the time of the last Advance.
	now time.Time

	dirty []graph.TaskID
	out   Output
}

type stopMode uint8

const (
	notStopping stopMode = iota
	// windingDown is draining that also sees the operations through which have begun.
	windingDown
	// draining starts only follow-ups and what an agent may still be running, and halting nothing at all.
	draining
	halting
)

// New returns a machine with no tasks.
func New(limits Limits) *Machine {
	return &Machine{limits: limits, followUps: map[graph.FollowUp]graph.TaskID{}, requested: newRequested()}
}

// Add puts a graph's tasks into the execution.
func (m *Machine) Add(g graph.Graph) { m.add(graph.Segment{Graph: g}) }

func (m *Machine) add(segment graph.Segment) {
	m.out.Entry.Segments = append(m.out.Entry.Segments, segment)
	for _, t := range m.link(segment) {
		if t.blockers == 0 {
			m.enqueue(t)
		}
	}
}

// link appends a segment's tasks with their edges, and returns them.
func (m *Machine) link(segment graph.Segment) []*task {
	first := graph.TaskID(len(m.tasks))
	block := make([]task, len(segment.Tasks))
	m.tasks = slices.Grow(m.tasks, len(block))
	for i := range block {
		spec := &segment.Tasks[i]
		block[i].Task, block[i].id = spec, first+graph.TaskID(i)
		block[i].parent, block[i].blockers = segment.Parent, int32(len(spec.After))
		for _, before := range spec.After {
			block[before].dependants = append(block[before].dependants, block[i].id)
		}
		if segment.Parent != nil {
			block[i].after = m.tasks[*segment.Parent].after
		}
		block[i].recovers = segment.Recovers || segment.Parent != nil && m.tasks[*segment.Parent].recovers
		m.tasks = append(m.tasks, &block[i])
		if spec.Operation != "" {
			m.total++
		}
		if spec.FollowUp != nil {
			m.pendingFollowUps++
			m.followUps[*spec.FollowUp] = block[i].id
		}
	}
	if segment.Parent != nil {
		m.tasks[*segment.Parent].blockers += int32(len(block))
	}
	if segment.Undo != nil {
		m.undo = segment.Undo
	}
	if segment.Undoes {
		m.undo, m.undoFrom = nil, first
	}
	return m.tasks[first:]
}

func (m *Machine) touch(t *task) {
	if !t.dirty {
		t.dirty = true
		m.dirty = append(m.dirty, t.id)
	}
}

func (m *Machine) notify(t *task, notice model.EventType, detail string) {
	m.out.Changes = append(m.out.Changes,
		Change{Task: t.Task, Notice: notice, Detail: detail, Number: t.id.Number(), After: t.after})
}

func (m *Machine) setState(t *task, state lifecycle.State) {
	if state != "" {
		m.out.Changes = append(m.out.Changes, Change{Instance: t.Instance, State: state, IfPresent: t.IfPresent})
	}
}

// Remember makes memo the task's durable note.
func (m *Machine) Remember(id graph.TaskID, memo value.Map) {
	m.tasks[id].history().Memo = memo
	m.touch(m.tasks[id])
}

// Take returns the output so far, and begins a new one.
func (m *Machine) Take() Output {
	out := m.out
	out.Entry.Progress = slices.Grow(out.Entry.Progress, len(m.dirty))
	for _, id := range m.dirty {
		m.tasks[id].dirty = false
		out.Entry.Progress = append(out.Entry.Progress, m.tasks[id].progress())
	}
	// The next output is likely to be as long as this one.
	m.out, m.dirty = Output{}, m.dirty[:0]
	m.out.Changes = slices.Grow(m.out.Changes, len(out.Changes))
	m.out.Dispatches = slices.Grow(m.out.Dispatches, len(out.Dispatches))
	return out
}

// Operations counts the operations that have ended, and all of them.
func (m *Machine) Operations() (finished, total int) { return m.finished, m.total }

// InFlight counts the dispatches that have not been reported.
func (m *Machine) InFlight() int { return m.inFlight }
