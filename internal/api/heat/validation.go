package heat

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

type validation struct {
	Description string               `json:"Description"`
	Parameters  map[string]value.Map `json:"Parameters"`
	Groups      value.Box            `json:"ParameterGroups,omitzero"`
	Environment value.Map            `json:"Environment"`
}

func (s *server) validate(r *request) (answer, error) {
	if nested, err := flag(r.query, "show_nested", false); err != nil {
		return answer{}, err
	} else if nested {
		return answer{}, notSupported("Validating with show_nested")
	}
	_, asked, err := readStack(r)
	if err != nil {
		return answer{}, err
	}
	template, err := s.Stacks.Validate(r.Context(), r.who, asked.StackSource, asked.Parameters)
	if err != nil {
		return answer{}, err
	}
	found := validation{cmp.Or(template.Description, "No description"), map[string]value.Map{}, template.Groups, nil}
	if found.Environment, err = mergeEnvironments(asked.Environments, asked.Parameters); err != nil {
		return answer{}, err
	}
	delete(found.Environment, "encrypted_param_names")
	for _, name := range template.Nested {
		mappingOf(found.Environment["resource_registry"])[name] = name
	}
	for name, p := range template.Parameters {
		if chosen, set := mappingOf(found.Environment["parameter_defaults"])[name]; set {
			p.Default.V, p.HasDefault = chosen, true
		}
		found.Parameters[name] = describeParameter(name, p)
		if given := mappingOf(found.Environment["parameters"])[name]; given != nil {
			found.Parameters[name]["Value"] = given
		}
	}
	return ok(found)
}

var parameterTypes = map[string]string{
	"string": "String", "number": "Number", "boolean": "Boolean", "json": "Json",
	"comma_delimited_list": "CommaDelimitedList",
}

// constraintKeys gives CloudFormation's name for each constraint, or for each of its parts.
var constraintKeys = map[string]string{
	"length.min": "MinLength", "length.max": "MaxLength", "range.min": "MinValue", "range.max": "MaxValue",
	"modulo.step": "Step", "modulo.offset": "Offset", "allowed_values": "AllowedValues",
	"allowed_pattern": "AllowedPattern", "custom_constraint": "CustomConstraint",
}

func describeParameter(name string, p plan.Parameter) value.Map {
	described := value.Map{
		"Type": parameterTypes[p.Type], "Description": p.Description, "Label": cmp.Or(p.DisplayLabel, name),
		"NoEcho": strconv.FormatBool(p.Hidden),
	}
	if p.HasDefault { // even if it is hidden: the caller has just sent it
		described["Default"] = value.Portable(p.Default.V)
	}
	var explanations []string
	for _, constraint := range p.Constraints {
		explanations = append(explanations, value.Strings(constraint["description"])...)
		for kind, argument := range constraint {
			parts, _ := argument.(map[string]any)
			for part, bound := range parts {
				described[constraintKeys[kind+"."+part]] = bound
			}
			described[constraintKeys[kind]] = argument
		}
	}
	described["ConstraintDescription"] = nil
	if text := strings.TrimSpace(strings.Join(explanations, " ")); text != "" {
		described["ConstraintDescription"] = text
	}
	maps.DeleteFunc(described, func(key string, v any) bool { return key == "" || v == nil })
	return described
}
