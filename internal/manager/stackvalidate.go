package manager

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Template is what a valid one asks of its user.
type Template struct {
	// Type is that of the resource which stands for it, if it is nested.
	Type        string
	Description string
	// Parameters have the defaults that are written in it, whatever the environments say.
	Parameters map[string]plan.Parameter
	// Passed holds what a nested one is given that is known, no secret and no default.
	Passed value.Map
	// Groups is the section parameter_groups as it is written.
	Groups value.Box
	// Nested is by the names of its resources.
	Nested map[string]*Template
}

// Validate compiles a source with the parameters that are given, which need not be all. It stores nothing.
func (s *Stacks) Validate(
	ctx context.Context, who auth.Principal, source StackSource, given value.Map,
) (*Template, error) {
	const name = "validation"
	who.Role = store.Author // which a reader may be for this alone
	upload, err := s.compiler.upload(ctx, who, source, name)
	if err != nil {
		return nil, err
	}
	upload.shallow, upload.maxResources = true, s.limits.Resources
	c, err := s.compiler.examine(ctx, who, name, upload)
	if err != nil {
		return nil, err
	}
	defer s.compiler.discard(ctx, c)
	if err := checkIsTemplate(c); err != nil {
		return nil, err
	}

	_, problems := c.parsed.Sketch(dsl.Inputs{Values: given})
	problems = slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return d.Code == diag.MissingInput || d.Code == diag.UnknownInput
	})
	if err := fault.Diagnosed(fault.InvalidBlueprint, problems); err != nil {
		return nil, err
	}

	templates := map[plan.NodeID]*Template{}
	for path, stack := range c.parsed.Stacks(given) {
		templates[path] = describeTemplate(stack)
	}
	for path, template := range templates {
		if outer := templates[path.Outer()]; path != "" && outer != nil {
			outer.Nested[nameOf(path)] = template
		}
	}
	return templates[""], nil
}

func describeTemplate(stack plan.Stack) *Template {
	template := &Template{
		Type: stack.Type, Description: stack.Description, Parameters: stack.Declared, Groups: stack.ParameterGroups,
		Passed: value.Map{}, Nested: map[string]*Template{},
	}
	for name, v := range stack.Parameters {
		late := false
		value.Walk(v, func(*value.Call) { late = true })
		if stack.Type != "" && !late && !value.HasSecret(v) && !value.Alike(v, stack.Declared[name].Default.V) {
			template.Passed[name] = v
		}
	}
	return template
}
