// Package graph is what a planner yields and the executor runs: tasks, their
// order, and the record of how far each has come. All of it is stored, and the
// JSON names are short because a graph may have a million tasks.
package graph

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/lifecycle"
)

// TaskID is a task's position in its graph.
type TaskID int32

// Graph is one run of a workflow. It has no cycle.
type Graph struct {
	Tasks []Task `json:"tasks"`
	// Undo, if set, is what to remove again when a task fails for good.
	Undo *Edit `json:"undo,omitempty"`
}

// Task is one step. One with no Operation only orders others, sets a state or
// edits the topology, and is done within the transaction that reaches it.
type Task struct {
	After []TaskID `json:"a,omitempty"`
	// Instance is the source, for a relationship's operation.
	Instance  plan.InstanceID `json:"i,omitempty"`
	Operation string          `json:"o,omitempty"`
	Link      *Link           `json:"l,omitempty"`
	// Enter and Leave are Instance's states once the task has begun and ended.
	Enter lifecycle.State `json:"b,omitempty"`
	Leave lifecycle.State `json:"e,omitempty"`
	// Inputs overlay those that the blueprint gives.
	Inputs        value.Map `json:"in,omitempty"`
	IgnoreFailure bool      `json:"ignore,omitempty"`
	// UntilTrue repeats the operation until it gives a true result.
	UntilTrue bool `json:"until,omitempty"`
	// OnAgent tasks run on their host and so take none of the manager's workers.
	OnAgent  bool      `json:"agent,omitempty"`
	Edit     *Edit     `json:"edit,omitempty"`
	FollowUp *FollowUp `json:"follow,omitempty"`
}

// Link says to which relationship, and to which side of it, an operation belongs.
type Link struct {
	plan.Link
	OnTarget bool `json:"on_target,omitempty"`
}

// FollowUp makes a task call Function in place of its operation's own.
type FollowUp struct {
	Of       TaskID `json:"of"`
	Function string `json:"function"`
}

// Edit changes which instances there are.
type Edit struct {
	Add []*plan.Instance `json:"add,omitempty"`
	// Relink holds instances that stay, with their new links.
	Relink []*plan.Instance  `json:"relink,omitempty"`
	Remove []plan.InstanceID `json:"remove,omitempty"`
	// Counts holds the new count of each node or group that is scaled.
	Counts map[string]int `json:"counts,omitempty"`
}

// Subject returns what SELF, SOURCE and TARGET mean in the task's inputs.
func (t *Task) Subject() plan.Subject {
	if t.Link == nil {
		return plan.Subject{Self: t.Instance}
	}
	return plan.Subject{Source: t.Instance, Target: t.Link.Target}
}

// Self returns the instance for which the operation runs.
func (t *Task) Self() plan.InstanceID {
	if t.Link != nil && t.Link.OnTarget {
		return t.Link.Target
	}
	return t.Instance
}

// String names the task for people: "web_a1b2c3.create", "web_a1b2c3->db_d4e5f6|establish".
func (t *Task) String() string {
	short := t.Operation[strings.LastIndexByte(t.Operation, '.')+1:]
	if t.Link == nil {
		return string(t.Instance) + "." + short
	}
	return string(t.Instance) + "->" + string(t.Link.Target) + "|" + short
}
