package cloud

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Step is one invocation of an operation. Each plugin embeds it in a step of its own.
type Step struct {
	Owner
	// Properties are those of the instance for which the operation runs.
	Properties Object
	// Updating tells that the resource exists, and a body is built to compare it with.
	Updating bool
}

// Driver is what the steps of one plugin share.
type Driver struct {
	Pool
	// SettleFunction and Shares are for each step's Owner.
	SettleFunction string
	Shares         bool
}

// NewStep lays configs over the credentials that the call has by itself. In a
// relationship the owner is the source, whichever side runs the operation.
func (d *Driver) NewStep(call *plugins.Call, configs ...Object) (Step, error) {
	credentials, err := ResolveFor(call, configs...)
	if err != nil {
		return Step{}, err
	}
	for _, secret := range credentials.Secrets() {
		holds := func(config Object) bool { return slices.Contains(value.Strings(map[string]any(config)), secret) }
		if slices.ContainsFunc(configs, holds) {
			call.Engine.Conceal(secret)
		} else {
			call.ConcealOwn(secret)
		}
	}
	instance := cmp.Or(call.Source, call.Self)
	owner := Owner{
		Client: d.Client(credentials), Call: call, Instance: instance,
		SettleFunction: d.SettleFunction, Shares: d.Shares, claims: &ledger{instance: instance},
	}
	return Step{Owner: owner, Properties: Object(call.Self.Properties)}, owner.claims.read()
}

// Action is the work of an operation, on a plugin's own step.
type Action[S any] func(context.Context, S) error

// Run does nothing for nil.
func (act Action[S]) Run(ctx context.Context, step S) error {
	if act == nil {
		return nil
	}
	return act(ctx, step)
}

// Hook is a type's own part in an action. It gets a request's body, or a resource.
type Hook[S any] func(context.Context, S, Object) error

// Run does nothing for nil.
func (hook Hook[S]) Run(ctx context.Context, step S, object Object) error {
	if hook == nil {
		return nil
	}
	return hook(ctx, step, object)
}

// Starter makes a plugin's own step for a call.
type Starter[S any] func(*plugins.Call) (S, error)

// Operation runs an action on a new step at each invocation.
func (start Starter[S]) Operation(act Action[S]) plugins.Operation {
	return start.Query(func(ctx context.Context, step S) (any, error) { return nil, act(ctx, step) })
}

// Query is Operation for work that has a result.
func (start Starter[S]) Query(ask func(context.Context, S) (any, error)) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		step, err := start(call)
		if err != nil {
			return nil, err
		}
		return ask(ctx, step)
	}
}

// Preflight runs a check, and returns only an error that should refuse the
// execution. A cloud that is there but in trouble gives none: the run will retry.
func (start Starter[S]) Preflight(ctx context.Context, call *plugins.Call, check Action[S]) error {
	if _, err := start.Operation(check)(ctx, call); IsFatal(err) || isUnreachable(err) {
		return err
	}
	return nil
}
