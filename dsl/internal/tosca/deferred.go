package tosca

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// applyAs takes [TYPE, FUNCTION, ARGUMENT...]. In a plan a scalar, a version or a timestamp is mere text,
// so a function that is left for run time is told which of them its texts are.
const applyAs = callPrefix + "as"

// yielding notes the type of a call's result, if that is one of those.
func (r *run) yielding(call *value.Call, of *entityType) *value.Call {
	if of != nil && (of.scale != nil || of.primitive == "version" || of.primitive == "timestamp") {
		if r.yields == nil {
			r.yields = map[*value.Call]*entityType{}
		}
		r.yields[call] = of
	}
	return call
}

// deferred returns a call of a pure function as the plan is to have it.
func (r *run) deferred(call *value.Call, args []any) *value.Call {
	var of *entityType
	for _, arg := range args {
		switch arg := value.Reveal(arg).(type) {
		case typed:
			of = first(of, arg.of)
		case *value.Call:
			of = first(of, r.yields[arg])
		}
	}
	name := strings.TrimPrefix(call.Name, callPrefix)
	computes := slices.Contains([]string{"sum", "difference", "product", "quotient", "remainder"}, name)
	compares := slices.Contains([]string{
		"equal", "valid_values", "greater_than", "greater_or_equal", "less_than", "less_or_equal",
	}, name)
	if of == nil || !computes && !compares {
		return call
	}
	call = &value.Call{Name: applyAs, Args: append([]any{of.asData(), name}, args...), Pos: call.Pos}
	if computes {
		r.yielding(call, of)
	}
	return call
}

// asData has all that comparing and computing need of a type.
func (t *entityType) asData() map[string]any {
	data := map[string]any{"name": t.name, "primitive": t.primitive}
	if t.scale != nil {
		units := map[string]any{}
		for _, unit := range t.scale.unitNames() {
			factor, _ := t.scale.factor(unit)
			units[unit], _ = factor.Float64()
		}
		data["units"], data["any_case"] = units, t.scale.anyCase
	}
	return data
}

func typeFromData(data map[string]any) *entityType {
	t := &entityType{name: value.Text(data["name"])}
	t.primitive = value.Text(data["primitive"])
	if units, isScalar := data["units"].(map[string]any); isScalar {
		t.scale = &scale{units: map[string]float64{}, anyCase: data["any_case"] == true}
		for unit, factor := range units {
			t.scale.units[unit], _ = asFloat(factor)
		}
	}
	return t
}

func applyTyped(args []any) (any, error) {
	data, _ := args[0].(map[string]any)
	of, operands := typeFromData(data), slices.Clone(args[2:])
	f, err := pureFunctions().Lookup(value.Text(args[1]), operands)
	if err != nil {
		return nil, err
	}
	for i, operand := range operands {
		if text, isText := operand.(string); isText {
			operands[i] = typed{text, of}
		}
	}
	result, err := f.Pure(operands)
	return plain(result), err
}
