package plan

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// RunProcedure is the Function of a workflow whose steps are in the plan.
const RunProcedure = "procedure"

// ParameterCall stands in a procedure for the workflow's parameter that its argument names.
const ParameterCall = "(parameter)"

// Procedure is a workflow that is written out as steps. They form no loop.
type Procedure struct {
	// Preconditions must all give true, or the workflow does not begin.
	Preconditions []Condition `json:"preconditions,omitempty"`
	Steps         []Step      `json:"steps,omitempty"`
}

// Condition is an expression that gives a boolean.
type Condition struct {
	// Node, unless "", has it tested for each of that node's instances.
	Node NodeID    `json:"node,omitempty"`
	Test value.Box `json:"test"`
	Pos  diag.Pos  `json:"pos,omitzero"`
}

// Step begins once all that name it in OnSuccess have succeeded, or one that names it in OnFailure has failed.
// One that none names begins at once.
type Step struct {
	Name      string       `json:"name"`
	Targets   []StepTarget `json:"targets,omitempty"`
	OnSuccess []string     `json:"on_success,omitempty"`
	OnFailure []string     `json:"on_failure,omitempty"`
}

// StepTarget is what a step does with each instance of one node.
type StepTarget struct {
	Node NodeID `json:"node"`
	// Toward, unless "", makes the operations those of the node's relationship to that other one.
	Toward NodeID `json:"toward,omitempty"`
	// Filter is absent, or must give true for an instance when the step begins.
	Filter value.Box `json:"filter,omitzero"`
	// Activities are done in turn.
	Activities []Activity `json:"activities"`
}

// ActivityKind says what the Name of an Activity is.
type ActivityKind string

// Delegate has a workflow such as install done for the one instance, and Inline has another procedure run whole.
const (
	CallOperation ActivityKind = "call_operation"
	SetState      ActivityKind = "set_state"
	Delegate      ActivityKind = "delegate"
	Inline        ActivityKind = "inline"
)

// Activity is one thing that a step does.
type Activity struct {
	Kind ActivityKind `json:"kind"`
	Name string       `json:"name"`
	// Inputs overlay those of the operation, or are the parameters of the workflow.
	Inputs value.Map `json:"inputs,omitempty"`
	Pos    diag.Pos  `json:"pos,omitzero"`
}
