package graph

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Status is where a task stands. The numbers are stored.
type Status uint8

const (
	// Pending tasks have not begun their present attempt.
	Pending Status = iota
	// Running tasks may be acting, also between the polls of a wait.
	Running
	// Delayed tasks begin an attempt at their Due time.
	Delayed
	// Expanded tasks wait for the children that they added. A continuation then
	// ends, and an operation is called again.
	Expanded
	// Done tasks succeeded, or failed where failure is ignored.
	Done
	// Failed tasks hold up their dependants until the execution is resumed.
	Failed
	// Abandoned tasks will never run, as their graph is being undone, or else not until a
	// workflow's function asks for them again.
	Abandoned
)

// Progress is the durable state of one task.
type Progress struct {
	Task   TaskID `json:"t"`
	Status Status `json:"s,omitempty"`
	// History is nil for most, which keeps the journal of a large graph small in memory.
	*History
}

// History is what a task's attempts have left for the next. It means nothing once the task is done.
type History struct {
	// Attempt counts all failed attempts; Retry, those since the last resume.
	Attempt int32     `json:"n,omitempty"`
	Retry   int32     `json:"r,omitempty"`
	Due     time.Time `json:"due,omitzero"`
	// Restarts counts how often in a row the operation has begun again after its process died.
	Restarts int32 `json:"restarts,omitempty"`
	// Conflicts counts the attempts that met a conflict. What they did is not known to the next.
	Conflicts int32 `json:"conflicts,omitempty"`
	// Skipped tells that a guard has declined the task, which then only keeps its place in the order.
	Skipped bool `json:"skipped,omitempty"`
	// Answered tells that a recovery has been added since the task failed.
	Answered bool `json:"answered,omitempty"`
	// Nested counts the operation's calls of Nest that have been dealt with.
	Nested int32     `json:"nested,omitempty"`
	Memo   value.Map `json:"memo,omitempty"`
	Error  string    `json:"error,omitempty"`
}

// Segment is a graph as it joins an execution. Its task ids count from its own
// first task, and are shifted past those of all earlier segments.
type Segment struct {
	Graph
	// Parent, if set, is the task that ends when the segment has.
	Parent *TaskID `json:"parent,omitempty"`
	// Undoes marks the segment that carries out an earlier one's Undo.
	Undoes bool `json:"undoes,omitempty"`
	// Recovers marks one that answers failures.
	Recovers bool `json:"recovers,omitempty"`
}

// Entry is what one transaction adds to an execution's journal. Replaying the
// entries in order gives back the graph and the progress of each task.
type Entry struct {
	Segments []Segment  `json:"segments,omitempty"`
	Progress []Progress `json:"progress,omitempty"`
	Results  []Result   `json:"results,omitempty"`
}
