package dsl

import (
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Evaluate returns a fresh copy of v in which each call is replaced by its
// result. A value.Map comes back as a map[string]any. An error starts with the
// position of the call that failed, and wraps any error of the scope.
func Evaluate(v any, subject plan.Subject, scope plan.Scope) (any, error) {
	tainted, err := EvaluateTainted(v, subject, scope)
	return value.Reveal(tainted), err
}

// EvaluateTainted is Evaluate, but leaves each secret, and all that was made from one, a value.Secret.
func EvaluateTainted(v any, subject plan.Subject, scope plan.Scope) (any, error) {
	env := expr.Env{Functions: functions(), Scope: scope, Subject: subject}
	return env.Evaluate(v)
}

// FromText reads the text of a K=V argument as p's type. If p declares none,
// the text takes the type of p's default where it can, and else stays a string.
func FromText(p plan.Parameter, text string) (any, error) { return param.FromText(p, text) }

// CheckParameter tests v against the type and constraints of p. A null passes
// where p is optional or has null as its default. The error is a diag.List.
func CheckParameter(name string, p plan.Parameter, v any) error {
	if v == nil && (p.Optional || (p.HasDefault && p.Default.V == nil)) {
		return nil
	}
	var report diag.Report
	param.Check(fmt.Sprintf("the parameter %q", name), p, v, diag.Pos{}, &report)
	return report.List().Err()
}
