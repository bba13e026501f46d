package heat

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// A condition's value is true, false or unknown.

// conditionReader decides conditions, and the functions that choose by them.
type conditionReader struct{ *evaluator }

func (e *evaluator) conditionReader() conditionReader { return conditionReader{e} }

// enabled evaluates the condition of a resource or an output.
func (e conditionReader) enabled(owner yaml.Entry) any {
	condition := e.template.field(owner.Value, "condition").Value
	if condition.IsNull() || !e.template.version.hasConditions() {
		return true
	}
	return e.condition(condition)
}

func (e conditionReader) conditionEvaluator() *evaluator {
	return &evaluator{stack: e.stack, owner: e.owner, inCondition: true, speculative: e.speculative}
}

// condition evaluates a name, a boolean or an expression that gives either.
func (e conditionReader) condition(n *yaml.Node) any {
	switch v := e.decide(e.conditionEvaluator().value(n), n.Pos); v := v.(type) {
	case string:
		return e.namedCondition(v, n.Pos)
	case bool:
		return v
	default:
		if v != unknown {
			e.Errorf(n.Pos, "a condition must be a name or a boolean, not %s", expr.Kind(v))
		}
		return unknown
	}
}

// decide asks no question for a condition that nothing needs.
func (e conditionReader) decide(v any, pos diag.Pos) any {
	if e.speculative && hasCall(v) {
		return unknown
	}
	return e.static(v, pos)
}

func (e conditionReader) namedCondition(name string, pos diag.Pos) any {
	entry, declared := e.template.conditions[name]
	switch truth, known := e.conditions[name]; {
	case known:
		return truth
	case !declared:
		e.Errorf(pos, "there is no condition %q", name).Hint = diag.Suggest(name, maps.Keys(e.template.conditions))
		return unknown
	case slices.Contains(e.deciding, name):
		e.Errorf(pos, "conditions refer to each other in a loop: %s", shape.Loop(e.deciding, name))
		return unknown
	case len(e.deciding) >= expr.MaxDepth:
		e.Errorf(pos, "%v", expr.ErrTooDeep)
		return unknown
	}
	before := e.Failures()
	e.deciding = append(e.deciding, name)
	inner := e.conditionEvaluator()
	inner.owner = "the condition " + strconv.Quote(name)
	truth := e.decide(inner.value(entry.Value), entry.Pos)
	e.deciding = e.deciding[:len(e.deciding)-1]
	if truth != true && truth != false && truth != unknown {
		e.Errorf(entry.Pos, "the condition %q must be a boolean, not %s", name, expr.Kind(truth))
		truth = unknown
	}
	if truth != unknown || !e.speculative || e.Failures() > before {
		e.conditions[name] = truth
	}
	return truth
}

// choose evaluates only the branch that is taken.
func (e conditionReader) choose(args *yaml.Node) any {
	items := args.Elements()
	if len(items) != 3 && (len(items) != 2 || e.template.version < wallaby) {
		e.reject("the arguments must be [condition, value if true, value if false]")
		return unknown
	}
	switch truth := e.condition(items[0]); {
	case truth == unknown:
		return unknown
	case truth == true:
		return e.optional(items[1])
	case len(items) == 3:
		return e.optional(items[2])
	}
	return omitted
}

// combine evaluates not, and and or.
func (e conditionReader) combine(name string, args *yaml.Node) any {
	operator, operands := strings.ToLower(strings.TrimPrefix(name, "Fn::")), args.Elements()
	if name == "not" {
		operands = []*yaml.Node{args}
	}
	if (operator == "not") != (len(operands) == 1) || len(operands) == 0 {
		e.reject("the arguments must be one condition for not, and a list of two or more for and and or")
		return unknown
	}
	var truths []any
	for _, operand := range operands {
		// Once the result is certain Heat reads no further, so a parameter need not be a boolean.
		decided := slices.Contains(truths, any(operator == "or")) || slices.Contains(truths, unknown)
		if !decided || operand.Get("get_param") == nil {
			truths = append(truths, e.condition(operand))
		}
	}
	switch {
	case slices.Contains(truths, unknown):
		return unknown
	case operator == "or":
		return slices.Contains(truths, true)
	case operator == "and":
		return !slices.Contains(truths, false)
	}
	return truths[0] == false
}
