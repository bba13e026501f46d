package graph

import "github.com/cfy-go/cfy-go/dsl/value"

// RunsWorkflow tells that the task is a custom workflow's own function. Its Operation
// is the workflow's name. Nothing else is planned: the function asks for each step.
func (t *Task) RunsWorkflow() bool { return t.Instance == "" && t.Function != "" }

// Request marks a task that a custom workflow's function has asked for: an operation, the
// start or the end of a modification, or only a note of what the function has been told.
type Request struct {
	// Key is the same when the function is run again and asks for the same step.
	Key string `json:"key"`
	// Detour tells that a step had failed by then, or that the execution was
	// stopping. After a resume the function may not come this way.
	Detour bool `json:"detour,omitempty"`
	// Retries, if set, stands for the operation's max_retries.
	Retries      *int          `json:"retries,omitempty"`
	Answer       *Answer       `json:"answer,omitempty"`
	Modification *Modification `json:"modification,omitempty"`
	// Undoes is the key of the step that this one takes back.
	Undoes string `json:"undoes,omitempty"`
}

// Answer is what the API has told a workflow's function.
type Answer struct {
	Status int    `json:"status"`
	Body   []byte `json:"body"`
	// Read tells that asking again would change nothing.
	Read bool `json:"read,omitempty"`
}

// Modification is a change of counts that a workflow's function carries out itself.
type Modification struct {
	ID string `json:"id"`
	// Finish removes the instances that go, and Rollback those that its start has added.
	Finish   *Edit `json:"finish"`
	Rollback *Edit `json:"rollback"`
}

// Result is what a requested operation has left for the function that waits for it.
type Result struct {
	Task  TaskID    `json:"t"`
	Value value.Box `json:"value,omitzero"`
	// Recoverable tells that it has failed, and that another attempt might not.
	Recoverable bool `json:"recoverable,omitempty"`
}
