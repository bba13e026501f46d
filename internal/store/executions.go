package store

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// ExecutionID is unique across deployments. Later ones sort higher.
type ExecutionID string

// Status is where an execution stands, in Cloudify's words.
type Status string

// Terminated means success.
const (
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

// Display is the status for people.
func (s Status) Display() string {
	if s == Terminated {
		return "completed"
	}
	return string(s)
}

// Deadline is when an execution fails if it has not ended. The zero value is none.
type Deadline struct {
	// Allowed is how long it may run, and At is zero until it does.
	Allowed time.Duration `json:"allowed"`
	At      time.Time     `json:"at,omitzero"`
}

// From returns the deadline of a run that begins at start.
func (d Deadline) From(start time.Time) Deadline {
	if d.Allowed > 0 {
		d.At = start.Add(d.Allowed)
	}
	return d
}

// Passed tells whether there is a deadline, and it has come.
func (d Deadline) Passed(now time.Time) bool { return !d.At.IsZero() && !now.Before(d.At) }

// Execution is one run of a workflow on a deployment.
type Execution struct {
	ID         ExecutionID   `json:"id"`
	Deployment DeploymentKey `json:"deployment"`
	Blueprint  string        `json:"blueprint"`
	Workflow   string        `json:"workflow"`
	Parameters value.Map     `json:"parameters,omitempty"`
	DryRun     bool          `json:"dry_run,omitempty"`
	// Warnings tells what a dry run's graph does not, such as why the run would be refused.
	Warnings []string `json:"warnings,omitempty"`
	// StackAction is "" unless it was asked for through Heat's API.
	StackAction StackAction `json:"stack_action,omitempty"`
	// Update is nil for any other workflow.
	Update *plugins.Update `json:"update,omitempty"`
	// Digest is that of a dry run's graph, or for a run, the one that its graph must have, if any.
	Digest string `json:"digest,omitempty"`
	// Secrets are the texts among Parameters that are not to be shown.
	Secrets []string `json:"secrets,omitempty"`
	// Retries applies to the operations that set none of their own, and so
	// does RetryInterval, which is nil for a back-off.
	Retries       int            `json:"retries"`
	RetryInterval *time.Duration `json:"retry_interval,omitempty"`
	// WaitAfterFail is how long other branches go on after a failure.
	WaitAfterFail time.Duration `json:"wait_after_fail"`
	Deadline      Deadline      `json:"deadline,omitzero"`
	// Parent is the execution of another deployment that started this one, if any.
	Parent ExecutionID `json:"parent,omitempty"`
	// Group is the execution group that started it, if one did.
	Group string `json:"group,omitempty"`
	// StoppedByParent tells that Parent's cancel or deadline has reached it, so that it is resumed with Parent.
	StoppedByParent bool `json:"stopped_by_parent,omitempty"`

	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	// WindsDown tells that, while it is being cancelled, the operations that wait go on until its Deadline.
	WindsDown bool `json:"winds_down,omitempty"`
	// Resuming tells that the failed tasks are yet to be given a fresh start.
	Resuming bool `json:"resuming,omitempty"`
	// Undone tells that the execution failed and took back all that it did.
	Undone             bool      `json:"undone,omitempty"`
	TotalOperations    int       `json:"total_operations"`
	FinishedOperations int       `json:"finished_operations"`
	CreatedAt          time.Time `json:"created_at"`
	CreatedBy          string    `json:"created_by"`
	ScheduledFor       time.Time `json:"scheduled_for,omitzero"`
	StartedAt          time.Time `json:"started_at,omitzero"`
	EndedAt            time.Time `json:"ended_at,omitzero"`

	// Entries and Events count what the journal and the event log hold.
	Entries int `json:"entries,omitempty"`
	Events  int `json:"events,omitempty"`
	// EventsExpired tells that a note stands in the place of the events.
	EventsExpired bool `json:"events_expired,omitempty"`
}

var (
	executions = indexed[Execution]{table[*Execution]{"executions", "execution"}, executionProfile, member.id}
	// history lists each deployment's executions.
	history = table[ExecutionID]{"history", "execution"}
)

// Get returns one execution.
func (in ExecutionView) Get(id ExecutionID) (*Execution, error) {
	return executions.get(in.v, string(id))
}

// List returns a deployment's executions, oldest first, or with no id in
// k, those of all the tenant's deployments.
func (in ExecutionView) List(k DeploymentKey) ([]*Execution, error) {
	prefix := k.prefix()
	if k.ID == "" {
		prefix = under(k.Tenant)
	}
	ids, err := history.list(in.v, prefix)
	if err != nil {
		return nil, err
	}
	found := make([]*Execution, len(ids))
	for i, id := range ids {
		if found[i], err = in.Get(id); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Add lists a new execution under its deployment. PutExecution must follow.
func (in ExecutionTx) Add(e *Execution) { history.put(in.tx, e.Deployment.prefix()+string(e.ID), e.ID) }

// Put stores e.
func (in ExecutionTx) Put(e *Execution) {
	executions.set(in.tx, string(e.ID), e)
	if e.Status.Final() {
		assignments.delete(in.tx, string(e.ID))
	}
}

// PutProgress stores an execution of which only the counts have changed, and
// so spares the index a look.
func (in ExecutionTx) PutProgress(e *Execution) { executions.put(in.tx, string(e.ID), e) }

// Activate makes e the execution that holds d. The caller stores both.
func (in ExecutionTx) Activate(d *Deployment, e *Execution, now time.Time) {
	e.Status, e.EndedAt, e.Deadline = Started, time.Time{}, e.Deadline.From(now)
	if e.StartedAt.IsZero() {
		e.StartedAt = now
	}
	if d.Latest != "" && d.Latest != e.ID {
		in.DeleteJournal(d.Latest) // only the latest execution can be resumed
	}
	d.Latest, d.LatestStatus = e.ID, Started
}

func (in ExecutionTx) deleteAll(k DeploymentKey) error {
	ids, err := history.list(&in.tx.View, k.prefix())
	for _, id := range ids {
		executions.set(in.tx, string(id), nil)
		events.deleteAll(in.tx, under(string(id)))
		in.DeleteJournal(id)
	}
	history.deleteAll(in.tx, k.prefix())
	return err
}
