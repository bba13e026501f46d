package tosca

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// unknown stands for what depends on a missing input, or on a mistake that has been reported.
var unknown = &value.Call{Name: callPrefix + "unknown"}

func isUnknown(v any) (found bool) {
	value.Walk(v, func(call *value.Call) { found = found || call.Name == unknown.Name })
	return found
}

// run is what all the evaluations of one plan share.
type run struct {
	budget expr.Budget
	// exhausted tells that a limit has been passed and reported.
	exhausted bool
	depth     int
	// secrets has the keys of the stored ones that are read.
	secrets []string
	// yields has the type of each call whose result is a scalar, a version or a timestamp.
	yields map[*value.Call]*entityType
}

// spend tells whether the plan is still within its limits.
func (r *run) spend(err error, pos diag.Pos, report *diag.Report) bool {
	if r.depth > expr.MaxDepth {
		err = expr.ErrTooDeep
	}
	if err != nil && !r.exhausted {
		r.exhausted = true
		report.Errorf(pos, "%v", err)
	}
	return !r.exhausted
}

// evaluation gives terms their values in one place of a service.
type evaluation struct {
	report *diag.Report
	*run
	// scope is nil in a type, where all that reads a template is unknown.
	scope *scope
	self  place
	// subject is what $value means, in a validation clause.
	subject *any
	// expected is the type that the value is to have, or nil. If it is a scalar, it gives its units to arguments.
	expected *entityType
	// parameters are the inputs of the workflow, if this is within one.
	parameters *fields
	// trial tells that a node is being tried against a filter, so that it may lack what is asked for.
	trial bool
}

// callIn tells whether a term is a call. Before 2.0, only the functions' own names tell them from data.
func callIn(t term) (name string, args *yaml.Node, isCall bool) {
	switch pairs := t.Pairs(); {
	case t.in == nil:
		return "", nil, false
	case len(pairs) == 1:
		name, args = pairs[0].Key, pairs[0].Value
	case t.in.version == two:
		name = textOf(t.Node)
	}
	if t.in.version != two {
		// A credential has a token too.
		return name, args, slices.Contains(simpleFunctions, name) && (strings.HasPrefix(name, "get_") || isList(args))
	}
	name, isCall = strings.CutPrefix(name, "$")
	return name, args, isCall && name != "" && name[0] != '$' && name[0] != '{' && name[0] != '('
}

var simpleFunctions = []string{
	"get_input", "get_property", "get_attribute", "get_operation_output", "get_nodes_of_type", "get_artifact",
	"concat", "join", "token", "get_secret",
}

// unescaped takes off the dollar sign that keeps a text from being a call.
func (t term) unescaped(text string) string {
	if t.in != nil && t.in.version == two && strings.HasPrefix(text, "$$") {
		return text[1:]
	}
	return text
}

// value evaluates a term as far as that needs no deployment.
func (e *evaluation) value(t term) any {
	if name, args, isCall := callIn(t); isCall {
		return e.call(name, t.part(args), t.Pos)
	} else if t.Node == nil || !e.spend(e.budget.Spend(t.Scalar), t.Pos, e.report) {
		return nil
	}
	switch t.Kind {
	case yaml.List:
		items := make([]any, len(t.Items))
		for i, item := range t.Items {
			items[i] = e.value(t.part(item))
		}
		return items
	case yaml.Mapping:
		e.warnOfNearCall(t)
		mapping := make(map[string]any, len(t.Entries))
		for _, entry := range t.Entries {
			mapping[t.unescaped(entry.Key)] = e.value(t.part(entry.Value))
		}
		return mapping
	case yaml.Scalar:
	}
	if isText(t.Node) {
		return t.unescaped(textOf(t.Node))
	}
	return t.Scalar
}

// warnOfNearCall tells of a mapping that is data, though it was most likely meant to be a call.
func (e *evaluation) warnOfNearCall(t term) {
	if t.in == nil || !isReference(t.Node) {
		return
	}
	key, known := t.Entries[0].Key, slices.Clone(simpleFunctions)
	for i := 0; i < len(known) && t.in.version == two; i++ {
		known[i] = "$" + known[i]
	}
	if suggestion := hint(e.report, key, known); suggestion != "" {
		e.report.Warnf(t.Pos, "%q is no function in this version of TOSCA, so this is taken as data", key).Hint = suggestion
	}
}

func (e *evaluation) call(name string, written term, pos diag.Pos) any {
	e.depth++
	defer func() { e.depth-- }()
	var args []any
	if isList(written.Node) {
		args, _ = e.value(written).([]any)
	} else if !written.IsNull() {
		args = []any{e.value(written)}
	}
	c := invocation{e, name, pos, written.in}
	var result any = unknown
	if query, isQuery := c.query(); isQuery {
		result = query(args)
	} else if _, isPure := pureFunctions()[name]; isPure {
		result = c.apply(callPrefix+name, c.withUnits(args))
	} else if written.in.checkCall(name, len(args), pos, e.report) && e.scope != nil {
		service.Obstacle(e.report, pos, "the function %q is the template's own, and cfy-go runs only the built-in ones", name)
	}
	if !e.spend(e.budget.SpendAll(result), pos, e.report) {
		return unknown
	}
	return result
}

// invocation is one call that is being evaluated.
type invocation struct {
	*evaluation
	name string
	pos  diag.Pos
	in   *file
}

// fail reports a mistake in the call, whose result is then unknown.
func (c invocation) fail(hint, format string, args ...any) any {
	c.report.Errorf(c.pos, c.name+": "+format, args...).Hint = hint
	return unknown
}

func (c invocation) withUnits(args []any) []any {
	for i := 0; i < len(args) && c.expected != nil && c.expected.scale != nil; i++ {
		if text, isText := args[i].(string); isText {
			if _, err := c.expected.scale.amount(text); err == nil {
				args[i] = typed{text, c.expected}
			}
		}
	}
	return args
}

// apply calls a pure function, or leaves that for run time.
func (c invocation) apply(name string, args []any) any {
	call := &value.Call{Name: name, Args: args, Pos: c.pos}
	if _, err := functions().Lookup(name, args); err != nil {
		return c.fail("", "%v", err)
	} else if isUnknown(args) {
		return unknown
	} else if expr.HasCall(args) {
		return c.deferred(call, args)
	}
	result, err := (&expr.Env{Functions: typedFunctions()}).Evaluate(call)
	if failure := (*expr.Error)(nil); errors.As(err, &failure) {
		hint := ""
		if missing := (*expr.MissingError)(nil); errors.As(err, &missing) {
			hint = missing.Hint()
		}
		return c.fail(hint, "%v", failure.Err)
	} else if err != nil {
		return c.fail("", "%v", err)
	}
	return result
}

// into follows steps into a value. What is absent has nothing in it.
func (c invocation) into(v any, name string, steps []any) any {
	for i := range steps {
		if _, isSecret := value.AsSecret(v); expr.HasCall(steps[i]) || expr.IsCall(v) && (!isSecret || expr.HasCall(v)) {
			return c.apply(stepInto, append([]any{v}, steps[i:]...))
		} else if v == nil {
			return nil
		}
		var missing *expr.MissingError
		if v, missing = expr.Step(v, append([]any{name}, value.Reveal(steps[:i+1]).([]any)...)); missing != nil {
			return c.fail(missing.Hint(), "%v", missing)
		}
	}
	return v
}

// query returns the function of that name, if it is one that reads the service.
func (c invocation) query() (func(args []any) any, bool) {
	query, known := c.queries()[c.name]
	if known && c.scope == nil && c.name != "value" {
		return func([]any) any { return unknown }, true
	}
	return query, known
}

func (c invocation) queries() map[string]func(args []any) any {
	r := graphReader{c}
	return map[string]func([]any) any{
		"value": c.validated, "get_input": c.input, "get_secret": c.secret, "node_index": r.nodeIndex,
		"relationship_index": r.relationshipIndex, "get_property": r.property, "get_attribute": r.attribute,
		"get_artifact": r.artifact, "get_operation_output": r.operationOutput, "get_nodes_of_type": r.nodesOfType,
		"available_allocation": r.availableAllocation,
	}
}

func builtInFunctions() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(pureFunctions())), maps.Keys(invocation{}.queries()))
}

func (c invocation) validated(steps []any) any {
	if c.subject == nil {
		return c.fail("", "it has a meaning only in a validation clause")
	}
	return c.into(*c.subject, "the value", steps)
}

func (c invocation) input(args []any) any {
	if len(args) == 0 || expr.HasCall(args[0]) {
		return c.fail("", "the arguments must be the name of an input, and perhaps steps into it")
	}
	name := value.Text(args[0])
	switch {
	case c.parameters != nil && c.parameters.get(name) != nil:
		return c.into(&value.Call{Name: plan.ParameterCall, Args: name, Pos: c.pos}, name, args[1:])
	case c.scope.declared.get(name) != nil:
		return c.into(c.scope.input(name), name, args[1:])
	case c.parameters != nil:
		service.Obstacle(c.report, c.pos, "get_input: neither the workflow nor the template has an input %q", name).
			Hint = hint(c.report, name, c.parameters.names, c.scope.declared.names)
		return unknown
	}
	return c.fail(hint(c.report, name, c.scope.declared.names), "there is no input %q", name)
}

// secret is our own addition to the language. It is the same function as in a blueprint.
func (c invocation) secret(args []any) any {
	if len(args) == 0 || !expr.Is[string](args[0]) {
		return c.fail("", "the arguments must be the key of a secret, and perhaps steps into it")
	} else if key, isKnown := args[0].(string); isKnown {
		c.secrets = append(c.secrets, key)
	}
	if len(args) == 1 {
		return &value.Call{Name: c.name, Args: args[0], Pos: c.pos}
	}
	return &value.Call{Name: c.name, Args: args, Pos: c.pos}
}
