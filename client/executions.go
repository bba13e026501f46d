package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Status is where an execution stands.
type Status string

// Terminated means success. Scheduled is only the answer to a ScheduledTime.
const (
	Scheduled       Status = "scheduled"
	Queued          Status = "queued"
	Started         Status = "started"
	Cancelling      Status = "cancelling"
	ForceCancelling Status = "force_cancelling"
	Terminated      Status = "terminated"
	Failed          Status = "failed"
	Cancelled       Status = "cancelled"
)

// Final tells that nothing more happens unless the execution is resumed.
func (s Status) Final() bool { return s == Terminated || s == Failed || s == Cancelled }

// Execution is one run of a workflow on a deployment.
type Execution struct {
	ID         string `json:"id"`
	Workflow   string `json:"workflow_id"`
	Deployment string `json:"deployment_id"`
	Blueprint  string `json:"blueprint_id"`
	Status     Status `json:"status"`
	// StatusDisplay is Status, but "completed" for Terminated.
	StatusDisplay string    `json:"status_display"`
	Error         string    `json:"error"`
	Parameters    value.Map `json:"parameters"`
	DryRun        bool      `json:"is_dry_run"`
	System        bool      `json:"is_system_workflow"`
	StartedAt     Time      `json:"started_at"`
	EndedAt       Time      `json:"ended_at"`
	ScheduledFor  Time      `json:"scheduled_for"`
	// DeadlineAt is when it fails if it has not ended, or zero.
	DeadlineAt         Time `json:"deadline_at"`
	TotalOperations    int  `json:"total_operations"`
	FinishedOperations int  `json:"finished_operations"`
	// Digest is that of a dry run, or the one that a run was given.
	Digest string `json:"digest,omitempty"`
	// Resumable tells that it has ended, and that a resume would be accepted. A listing leaves it out.
	Resumable bool `json:"resumable,omitempty"`
	// Events counts the execution's events and logs so far.
	Events int `json:"event_count"`
	// Group is the execution group that started it, if one did.
	Group string `json:"execution_group_id,omitempty"`
	Origin
	// Warnings tells why the run would be refused that a dry run stands for.
	Warnings []string `json:"warnings,omitempty"`
	// Graph is set in the reply that starts a dry run.
	Graph *Graph `json:"graph,omitempty"`
}

// Graph is what a workflow would do.
type Graph struct {
	// Steps come after all that they follow.
	Steps []Step `json:"steps"`
	// Added and Removed are instances.
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Changes tells what becomes of each instance, and why.
	Changes []Change `json:"changes"`
}

// Step is one operation of a Graph.
type Step struct {
	// ID counts the steps from 1.
	ID int `json:"id"`
	// Name is short, for people: "web_a1b2c3.create".
	Name string `json:"name"`
	// Instance is the source if Target is set.
	Instance  string `json:"node_instance_id"`
	Target    string `json:"target_id,omitempty"`
	Operation string `json:"operation"`
	Function  string `json:"function"`
	After     []int  `json:"after"`
}

// NewExecution asks for a workflow to be run.
type NewExecution struct {
	Deployment            string    `json:"deployment_id"`
	Workflow              string    `json:"workflow_id"`
	Parameters            value.Map `json:"parameters,omitempty"`
	AllowCustomParameters Flag      `json:"allow_custom_parameters,omitempty"`
	// Force ignores the workflow's availability rules.
	Force  Flag `json:"force,omitempty"`
	DryRun Flag `json:"dry_run,omitempty"`
	// Preview is a dry run that leaves no execution behind. Its reply has no ID.
	Preview Flag `json:"preview,omitempty"`
	// Digest, from a dry run, has the request refused with Conflict if the plan has changed since.
	Digest string `json:"digest,omitempty"`
	// Queue waits for a busy deployment where the request would be refused.
	Queue Flag `json:"queue,omitempty"`
	Patience
	// ScheduledTime, such as 203001311830+0100, makes a schedule with one run instead.
	ScheduledTime string `json:"scheduled_time,omitempty"`
}

// Patience says how an execution bears failures. Nil stands for the manager's
// default, and the times are in seconds.
type Patience struct {
	WaitAfterFail     *float64 `json:"wait_after_fail,omitempty"`
	TaskRetries       *int     `json:"task_retries,omitempty"`
	TaskRetryInterval *float64 `json:"task_retry_interval,omitempty"`
	// Deadline is how long it may run. Past that it fails, and can be resumed.
	Deadline *float64 `json:"deadline,omitempty"`
}

// Action is what can be done to an execution.
type Action string

// Cancel lets running operations finish, and ForceCancel and Kill stop them.
// Resume and ForceResume both run again whatever has not succeeded.
const (
	Cancel      Action = "cancel"
	ForceCancel Action = "force-cancel"
	Kill        Action = "kill"
	Resume      Action = "resume"
	ForceResume Action = "force-resume"
)

// Steering is the request for an Action.
type Steering struct {
	Action Action `json:"action"`
	// Deadline, for a resume, is as in Patience and counts from now.
	Deadline *float64 `json:"deadline,omitempty"`
}

// StartExecution starts a workflow and returns at once.
func (c *Client) StartExecution(ctx context.Context, e NewExecution) (*Execution, error) {
	return submit[Execution](ctx, c, http.MethodPost, "/executions", e)
}

// SteerExecution cancels or resumes an execution.
func (c *Client) SteerExecution(ctx context.Context, id string, action Action) (*Execution, error) {
	return c.Steer(ctx, id, Steering{Action: action})
}

// Steer is SteerExecution with all that a Steering can say.
func (c *Client) Steer(ctx context.Context, id string, s Steering) (*Execution, error) {
	return submit[Execution](ctx, c, http.MethodPost, route("executions", id), s)
}

// Execution returns one execution.
func (c *Client) Execution(ctx context.Context, id string) (*Execution, error) {
	return get[Execution](ctx, c, route("executions", id), nil)
}

// Executions lists executions.
func (c *Client) Executions(ctx context.Context, query url.Values) (*List[Execution], error) {
	return get[List[Execution]](ctx, c, "/executions", query)
}
