package expr

import (
	"errors"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Taint returns what f made of value.Reveal(args), with the secrecy that follows from args.
func (f Function) Taint(result, args any) any {
	return f.taint(result, args, f.Pure)
}

func (f Function) taint(result, args any, apply func(args any) (any, error)) any {
	if masked := value.Mask(args); f.Embeds && f.Accepts(masked) {
		if shown, err := apply(masked); err == nil {
			return value.HideChanged(result, Unescaped(shown), args)
		}
	}
	return value.Hide(result, args)
}

// Unescaped restores the placeholder in a URL.
func Unescaped(shown any) any {
	if text, isText := shown.(string); isText {
		return strings.ReplaceAll(text, url.QueryEscape(value.Redacted), value.Redacted)
	}
	return shown
}

// callWithSecrets gives a function plain arguments, so that none has to know of secrets.
func (e *Env) callWithSecrets(name string, args any) (any, error) {
	plain := value.Reveal(args)
	f, err := e.Functions.Lookup(name, plain)
	if err != nil {
		return nil, err
	}
	apply := func(args any) (any, error) { return e.apply(f, args) }
	result, err := apply(plain)
	if err != nil {
		if scrubbed := value.Scrub(err.Error(), args); scrubbed != err.Error() {
			err = errors.New(scrubbed)
		}
		return nil, err
	}
	// What a live function has read may hold secrets of its own.
	if value.HasSecret(result) {
		return value.Hide(result, args), nil
	}
	return f.taint(result, args, apply), nil
}

func (e *Env) evaluateSecret(tainted any, secret value.Secret) (any, error) {
	if !HasCall(secret.V) {
		return tainted, e.budget.SpendAll(secret.V)
	}
	v, err := e.Evaluate(secret.V)
	return value.Hide(v, tainted), err
}

// Attribute returns one of an instance's runtime properties with its secrets tainted.
func (e *Env) Attribute(id plan.InstanceID, name string) (v any, found bool) {
	v, found = e.Scope.RuntimeProperties(id)[name]
	return e.TaintAttribute(id, name, v), found
}

// TaintAttribute taints the secrets in what was read of an instance under a name.
func (e *Env) TaintAttribute(id plan.InstanceID, name string, v any) any {
	if tracker, taints := e.Scope.(plan.TaintTracker); taints && v != nil {
		return tracker.TaintAttribute(id, name, v)
	}
	return v
}

// StoredSecret returns one of the tenant's secrets, tainted.
func (e *Env) StoredSecret(key string) (any, error) {
	if tracker, taints := e.Scope.(plan.TaintTracker); taints {
		return tracker.TaintedSecret(key)
	}
	text, err := e.Scope.Secret(key)
	return value.Hide(text, nil), err
}
