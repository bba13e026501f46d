package heat

import (
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// hide is value.Hide for what may be unknown or omitted, which must stay as it is.
func hide(v, from any) any {
	if v == omitted || hasUnknown(v) {
		return v
	}
	return value.Hide(v, from)
}

// derive returns what convert makes of v, with the secrecy of v.
func derive(v any, convert func(plain any) (any, error)) (any, error) {
	result, err := convert(value.Reveal(v))
	if err != nil || !value.HasSecret(v) || hasUnknown(result) {
		return result, err
	}
	masked, _ := convert(value.Mask(v)) // what cannot be converted differs, and so is hidden
	return value.HideChanged(result, masked, v), nil
}

// hidePassed hides the value of a nested template's parameter. What its parent
// wrote in the open is to be hidden there too.
func (c *compilation) hidePassed(v any, given bool) any {
	if given {
		for _, text := range value.Strings(v) {
			c.hidden[text] = true
		}
	}
	return hide(v, nil)
}

// open reveals the outermost level of a secret that shapes the stack. What it holds stays secret.
func open(v any) any {
	secret, isSecret := value.AsSecret(v)
	if !isSecret || expr.IsCall(secret.V) {
		return v
	}
	switch whole := secret.V.(type) {
	case []any:
		items := make([]any, len(whole))
		for i, item := range whole {
			items[i] = hide(item, v)
		}
		return items
	case map[string]any:
		mapping := make(map[string]any, len(whole))
		for key, item := range whole {
			mapping[key] = hide(item, v)
		}
		return mapping
	}
	return secret.V
}

// callWithSecrets gives a function plain arguments, and taints what it makes of them.
func (e *evaluator) callWithSecrets(name string, args any, apply func(name string, args any) any) any {
	outer := e.secrets
	e.secrets = args
	result := apply(name, value.Reveal(args))
	e.secrets = outer
	if result == omitted || hasUnknown(result) {
		return result
	}
	if f, _ := functions().Lookup(name, unknown); !f.Embeds || stackFunctions[name] != nil {
		return hide(result, args)
	}
	// This second try is only for what may be shown, so its failures count for nothing.
	early, failure := e.early, e.failure
	e.early = true
	masked := apply(name, value.Mask(args))
	e.early, e.failure = early, failure
	return value.HideChanged(result, expr.Unescaped(masked), args)
}

// fitSecret keeps the value out of the cloud's checks, whose inputs are shown.
func (f *fitter) fitSecret(s schema, tainted any, path []string) any {
	names, plain := f.names, value.Reveal(tainted)
	outer := f.inSecret
	f.inSecret = true
	fitted := f.fit(s, plain, path)
	f.names, f.inSecret = names, outer
	if value.Equal(fitted, plain) {
		return tainted
	}
	return hide(fitted, tainted)
}
