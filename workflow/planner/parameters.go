package planner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// ErrNoSuchWorkflow is wrapped by the error for an undeclared workflow.
var ErrNoSuchWorkflow = errors.New("no such workflow")

func declaration(p *plan.Plan, workflow string) (plan.Workflow, error) {
	declared, ok := p.Workflows[workflow]
	if !ok {
		declared, ok = implicit(workflow)
	}
	if !ok {
		return declared, fmt.Errorf("%w %q: the blueprint has %s", ErrNoSuchWorkflow, workflow, names(p.Workflows))
	}
	return declared, nil
}

func names[V any](m map[string]V) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(m)), ", "), "none")
}

// Bind checks given against a workflow's declaration, and fills in the
// defaults. A string becomes the type that is declared for it.
func Bind(p *plan.Plan, workflow string, given map[string]any, allowUndeclared bool) (value.Map, error) {
	declared, err := declaration(p, workflow)
	if err != nil {
		return nil, err
	}
	var problems []error
	if scales(declared) {
		declared.Parameters, err = scaleParameters(declared.Parameters, given)
		problems = append(problems, err)
	}
	bound := value.CloneMap(given)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, ok := declared.Parameters[name]; !ok && !allowUndeclared {
			problems = append(problems,
				fmt.Errorf("workflow %q has no parameter %q: it has %s", workflow, name, names(declared.Parameters)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared.Parameters)) {
		parameter := declared.Parameters[name]
		switch v, ok := bound[name]; {
		case ok:
			bound[name], err = convert(name, parameter, v)
			problems = append(problems, err)
		case parameter.HasDefault:
			bound[name] = value.Clone(parameter.Default.V)
		case !parameter.Optional:
			problems = append(problems, fmt.Errorf("workflow %q needs the parameter %q", workflow, name))
		}
	}
	return bound, errors.Join(problems...)
}

// sizeParameter is the count that a scale is to reach.
const sizeParameter = "size"

func scales(declared plan.Workflow) bool {
	return declared.Function == builtInModule+"scale_entity" || declared.Function == builtInModule+"scale"
}

// scaleParameters lets size stand in for delta, however a plan declares the workflow.
func scaleParameters(declared map[string]plan.Parameter, given map[string]any) (map[string]plan.Parameter, error) {
	all := map[string]plan.Parameter{sizeParameter: {Type: "integer", Optional: true}}
	maps.Copy(all, declared)
	if given[sizeParameter] == nil {
		return all, nil
	}
	all["delta"] = plan.Parameter{Optional: true}
	if given["delta"] != nil {
		return all, errors.New("give a scale its size or a delta, not both")
	}
	return all, nil
}

func convert(name string, parameter plan.Parameter, v any) (any, error) {
	if text, ok := v.(string); ok {
		var err error
		if v, err = dsl.FromText(parameter, text); err != nil {
			return nil, fmt.Errorf("parameter %q: %w", name, err)
		}
	}
	return v, dsl.CheckParameter(name, parameter, v)
}

// parameters reads bound values as the types that a workflow needs. Many are
// declared with no type, so each also reads the text that -p K=V gives. The
// first mistake is kept in err.
type parameters struct {
	values map[string]any
	err    error
}

func (p *parameters) reject(name, wanted string) {
	p.err = cmp.Or(p.err, fmt.Errorf("parameter %q must be %s, not %s", name, wanted, value.Legible(p.values[name])))
}

func (p *parameters) text(name string) string {
	text, ok := p.values[name].(string)
	if !ok && p.values[name] != nil {
		p.reject(name, "a string")
	}
	return text
}

func (p *parameters) flag(name string, otherwise bool) bool {
	if p.values[name] == nil {
		return otherwise
	}
	flag, err := strconv.ParseBool(value.Text(p.values[name]))
	if err != nil {
		p.reject(name, "true or false")
	}
	return flag
}

func (p *parameters) integer(name string, otherwise int) int {
	if p.values[name] == nil {
		return otherwise
	}
	number, err := strconv.ParseInt(value.Text(p.values[name]), 10, 32)
	if err != nil {
		p.reject(name, "a whole number")
	}
	return int(number)
}

// structured reads a string that is written as a list or a mapping as one.
func (p *parameters) structured(name string) any {
	text, ok := p.values[name].(string)
	if !ok || text == "" || !strings.ContainsAny(text[:1], "[{") {
		return p.values[name]
	}
	parsed, err := yaml.Decode(name, []byte(text))
	p.err = cmp.Or(p.err, err)
	return parsed
}

func (p *parameters) list(name string) (items []string) {
	switch v := p.structured(name).(type) {
	case nil:
	case string:
		items = strings.FieldsFunc(v, func(r rune) bool { return r == ',' || r == ' ' })
	case []any:
		for _, item := range v {
			items = append(items, value.Text(item))
		}
	default:
		p.reject(name, "a list of names")
	}
	return items
}

func (p *parameters) mapping(name string) map[string]any {
	v := p.structured(name)
	mapping, ok := v.(map[string]any)
	if !ok && value.Truthy(v) {
		p.reject(name, "a mapping")
	}
	return mapping
}
