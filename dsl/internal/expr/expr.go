// Package expr evaluates calls of the languages' intrinsic functions at run time.
// Its errors name kinds and keys but never values, which may be secrets.
package expr

import (
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// The limits on one evaluation, or on all those of one plan.
const (
	MaxDepth  = 2000
	MaxValues = 5_000_000
	MaxBytes  = 256 << 20
	// MaxText bounds one string that a function builds.
	MaxText = 16 << 20
)

// Function is one intrinsic function. It has either Pure or Live.
type Function struct {
	// Usage shows the arguments to a user who got them wrong.
	Usage string
	// Accepts checks the shape of arguments, of which any part may be a call.
	Accepts func(args any) bool
	// Pure computes the result from the arguments alone.
	Pure func(args any) (any, error)
	// Live computes it from the deployment, and returns a fresh value.
	Live func(e *Env, args any) (any, error)
	// Embeds tells that the function only arranges the texts that it is given. A
	// secret among them is then hidden where it lands, and else all the result is.
	Embeds bool
	// Reads is what its arguments are a path to, or 0. Own is the name by which that path means the subject's node.
	Reads plan.Referent
	Own   string
	// Lazy gives Live its arguments as they are written, to evaluate those that it needs.
	Lazy bool
}

// Functions holds them by name.
type Functions map[string]Function

// Lookup returns the named function, or an error if args do not suit it.
func (functions Functions) Lookup(name string, args any) (Function, error) {
	f, known := functions[name]
	if !known {
		return f, errors.New("there is no such function at run time")
	}
	if !IsCall(args) && !f.Accepts(args) {
		return f, fmt.Errorf("the arguments must be %s", f.Usage)
	}
	return f, nil
}

// Budget bounds the size of what expressions expand to.
type Budget struct{ values, bytes int }

// Spend counts v itself, not what it contains, and fails past the limits.
func (b *Budget) Spend(v any) error {
	text, _ := v.(string)
	b.values, b.bytes = b.values+1, b.bytes+len(text)
	if b.values > MaxValues || b.bytes > MaxBytes {
		return ErrTooLarge
	}
	return nil
}

var (
	// ErrTooLarge is for values past MaxValues or MaxBytes.
	ErrTooLarge = fmt.Errorf("values expand past the limit of %d items or %d MiB", MaxValues, MaxBytes>>20)
	// ErrTooDeep is for values that nest or refer to each other past MaxDepth.
	ErrTooDeep = fmt.Errorf("values nest or refer to each other past the limit of %d levels", MaxDepth)
)

// Env is the state of one evaluation.
type Env struct {
	Functions Functions
	Scope     plan.Scope
	Subject   plan.Subject
	budget    Budget
	depth     int
}

// Error is the failure of a call.
type Error struct {
	Function string
	Pos      diag.Pos
	Err      error
}

func (e *Error) Error() string {
	if e.Pos.File == "" {
		return fmt.Sprintf("%s: %v", e.Function, e.Err)
	}
	return fmt.Sprintf("%s: %s: %v", e.Pos, e.Function, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Evaluate returns a copy of v with each call replaced by its result. Secrets stay tainted.
func (e *Env) Evaluate(v any) (result any, err error) {
	if err := e.budget.Spend(v); err != nil {
		return nil, err
	}
	if e.depth >= MaxDepth {
		return nil, ErrTooDeep
	}
	e.depth++
	defer func() { e.depth-- }()
	switch v := v.(type) {
	case value.Map:
		return e.Evaluate(map[string]any(v))
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			e.budget.bytes += len(key)
			if out[key], err = e.Evaluate(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			if out[i], err = e.Evaluate(item); err != nil {
				return nil, err
			}
		}
		return out, nil
	case *value.Call:
		if result, err = e.call(v); err != nil && !errors.As(err, new(*Error)) {
			err = &Error{v.Name, v.Pos, err}
		}
		return result, err
	}
	return v, nil
}

func (e *Env) call(call *value.Call) (any, error) {
	if secret, isSecret := value.AsSecret(call); isSecret {
		return e.evaluateSecret(call, secret)
	}
	if f := e.Functions[call.Name]; f.Lazy && f.Accepts(call.Args) {
		return f.Live(e, call.Args)
	}
	args, err := e.Evaluate(call.Args)
	if err != nil {
		return nil, err
	}
	if value.HasSecret(args) {
		return e.callWithSecrets(call.Name, args)
	}
	f, err := e.Functions.Lookup(call.Name, args)
	if err != nil {
		return nil, err
	}
	return e.apply(f, args)
}

func (e *Env) apply(f Function, args any) (any, error) {
	if f.Pure != nil {
		result, err := f.Pure(args)
		if err != nil {
			return nil, err
		}
		return result, e.budget.SpendAll(result) // which may be far larger than the arguments
	}
	return f.Live(e, args)
}

// As changes the subject, and returns a function that undoes that.
func (e *Env) As(subject plan.Subject) (restore func()) {
	outer := e.Subject
	e.Subject = subject
	return func() { e.Subject = outer }
}

// SpendAll counts v and all that it contains, the arguments of calls included.
func (b *Budget) SpendAll(v any) error {
	err := b.Spend(v)
	switch v := v.(type) {
	case *value.Call:
		if err == nil {
			return b.SpendAll(v.Args)
		}
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			err = b.SpendAll(v[i])
		}
	case map[string]any:
		for key, item := range v {
			b.bytes += len(key)
			if err == nil {
				err = b.SpendAll(item)
			}
		}
	}
	return err
}
