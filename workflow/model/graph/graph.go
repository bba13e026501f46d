// Package graph is what a planner yields and the executor runs: tasks, their
// order, and the record of how far each has come. All of it is stored, and the
// JSON names are short because a graph may have a million tasks.
//
// Its Go names are not promised to users.
package graph

import (
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// TaskID is a task's position in its graph.
type TaskID int32

// Number counts an execution's tasks from 1, so that 0 can stand for none.
func (id TaskID) Number() int32 { return int32(id) + 1 }

// Graph is one run of a workflow. It has no cycle.
type Graph struct {
	Tasks []Task `json:"tasks"`
	// Undo, if set, is what to remove again when a task fails for good.
	Undo *Edit `json:"undo,omitempty"`
	// Actions show a person what the graph does, and are not stored.
	Actions []Action `json:"-"`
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
	// IfPresent makes Leave void for an instance that does not exist.
	IfPresent bool `json:"if_present,omitempty"`
	// Step leads to the step of a procedure that the task is part of: its name, and for each
	// procedure that is inlined, the workflow's name and that of the step within it.
	Step []string `json:"step,omitempty"`
	// Expressions are as Inputs, but are evaluated at each attempt.
	Expressions value.Map `json:"expressions,omitempty"`
	// Milestone is one that Instance has passed once the task has ended.
	Milestone lifecycle.Milestone `json:"milestone,omitempty"`
	// Inputs overlay those that the blueprint gives.
	Inputs        value.Map `json:"in,omitempty"`
	IgnoreFailure bool      `json:"ignore,omitempty"`
	// UntilTrue repeats the operation until it gives a true result.
	UntilTrue bool `json:"until,omitempty"`
	// OnAgent tasks run on their host, or in a workflow's own process, and so take none of the manager's workers.
	OnAgent bool `json:"agent,omitempty"`
	// Converges tells that Instance matches its node once the task has ended: it
	// is owed nothing, and what checks have found is void.
	Converges bool `json:"settles,omitempty"`
	// Check has the operation's outcome recorded as a finding about Instance.
	Check bool `json:"check,omitempty"`

	Edit     *Edit     `json:"edit,omitempty"`
	FollowUp *FollowUp `json:"follow,omitempty"`
	// Function, if set, is one of the plugin that creates Instance, and stands
	// for an operation that no node maps. With no Instance, see RunsWorkflow.
	Function string `json:"function,omitempty"`
	// Adopts, if set, is the operation of an install whose work is taken over, and which does not run.
	Adopts string `json:"adopts,omitempty"`
	// Timeout bounds an operation that is unlikely to get an answer.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Continuation makes the task one that calls no plugin, but plans more of its
	// workflow from what has happened so far. Operation then words that for people.
	Continuation *Continuation `json:"sequel,omitempty"`
	Request      *Request      `json:"request,omitempty"`
}

// Continuation is what the later part of a workflow is planned from.
type Continuation struct {
	Kind       ContinuationKind `json:"kind"`
	Parameters value.Map        `json:"parameters,omitempty"`
	// Parent is the instance whose children it concerns, if not the whole deployment.
	Parent    plan.InstanceID   `json:"holder,omitempty"`
	Instances []plan.InstanceID `json:"instances,omitempty"`
	Round     int               `json:"round,omitempty"`
	// Limits holds the most that the preview has said may be done to each instance.
	Limits map[plan.InstanceID]plugins.Remedy `json:"limits,omitempty"`
	// Expects is the operation that is likely to be planned for the task's instance.
	Expects string `json:"expects,omitempty"`
	// Hook is the one to wait at, and Restriction the one that an update would break.
	Hook        plan.Hook        `json:"hook,omitempty"`
	Restriction plan.Restriction `json:"restriction,omitempty"`
	// Guard makes it one that plans nothing, and only tests.
	Guard *Guard `json:"guard,omitempty"`
	// Pause is how long to wait first.
	Pause time.Duration `json:"pause,omitempty"`
}

// ContinuationKind says what a continuation plans. It is stored, so no value may change.
type ContinuationKind string

// The kinds of continuation.
const (
	FollowValues    ContinuationKind = "follow_values"
	Decide          ContinuationKind = "decide"
	CleanUp         ContinuationKind = "clean_up"
	Pause           ContinuationKind = "pause"
	AwaitHook       ContinuationKind = "await_hook"
	Restrict        ContinuationKind = "restrict"
	RestoreCopies   ContinuationKind = "restore_copies"
	BeginRelease    ContinuationKind = "begin_release"
	RedirectTaken   ContinuationKind = "redirect_taken"
	Release         ContinuationKind = "release"
	ClaimTaken      ContinuationKind = "claim_taken"
	HealBroken      ContinuationKind = "heal_broken"
	ReinstallBroken ContinuationKind = "reinstall_broken"
	ReportBroken    ContinuationKind = "report_broken"
	ReportDrift     ContinuationKind = "report_drift"
	RecordAdopted   ContinuationKind = "record_adopted"

	TestFilter       ContinuationKind = "test_filter"
	TestPrecondition ContinuationKind = "test_precondition"
	ReportLeft       ContinuationKind = "report_left"
)

// AsksHeat tells the kinds that plan nothing, and are retried as an operation is.
func (k ContinuationKind) AsksHeat() bool { return k == BeginRelease || k == Release }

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
	if t.Step != nil {
		return "step " + strings.Join(t.Step, "/") + ": " + t.name()
	}
	return t.name()
}

func (t *Task) name() string {
	switch {
	case t.Continuation != nil && t.Instance != "":
		return string(t.Instance) + ": " + t.Operation
	case t.Continuation != nil:
		return t.Operation
	case t.RunsWorkflow():
		return "workflow " + t.Operation
	}
	short := t.Operation[strings.LastIndexByte(t.Operation, '.')+1:]
	if t.Link == nil {
		return string(t.Instance) + "." + short
	}
	return string(t.Instance) + "->" + string(t.Link.Target) + "|" + short
}
