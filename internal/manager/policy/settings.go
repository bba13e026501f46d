package policy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// settings reads the properties of a policy or a trigger. The first mistake is
// kept in err.
type settings struct {
	values map[string]any
	err    error
}

// readSettings fills in inputs, which the compiler leaves as written here.
func readSettings(from *plan.Plan, written value.Map) *settings {
	s := new(settings)
	s.values = substitute(written, "get_input", func(argument any) any {
		name, _ := argument.(string)
		input, known := from.Inputs[name]
		value.Walk(input, func(*value.Call) { known = false })
		if !known || slices.Contains(from.HiddenInputs, name) {
			s.err = cmp.Or(s.err, fmt.Errorf("get_input %s must name an input that is not hidden and holds no function",
				value.Legible(argument)))
			return nil
		}
		return input
	})
	return s
}

// substitute copies m, with each {function: argument} in it replaced.
func substitute(m map[string]any, function string, replace func(argument any) any) map[string]any {
	var visit func(any) any
	visit = func(v any) any {
		switch v := v.(type) {
		case []any:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = visit(item)
			}
			return items
		case map[string]any:
			if argument, isCall := v[function]; isCall && len(v) == 1 {
				return replace(argument)
			}
			return substitute(v, function, replace)
		}
		return v
	}
	copied := make(map[string]any, len(m))
	for key, v := range m {
		copied[key] = visit(v)
	}
	return copied
}

func (s *settings) reject(name, wanted string) {
	s.err = cmp.Or(s.err, fmt.Errorf("%s must be %s, not %s", name, wanted, value.Legible(s.values[name])))
}

// number has no default if otherwise is NaN.
func (s *settings) number(name string, otherwise float64) float64 {
	n, err := otherwise, error(nil)
	if v := s.values[name]; v != nil {
		n, err = strconv.ParseFloat(value.Text(v), 64)
	}
	if err != nil || math.IsNaN(n) {
		s.reject(name, "a number")
	}
	return n
}

func (s *settings) seconds(name string, otherwise float64) time.Duration {
	return time.Duration(min(max(s.number(name, otherwise), 0), 1e9) * float64(time.Second))
}

func (s *settings) flag(name string, otherwise bool) bool {
	if s.values[name] == nil {
		return otherwise
	}
	set, err := strconv.ParseBool(value.Text(s.values[name]))
	if err != nil {
		s.reject(name, "true or false")
	}
	return set
}
