package machine

import (
	"time"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// task is kept small, as a graph may have millions.
type task struct {
	*graph.Task
	dependants []graph.TaskID
	parent     *graph.TaskID
	id         graph.TaskID
	// blockers counts the tasks that must end first: those before it while it
	// is pending, and its children while it is expanded.
	blockers int32
	// after is the number of the last operation that held it up, or 0.
	after       int32
	status      graph.Status
	dirty       bool
	interrupted bool
	// recovers tells that it is part of a recovery.
	recovers bool
	// past is nil for a task that has not begun or is done.
	past    *graph.History
	attempt *attempt
	// turn is set from a conflict until the next invocation has ended.
	turn *turn
}

// attempt is what is known of a running task, and need not survive a crash.
type attempt struct {
	began time.Time
	// firstWaits holds when the attempt first waited under each limit.
	firstWaits map[time.Duration]time.Time
	waitingFor string
}

func (t *task) history() *graph.History {
	if t.past == nil {
		t.past = &graph.History{}
	}
	return t.past
}

func (t *task) progress() graph.Progress {
	progress := graph.Progress{Task: t.id, Status: t.status}
	if t.past != nil {
		progress.History = new(*t.past)
	}
	return progress
}

func (t *task) restore(progress graph.Progress) {
	t.status, t.past = progress.Status, nil
	if progress.History != nil && t.status != graph.Done {
		t.past = new(*progress.History)
	}
}

func (t *task) skipped() bool { return t.past != nil && t.past.Skipped }
