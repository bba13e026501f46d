package model

import (
	"log/slog"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// EventType says what happened, in Cloudify's words where it has any.
type EventType string

// Log is the type of what an operation printed or logged.
const (
	Log               EventType = ""
	WorkflowStarted   EventType = "workflow_started"
	WorkflowSucceeded EventType = "workflow_succeeded"
	WorkflowFailed    EventType = "workflow_failed"
	WorkflowCancelled EventType = "workflow_cancelled"
	WorkflowStage     EventType = "workflow_stage"
	NodeEvent         EventType = "workflow_node_event"
	TaskStarted       EventType = "task_started"
	TaskWaiting       EventType = "task_waiting"
	TaskRescheduled   EventType = "task_rescheduled"
	TaskSucceeded     EventType = "task_succeeded"
	TaskFailed        EventType = "task_failed"
)

// These are the messages of the NodeEvents that the executor emits.
const (
	InstanceStarted = "Node instance started"
	InstanceDeleted = "Deleted node instance"
)

// Event is one line of an execution's story. Its message is already redacted.
type Event struct {
	Time    time.Time  `json:"t"`
	Type    EventType  `json:"y,omitempty"`
	Level   slog.Level `json:"l,omitempty"`
	Message string     `json:"m"`
	// Instance is the source if Target is set.
	Instance  plan.InstanceID `json:"i,omitempty"`
	Target    plan.InstanceID `json:"to,omitempty"`
	Node      plan.NodeID     `json:"n,omitempty"`
	Operation string          `json:"o,omitempty"`
	// Task numbers the operation within its execution. After is the one whose
	// end let it go on, or 0. Logs have neither.
	Task  int32 `json:"k,omitempty"`
	After int32 `json:"a,omitempty"`
}
