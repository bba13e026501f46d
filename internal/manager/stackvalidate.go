package manager

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Template is what a valid one asks of its user.
type Template struct {
	Description string
	// Parameters have the defaults that are written in it, whatever the environments say.
	Parameters map[string]plan.Parameter
	// Nested has the types that name a file.
	Nested []string
	// Groups is the section parameter_groups as it is written.
	Groups value.Box
}

// Validate compiles a source with the parameters that are given, which need not be all. It stores nothing.
func (s *Stacks) Validate(
	ctx context.Context, who auth.Principal, source StackSource, given value.Map,
) (Template, error) {
	const name = "validation"
	who.Role = store.Author // which a reader may be for this alone
	upload, err := s.compiler.upload(ctx, who, source, name)
	if err != nil {
		return Template{}, err
	}
	c, err := s.compiler.examine(ctx, who, name, upload)
	if err != nil {
		return Template{}, err
	}
	defer s.compiler.discard(ctx, c)
	if err := checkIsTemplate(c); err != nil {
		return Template{}, err
	}
	_, problems := c.parsed.Sketch(dsl.Inputs{Values: given})
	problems = slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return d.Code == diag.MissingInput || d.Code == diag.UnknownInput
	})
	if err := fault.Diagnosed(fault.InvalidBlueprint, problems); err != nil {
		return Template{}, err
	}
	text, unread := fs.ReadFile(c.files, templateFile)
	document, undecoded := yaml.Decode(templateFile, text)
	sections, _ := document.(map[string]any)
	template := Template{Description: c.parsed.Description, Parameters: maps.Clone(c.parsed.Inputs)}
	template.Groups.V = sections["parameter_groups"]
	parameters, _ := either(sections, "parameters", "Parameters").(map[string]any)
	for name, declared := range parameters {
		parameter := template.Parameters[name]
		fields, _ := declared.(map[string]any)
		parameter.Default.V = either(fields, "default", "Default")
		parameter.HasDefault = parameter.Default.V != nil
		template.Parameters[name] = parameter
	}
	resources, _ := either(sections, "resources", "Resources").(map[string]any)
	for _, resource := range resources {
		fields, _ := resource.(map[string]any)
		name := value.Text(either(fields, "type", "Type"))
		if _, isFile := source.Files[name]; isFile {
			template.Nested = append(template.Nested, name)
		}
	}
	return template, errors.Join(unread, undecoded)
}

// either returns a field by its name in HOT or in CloudFormation.
func either(fields map[string]any, hot, cfn string) any {
	if field, isHOT := fields[hot]; isHOT {
		return field
	}
	return fields[cfn]
}
