package heat

import (
	"cmp"
	"errors"
	"maps"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/manager"
)

type validation struct {
	Type        string                `json:"Type,omitempty"`
	Description string                `json:"Description"`
	Parameters  map[string]value.Map  `json:"Parameters"`
	Groups      value.Box             `json:"ParameterGroups,omitzero"`
	Nested      map[string]validation `json:"NestedParameters,omitempty"`
	Environment value.Map             `json:"Environment,omitempty"`
}

func (s *server) validate(r *request) (answer, error) {
	nested, badQuery := flag(r.query, "show_nested", false)
	_, asked, badBody := readStack(r)
	if err := errors.Join(badQuery, badBody); err != nil {
		return answer{}, err
	}
	template, err := s.Stacks.Validate(r.Context(), r.who, asked.StackSource, asked.Parameters)
	if err != nil {
		return answer{}, err
	}
	environment, err := mergeEnvironments(asked.Environments, asked.Parameters)
	if err != nil {
		return answer{}, err
	}

	delete(environment, "encrypted_param_names")
	for _, inner := range template.Nested {
		if _, isFile := asked.Files[inner.Type]; isFile {
			mappingOf(environment["resource_registry"])[inner.Type] = inner.Type
		}
	}
	template.Passed = mappingOf(environment["parameters"])
	found := describeTemplate(template, mappingOf(environment["parameter_defaults"]))
	if found.Environment = environment; !nested {
		found.Nested = nil
	}
	return ok(found)
}

func describeTemplate(template *manager.Template, defaults value.Map) validation {
	found := validation{
		Type: template.Type, Description: cmp.Or(template.Description, "No description"), Groups: template.Groups,
		Parameters: map[string]value.Map{}, Nested: map[string]validation{},
	}
	for name, p := range template.Parameters {
		if chosen, set := defaults[name]; set {
			p.Default.V, p.HasDefault = chosen, true
		}
		found.Parameters[name] = describeParameter(name, p)
		if given := template.Passed[name]; given != nil {
			found.Parameters[name]["Value"] = given
		}
	}
	for name, inner := range template.Nested {
		found.Nested[name] = describeTemplate(inner, defaults)
	}
	return found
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
