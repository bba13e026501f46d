package param

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// MessageKey is the key, beside a constraint's operator, of the author's own
// explanation.
const MessageKey = "error_message"

// Operator is one kind of constraint.
type Operator struct {
	// Takes describes the arguments that Accepts.
	Takes   string
	Accepts func(arg any) bool
	// demand words the constraint, with a %s for its argument.
	demand string
	// holds is nil for the operators that select among a manager's objects.
	holds func(v, arg any) bool
}

// Enforced tells whether Check tests the operator.
func (o Operator) Enforced() bool { return o.holds != nil }

var operators = map[string]Operator{
	"equal":            comparison("must equal %s", asNumber, 0),
	"greater_than":     comparison("must be greater than %s", asNumber, 1),
	"greater_or_equal": comparison("must be at least %s", asNumber, 0, 1),
	"less_than":        comparison("must be less than %s", asNumber, -1),
	"less_or_equal":    comparison("must be at most %s", asNumber, -1, 0),
	"length":           comparison("must have a length of %s", lengthOf, 0),
	"min_length":       comparison("must have a length of at least %s", lengthOf, 0, 1),
	"max_length":       comparison("must have a length of at most %s", lengthOf, -1, 0),
	"in_range":         {"a list of two numbers", isRange, "must be in the range %s", inRange},
	"valid_values":     {"a list", is[[]any], "must be one of %s", isAmong},
	"pattern":          {"a regular expression", isPattern, "must match the pattern %s", matches},
	"filter_id":        {Takes: "a string", Accepts: is[string]},
	"deployment_id":    {Takes: "a string", Accepts: is[string]},
	"labels":           {Takes: "a list", Accepts: is[[]any]},
	"tenants":          {Takes: "a list", Accepts: is[[]any]},
	"name_pattern":     {Takes: "a mapping", Accepts: is[map[string]any]},
}

// Operators yields the names of the constraint operators.
func Operators() iter.Seq[string] { return maps.Keys(operators) }

// LookupOperator returns the named operator.
func LookupOperator(name string) (Operator, bool) {
	operator, known := operators[name]
	return operator, known
}

// violation says how v breaks a constraint, or returns "".
func violation(constraint value.Map, v any) string {
	for name, arg := range constraint {
		switch operator := operators[name]; {
		case !operator.Enforced():
		case expr.IsCall(v):
			return "has constraints, so it cannot be a function"
		case !operator.Accepts(arg) || !operator.holds(v, arg):
			return fmt.Sprintf(operator.demand, value.Text(arg))
		}
	}
	return ""
}

// comparison holds when a measure of the value compares to the argument with
// one of the given outcomes.
func comparison(demand string, measure func(any) (float64, bool), outcomes ...int) Operator {
	return Operator{"a number", isNumber, demand, func(v, arg any) bool {
		size, ok := measure(v)
		bound, _ := asNumber(arg)
		return ok && slices.Contains(outcomes, cmp.Compare(size, bound))
	}}
}

func asNumber(v any) (float64, bool) {
	if big, ok := v.(value.BigInt); ok {
		return big.Float(), true
	}
	if whole, ok := v.(int64); ok {
		return float64(whole), true
	}
	number, ok := v.(float64)
	return number, ok
}

func lengthOf(v any) (float64, bool) {
	switch v := v.(type) {
	case string:
		return float64(utf8.RuneCountInString(v)), true
	case []any:
		return float64(len(v)), true
	case map[string]any:
		return float64(len(v)), true
	}
	return 0, false
}

func isRange(arg any) bool {
	bounds, ok := arg.([]any)
	return ok && len(bounds) == 2 && isNumber(bounds[0]) && isNumber(bounds[1])
}

func inRange(v, arg any) bool {
	number, ok := asNumber(v)
	low, _ := asNumber(arg.([]any)[0])
	high, _ := asNumber(arg.([]any)[1])
	return ok && low <= number && number <= high
}

func isAmong(v, arg any) bool {
	number, numeric := asNumber(v)
	return slices.ContainsFunc(arg.([]any), func(valid any) bool {
		other, ok := asNumber(valid)
		return (numeric && ok && number == other) || reflect.DeepEqual(v, valid)
	})
}

// Patterns were written for Python and use look-arounds, which package regexp
// lacks. The time limit stands in for its guarantee against blow-up.
const matchTimeout = time.Second

func isPattern(v any) bool {
	pattern, ok := v.(string)
	if !ok {
		return false
	}
	_, err := regexp2.Compile(pattern, regexp2.RE2)
	return err == nil
}

// matches anchors the pattern at the start only, as Python's re.match does.
func matches(v, arg any) bool {
	text, ok := v.(string)
	pattern, err := regexp2.Compile(arg.(string), regexp2.RE2)
	if !ok || err != nil {
		return false
	}
	pattern.MatchTimeout = matchTimeout
	match, err := pattern.FindStringMatch(text)
	return err == nil && match != nil && match.Index == 0
}

// MatchesWhole tells whether the first match of a pattern that was written for
// Python covers all of text. The error is for a pattern that is none.
func MatchesWhole(pattern, text string) (bool, error) {
	compiled, err := regexp2.Compile(pattern, regexp2.RE2)
	if err != nil {
		return false, err
	}
	compiled.MatchTimeout = matchTimeout
	match, timeout := compiled.FindStringMatch(text)
	return timeout == nil && match != nil && match.Length == utf8.RuneCountInString(text), nil
}
