package cloudify

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// unknown is the result of a call that failed, or that needs an input before
// there are any. It draws no further errors.
var unknown any = &value.Call{Name: "unknown"}

func hasUnknown(v any) (found bool) {
	value.Walk(v, func(call *value.Call) { found = found || any(call) == unknown })
	return found
}

// scope says which nodes SELF, SOURCE and TARGET stand for.
type scope struct{ self, source, target *plan.Node }

// resolver evaluates the functions that need no deployment. With no inputs it
// only checks them.
type resolver struct {
	*Blueprint
	report *diag.Report
	inputs value.Map
	// lenient hides references to names that a failed import may define.
	lenient bool
	flawed  map[plan.NodeID]bool
	secrets map[string]bool

	budget    expr.Budget
	exhausted bool
	depth     int
	// following lists the inputs and properties being read, to name a loop.
	following []string
	looping   map[string]bool
	// at is the position of the innermost call that has one.
	at diag.Pos
	// hidden holds the arguments of the innermost call that has secrets among them.
	hidden any
}

// resolve returns a copy of v in which only run-time calls remain.
func (r *resolver) resolve(v any, s scope) any {
	err := r.budget.Spend(v)
	if r.depth >= expr.MaxDepth {
		err = expr.ErrTooDeep
	}
	if err != nil && !r.exhausted {
		r.exhausted = true
		r.report.Errorf(r.at, "%v", err)
	}
	if r.exhausted {
		return unknown
	}
	r.depth++
	defer func() { r.depth-- }()
	switch v := v.(type) {
	case map[string]any:
		return map[string]any(r.resolveMap(v, s))
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = r.resolve(item, s)
		}
		return items
	case *value.Call:
		return r.call(v, s)
	}
	return v
}

func (r *resolver) resolveMap(m map[string]any, s scope) value.Map {
	resolved := make(value.Map, len(m))
	// In a fixed order, as a loop is reported where it is first entered.
	for _, key := range slices.Sorted(maps.Keys(m)) {
		resolved[key] = r.resolve(m[key], s)
	}
	return resolved
}

func (r *resolver) fail(function, format string, args ...any) *diag.Diagnostic {
	return r.report.Errorf(r.at, "%s: %s", function, value.Scrub(fmt.Sprintf(format, args...), r.hidden))
}

func (r *resolver) call(written *value.Call, s scope) any {
	if any(written) == unknown {
		return unknown
	}
	if secret, isSecret := value.AsSecret(written); isSecret {
		return r.resolveSecret(written, secret, s)
	}
	if written.Pos.Line > 0 {
		outer := r.at
		r.at = written.Pos
		defer func() { r.at = outer }()
	}
	call := &value.Call{Name: written.Name, Args: r.resolve(written.Args, s), Pos: r.at}
	if r.inputs == nil {
		r.version.require(map[string]version{"concat": dsl11, "merge": dsl13}[call.Name], call.Name, r.at, r.report)
	}
	if value.HasSecret(call.Args) {
		return r.callWithSecrets(call, written, s)
	}
	return r.apply(call, written, s)
}

func (r *resolver) apply(call, written *value.Call, s scope) any {
	f, err := signature(call)
	if err != nil {
		r.fail(call.Name, "%v", err)
		return unknown
	}
	operands := expr.AsList(call.Args)
	switch late := slices.IndexFunc(operands, expr.IsCall); {
	case stages[call.Name] == atRunTime:
		r.checkLate(call, written, s)
		return call
	case slices.Contains(operands, unknown), call.Name == "concat" && hasUnknown(operands):
		return unknown
	case call.Name == "concat" && expr.HasCall(operands), call.Name == "merge" && late >= 0:
		return call
	case late >= 0:
		r.fail(call.Name, "an argument comes from %s, which is known only at run time", operands[late].(*value.Call).Name)
		return unknown
	case call.Name == "get_input":
		return r.input(operands, r.expected[written], s)
	case call.Name == "get_property":
		return r.property(call, s)
	}
	result, err := f.Pure(call.Args)
	if err == nil {
		err = r.budget.Spend(result)
	}
	if err != nil {
		r.fail(call.Name, "%v", err)
		return unknown
	}
	return result
}

func signature(call *value.Call) (expr.Function, error) {
	if call.Name != "get_input" {
		return functions().Lookup(call.Name, call.Args)
	}
	if _, isNumber := call.Args.(int64); isNumber || !expr.IsPath(expr.AsList(call.Args), 1) {
		return expr.Function{}, fmt.Errorf("the arguments must be a name, or [name, step, ...], not %s", expr.Kind(call.Args))
	}
	return expr.Function{}, nil
}

func (r *resolver) input(path []any, expected string, s scope) any {
	name := value.Text(path[0])
	if _, declared := r.Inputs[name]; !declared && !r.lenient {
		d := r.fail("get_input", "there is no input %q", name)
		if !r.report.Full() {
			d.Hint = diag.Suggest(name, maps.Keys(r.Inputs))
		}
	}
	whole, known := r.inputs[name]
	if !known {
		return unknown
	}
	v, rest := r.follow("get_input", "the input "+expr.Dotted(path), whole, path, s)
	if len(rest) > 0 {
		r.fail("get_input", "the input %q is known only at run time, so it has no %q yet", name, expr.Dotted(rest))
		return unknown
	}
	if !param.Fits(expected, value.Reveal(v)) {
		r.fail("get_input", "the input %q is %s, but here it must be of type %s", name, expr.Kind(v), expected)
	}
	if r.Inputs[name].Hidden {
		return hide(v, nil)
	}
	return v
}

func (r *resolver) property(call *value.Call, s scope) any {
	path := slices.Clone(call.Args.([]any))
	n := r.node(call.Name, value.Text(path[0]), s, r.report.Errorf)
	if n == nil || r.flawed[n.ID] {
		return unknown
	}
	path[0] = string(n.ID)
	v, rest := r.follow(call.Name, expr.Dotted(path), map[string]any(n.Properties), path, scope{self: n})
	if len(rest) == 0 {
		return v
	}
	if n != s.self {
		call.Args = path
	}
	return call
}

// follow resolves the part of v that path names after its first item. If a
// run-time call is in the way, it returns the steps that are left.
func (r *resolver) follow(function, name string, v any, path []any, s scope) (found any, rest []any) {
	if slices.Contains(r.following, name) {
		// Wherever a loop is entered, it is one mistake.
		if !r.looping[name] {
			r.fail(function, "values refer to each other in a loop: %s", shape.Loop(r.following, name))
			for _, member := range r.following[slices.Index(r.following, name):] {
				r.looping[member] = true
			}
		}
		return unknown, nil
	}
	r.following = append(r.following, name)
	defer func() { r.following = r.following[:len(r.following)-1] }()
	resolved := false
	for i := 1; i < len(path); i++ {
		if expr.IsCall(v) && !resolved {
			v, resolved = r.resolve(v, s), true
		}
		if v == unknown {
			return unknown, nil
		}
		if secret, isSecret := value.AsSecret(v); expr.IsCall(v) && (!isSecret || expr.IsCall(secret.V)) {
			return unknown, path[i:]
		}
		var missing *expr.MissingError
		v, missing = expr.Step(v, path[:i+1])
		if missing != nil {
			r.fail(function, "%v", missing).Hint = missing.Hint()
			return unknown, nil
		}
	}
	if resolved {
		return v, nil
	}
	return r.resolve(v, s), nil
}

type complaint func(pos diag.Pos, format string, args ...any) *diag.Diagnostic

// node returns the node that a reference means, or nil.
func (r *resolver) node(function, reference string, s scope, complain complaint) *plan.Node {
	n, where := r.nodes[plan.NodeID(reference)], "a relationship's operations"
	switch reference {
	case "SELF":
		n, where = s.self, "a node's properties and operations"
	case "SOURCE":
		n = s.source
	case "TARGET":
		n = s.target
	}
	switch {
	case n != nil:
	case isKeyword(reference):
		complain(r.at, "%s: %s has a meaning only in %s", function, reference, where)
	case !r.lenient:
		d := complain(r.at, "%s: there is no node %s", function, value.Scrub(quoted(reference), r.hidden))
		if !r.report.Full() {
			d.Hint = diag.Suggest(reference, func(yield func(string) bool) {
				for id := range r.nodes {
					if !yield(string(id)) {
						return
					}
				}
			})
		}
	}
	return n
}

// checkLate checks what can be known of a run-time call.
func (r *resolver) checkLate(call, written *value.Call, s scope) {
	operands := expr.AsList(call.Args)
	first, isText := operands[0].(string)
	if !isText {
		return
	}
	switch call.Name {
	case "get_secret":
		r.secrets[first] = true
	case "get_sys":
		if _, err := systemFact(plan.DeploymentFacts{}, operands); err != nil && !expr.HasCall(operands) {
			r.fail(call.Name, "%v", err)
		}
	case "get_attribute", "get_attributes_list", "get_attributes_dict":
		// Cloudify checks only the calls that are written out in full; the
		// others fail when, and if, they are evaluated.
		if r.inputs == nil && !expr.HasCall(written.Args) {
			r.node(call.Name, first, s, r.report.Errorf)
		} else if r.inputs != nil {
			r.node(call.Name, first, s, r.report.Warnf)
		}
	}
}
