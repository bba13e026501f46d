package graph

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Guard holds if any of its tests gives true when its task is reached.
type Guard struct {
	Tests []Test `json:"tests"`
	// Covers are the tasks that are passed over if it does not hold, each by its distance from the guard's own.
	Covers []TaskID `json:"covers,omitempty"`
	// Refusal, unless "", is what the task fails with instead.
	Refusal string `json:"refusal,omitempty"`
}

// Test is an expression with the instances that it is about.
type Test struct {
	Subject    plan.Subject `json:"subject"`
	Expression value.Box    `json:"expression"`
}
