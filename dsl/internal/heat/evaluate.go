package heat

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/yaql"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

var (
	// unknown is the result of a function that failed, or that needs a
	// parameter before there are any. It draws no further errors.
	unknown any = &value.Call{Name: "unknown"}
	// omitted is the result of an if with no else, and leaves out what holds it.
	omitted any = &value.Call{Name: "omitted"}
)

func hasCall(v any) bool { return expr.HasCall(v) }

func hasUnknown(v any) (found bool) {
	value.Walk(v, func(call *value.Call) { found = found || any(call) == unknown })
	return found
}

// evaluator turns one part of a template into a value in which only the calls
// that need a resource remain.
type evaluator struct {
	*stack
	// owner words the resource, output or condition that is being evaluated.
	owner    string
	inOutput bool
	// properties is set while those of a resource are evaluated.
	properties yaml.Entry
	// inCondition selects the functions of conditions.
	inCondition bool
	// tolerant keeps the first failure of a well-formed call instead of reporting it.
	tolerant bool
	failure  *diag.Diagnostic
	// speculative looks for mistakes in a condition that may not be needed.
	speculative bool
	// early gives what Heat sees before anything exists, and reports nothing.
	early bool

	// required lists the resources that were referred to.
	required []*resource
	seen     map[*resource]bool
	// at and function are those of the innermost call.
	at       diag.Pos
	function string
	// secrets holds the arguments of the innermost call that has secrets among them.
	secrets any
}

// reject reports a mistake that no value could mend.
func (e *evaluator) reject(format string, args ...any) *diag.Diagnostic {
	if e.early {
		return &diag.Diagnostic{}
	}
	return e.Errorf(e.at, "%s in %s: %s", e.function, e.owner, value.Scrub(fmt.Sprintf(format, args...), e.secrets))
}

// fail reports that the present call has no result.
func (e *evaluator) fail(format string, args ...any) *diag.Diagnostic {
	return e.failAt(e.at, "%s in %s: %s", e.function, e.owner, value.Scrub(fmt.Sprintf(format, args...), e.secrets))
}

func (e *evaluator) failAt(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	if !e.tolerant && !e.early {
		return e.Errorf(pos, format, args...)
	}
	d := &diag.Diagnostic{Pos: pos, Message: fmt.Sprintf(format, args...)}
	if e.failure == nil {
		e.failure = d
	}
	return d
}

func (e *evaluator) require(r *resource) {
	if e.seen == nil {
		e.seen = map[*resource]bool{}
	}
	if r != nil && r != unresolved && !e.seen[r] {
		e.seen[r], e.required = true, append(e.required, r)
	}
}

// section evaluates a resource's properties, metadata or update policy.
func (e *evaluator) section(field yaml.Entry) any {
	e.Entries(field)
	if v := e.value(field.Value); v != nil && field.Value.Kind == yaml.Mapping {
		return v
	}
	return map[string]any{}
}

func (e *evaluator) value(n *yaml.Node) any {
	if v := e.optional(n); v != omitted {
		return v
	}
	return nil
}

// optional is value, but may return omitted.
func (e *evaluator) optional(n *yaml.Node) any {
	switch {
	case n == nil:
		return nil
	case !e.spend(nil, n.Pos):
		return unknown
	case n.Kind == yaml.Scalar:
		return n.Scalar
	case n.Kind == yaml.List:
		items := make([]any, 0, len(n.Items))
		for _, item := range n.Items {
			if v := e.optional(item); v != omitted {
				items = append(items, v)
			}
		}
		return items
	case e.isCall(n):
		return e.call(n.Entries[0])
	}
	mapping := make(map[string]any, len(n.Entries))
	for _, entry := range n.Entries {
		if v := e.optional(entry.Value); v != omitted {
			mapping[entry.Key] = v
		}
	}
	return mapping
}

func (e *evaluator) isCall(n *yaml.Node) bool {
	if len(n.Pairs()) != 1 {
		return false
	}
	v, name := e.template.version, n.Entries[0].Key
	return v.has(valueFunctions, name) || v.removed(name) || (e.inCondition && v.has(conditionFunctions, name))
}

func (e *evaluator) call(call yaml.Entry) any {
	at, function := e.at, e.function
	e.at, e.function = call.Pos, call.Key
	defer func() { e.at, e.function = at, function }()
	switch v := e.template.version; {
	case v.removed(call.Key):
		e.reject("this version of HOT no longer has the function")
		return unknown
	case e.inCondition && !v.has(conditionFunctions, call.Key):
		e.reject("the function cannot be used in a condition")
		return unknown
	}
	if result := e.apply(call.Key, call.Value); e.spend(result, call.Pos) {
		return result
	}
	return unknown
}

func (e *evaluator) apply(name string, written *yaml.Node) any {
	switch name {
	case "if", "Fn::If":
		return e.conditionReader().choose(written)
	case "not", "and", "or", "Fn::Not", "Fn::And", "Fn::Or":
		return e.conditionReader().combine(name, written)
	}
	args := e.value(written)
	apply := func(name string, args any) any { return e.applyTo(name, args, written) }
	if value.HasSecret(args) {
		return e.callWithSecrets(name, args, apply)
	}
	return apply(name, args)
}

func (e *evaluator) applyTo(name string, args any, written *yaml.Node) any {
	if lookup := stackFunctions[name]; lookup != nil {
		if args == unknown {
			return unknown
		}
		return lookup(e, args)
	}
	name, args = e.normalize(name, args, written)
	f, err := functions().Lookup(name, args)
	if err == nil && name == "yaql" {
		err = checkExpression(args)
	}
	switch {
	case err != nil && !e.hasFunction(written):
		e.reject("%v", err)
		return unknown
	case err != nil:
	case hasUnknown(args):
		return unknown
	case hasCall(args) && !keepsCalls(name, args):
		return &value.Call{Name: name, Args: args, Pos: e.at}
	default:
		var result any
		if result, err = f.Pure(args); err == nil {
			return result
		}
	}
	e.fail("%v", err)
	return unknown
}

// keepsCalls tells whether a function only rearranges the parts that hold calls.
func keepsCalls(name string, args any) bool {
	return (name == "map_merge" || name == "list_concat") && !slices.ContainsFunc(expr.AsList(args), expr.IsCall)
}

func (e *evaluator) hasFunction(n *yaml.Node) bool {
	return e.isCall(n) || slices.ContainsFunc(n.Elements(), e.hasFunction) ||
		slices.ContainsFunc(n.Pairs(), func(entry yaml.Entry) bool { return e.hasFunction(entry.Value) })
}

func checkExpression(args any) error {
	mapping, _ := args.(map[string]any)
	if text, known := mapping["expression"].(string); known {
		_, err := yaql.Parse(text)
		return err
	}
	return nil
}

// normalize picks the function that a name means in the template's version, and
// writes down the order of the keys where it matters.
func (e *evaluator) normalize(name string, args any, written *yaml.Node) (string, any) {
	v := e.template.version
	mapping, _ := args.(map[string]any)
	switch {
	case name == "Fn::Equals":
		return "equals", args
	case name == "list_join" && v < liberty:
		return "Fn::Join", args
	case name == "str_replace" && v < liberty && isReplacement(args):
		return "Fn::Replace", []any{mapping["params"], mapping["template"]}
	case name == "make_url" && mapping["query"] != nil:
		mapping = maps.Clone(mapping)
		mapping["query"] = e.inOrder(mapping["query"], written.Get("query"))
		return name, mapping
	case name == "repeat" && mapping != nil:
		mapping = maps.Clone(mapping)
		if v < pike {
			delete(mapping, "permutations")
		}
		loops, isOrdered := e.inOrder(mapping["for_each"], written.Get("for_each")).([]any)
		if isOrdered && !expr.Is[[]any](mapping["for_each"]) {
			for _, loop := range loops {
				pair := loop.([]any)
				pair[1] = e.loopValues(pair[1], written.Get("for_each").Get(pair[0].(string)), mapping["permutations"] != false)
			}
			mapping["for_each"] = loops
		}
		return name, mapping
	}
	return name, args
}

// loopValues returns the keys of a mapping that repeat goes over, in order.
func (e *evaluator) loopValues(v any, written *yaml.Node, permutations bool) any {
	if _, isMapping := v.(map[string]any); !isMapping || e.template.version < newton || !permutations {
		return v
	}
	keys := []any{}
	for _, pair := range e.inOrder(v, written).([]any) {
		keys = append(keys, pair.([]any)[0])
	}
	return keys
}

// inOrder returns a mapping as pairs: in the order of the file, if it is
// written out there or as a parameter's default, and else by key.
func (e *evaluator) inOrder(v any, written *yaml.Node) any {
	mapping, isMapping := v.(map[string]any)
	if !isMapping {
		return v
	}
	if name, isParameter := written.Get("get_param").AsString(); isParameter {
		written = e.template.root.Get("parameters").Get(name).Get("default")
	}
	pairs, rest := make([]any, 0, len(mapping)), maps.Clone(mapping)
	inOrder := slices.AppendSeq(slices.Collect(written.Keys()), slices.Values(slices.Sorted(maps.Keys(mapping))))
	for _, key := range inOrder {
		if item, left := rest[key]; left {
			pairs = append(pairs, []any{key, item})
			delete(rest, key)
		}
	}
	return pairs
}

// pick follows a path as far as it is known, and leaves the rest to function.
func (e *evaluator) pick(function string, v any, path []any) any {
	for ; len(path) > 0 && !expr.IsCall(path[0]); path = path[1:] {
		if secret, isSecret := value.AsSecret(v); isSecret {
			return hide(e.pick(function, secret.V, path), v)
		} else if expr.IsCall(v) {
			break
		}
		var found bool
		v, found = step(v, path[0], function == "get_param")
		if !found {
			return missed[function]
		}
	}
	switch args := slices.Concat([]any{v}, path); {
	case len(path) == 0:
		return v
	case hasUnknown(args):
		return unknown
	default:
		return &value.Call{Name: function, Args: args, Pos: e.at}
	}
}
