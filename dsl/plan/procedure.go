package plan

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// RunProcedure is the Function of a workflow that is only its Procedure.
const RunProcedure = "procedure"

// ParameterCall stands in a procedure for the workflow's parameter that its argument names.
const ParameterCall = "(parameter)"

// StandardParameter has an install or an uninstall pass over its Procedure.
const StandardParameter = "standard"

// Procedure is a workflow that is written out as steps. They form no loop, and neither do those that it inlines.
type Procedure struct {
	// Preconditions must all give true, or the workflow does not begin.
	Preconditions []Condition `json:"preconditions,omitempty"`
	// Steps come after all that name them.
	Steps []Step `json:"steps,omitempty"`
	// Defaults holds those of the parameters that hold a call or a secret, and so are not declared.
	Defaults value.Map `json:"defaults,omitempty"`
	// Helpers are nodes that no step can name. They are made and deleted with those that need them.
	Helpers []NodeID `json:"helpers,omitempty"`
}

// Condition is an expression that gives a boolean.
type Condition struct {
	// Node, unless "", has it tested for each of that node's instances.
	Node NodeID    `json:"node,omitempty"`
	Test value.Box `json:"test"`
	Pos  diag.Pos  `json:"pos,omitzero"`
}

// Step begins once all that name it in OnSuccess have succeeded, or after one that names it in OnFailure has failed.
// One that none names begins at once.
type Step struct {
	Name string `json:"name"`
	// Targets all have the same number of activities, and inline the same procedures.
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

// ActivityKind says what an Activity does.
type ActivityKind string

// The kinds of activity. They are stored.
const (
	// Call runs the operation Name, if that is mapped.
	Call ActivityKind = "call"
	// Create runs the lifecycle's create for an instance that does not exist, and is Call for one that does.
	Create ActivityKind = "create"
	// Delete runs the lifecycle's delete for an instance that exists.
	Delete ActivityKind = "delete"
	// Install and Uninstall do with the one instance what those workflows would.
	Install   ActivityKind = "install"
	Uninstall ActivityKind = "uninstall"
	// Inline runs the procedure of the workflow Name, once for the whole step.
	Inline ActivityKind = "inline"
)

// Activity is one thing that a step does.
type Activity struct {
	Kind ActivityKind `json:"kind"`
	Name string       `json:"name,omitempty"`
	// Inputs overlay those of the operation, or are the parameters of the workflow.
	Inputs value.Map `json:"inputs,omitempty"`
	// State, unless "", is how far a Call brings an instance that exists. Only an uninstall takes one past started.
	State string `json:"state,omitempty"`
}
