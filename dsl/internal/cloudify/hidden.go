package cloudify

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// hide is value.Hide for what may be unknown, which must stay as it is.
func hide(v, from any) any {
	if v == unknown {
		return v
	}
	return value.Hide(v, from)
}

func (r *resolver) resolveSecret(tainted any, secret value.Secret, s scope) any {
	v := r.resolve(secret.V, s)
	if expr.HasCall(secret.V) {
		return hide(v, tainted)
	}
	return tainted
}

// callWithSecrets gives a function plain arguments, and taints what it makes of them.
func (r *resolver) callWithSecrets(call, written *value.Call, s scope) any {
	outer := r.hidden
	r.hidden = call.Args
	result := r.apply(&value.Call{Name: call.Name, Args: value.Reveal(call.Args), Pos: call.Pos}, written, s)
	r.hidden = outer
	f, _ := functions().Lookup(call.Name, unknown)
	switch {
	case result == unknown || !f.Embeds:
		return hide(result, call.Args)
	case expr.IsCall(result):
		return call
	}
	return f.Taint(result, call.Args)
}

// shownLabels returns the texts of a label's values as all may see them, and whether all are known.
// One that ties deployments together is shown by what it does.
func shownLabels(key string, values []any) (texts []string, known bool) {
	shown := value.Mask(values)
	if plan.IsReservedLabel(key) {
		shown = value.Reveal(values)
	}
	isOther := func(v any) bool {
		_, isText := v.(string)
		return !isText
	}
	return value.Strings(shown), !slices.ContainsFunc(value.Reveal(values).([]any), isOther)
}
