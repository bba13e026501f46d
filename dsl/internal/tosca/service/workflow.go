package service

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Workflow is an imperative one. Its expressions read its parameters through plan.ParameterCall.
type Workflow struct {
	Parameters map[string]plan.Parameter
	// Defaults is as in plan.Procedure.
	Defaults      value.Map
	Preconditions []plan.Condition
	// Steps come after all that name them.
	Steps []Step
	Pos   diag.Pos
}

// Step is one of a workflow. It has a target for each node or relationship that it is about.
type Step struct {
	Name                 string
	Targets              []StepTarget
	OnSuccess, OnFailure []string
}

// StepTarget is what a step does with a node, or with Requirement, with that node's relationship to Toward.
type StepTarget struct {
	Node, Toward plan.NodeID
	Requirement  string
	// Filter is nil, or gives a boolean.
	Filter any
	// Host is the step's operation_host, or "".
	Host       string
	Activities []Activity
}

// ActivityKind is the keyname of an activity.
type ActivityKind string

// The kinds of activity.
const (
	CallOperation ActivityKind = "call_operation"
	SetState      ActivityKind = "set_state"
	Delegate      ActivityKind = "delegate"
	Inline        ActivityKind = "inline"
)

// Activity is one thing that a step does.
type Activity struct {
	Kind ActivityKind
	// Name is the FullName of an operation, which may have no implementation, or else a state or a workflow.
	Name string
	// Role is that of the operation's interface.
	Role   Role
	Inputs value.Map
	Pos    diag.Pos
}
