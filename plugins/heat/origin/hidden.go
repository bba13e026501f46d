package origin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
)

// Missing names the hidden parameters and parameter_defaults of a root that have no value yet.
func Missing(live *plugins.LiveStack) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(live.Hidden, live.HiddenDefaults))))
}

// Supply gives a value to one that Missing names. Text is converted to the parameter's type.
func Supply(live *plugins.LiveStack, name string, given any) error {
	if !slices.Contains(Missing(live), name) {
		return fmt.Errorf("stack %s has no hidden parameter %q that lacks a value", live.Name, name)
	}
	declaring, err := declarerOf(live, name)
	if err != nil {
		return err
	}
	converted, err := declaring.parameter(name).convert(ordered(given))
	if err != nil {
		return fmt.Errorf("parameter %q: %w", name, err)
	}
	supplyParameter(live, name, converted)
	return supplyDefault(live, name, ordered(converted))
}

// RecoverHidden supplies all that Missing names. It has Heat preview an update which uses the values, so the stack
// does not change and nobody else sees them.
func (h *Heat) RecoverHidden(ctx context.Context, live *plugins.LiveStack) error {
	source, err := parseMapping([]byte(live.Template))
	if err != nil {
		return err
	}
	s := h.stack(live.Name, live.ID)
	s.template = template{source}
	values, err := s.reveal(ctx, live.Hidden, &mapping{})
	if err != nil {
		return err
	}
	for name, revealed := range values.all() {
		supplyParameter(live, name, plain(revealed))
	}

	// A default shows in the root once that declares the parameter and gives it no value.
	for _, name := range live.HiddenDefaults {
		declaring, err := declarerOf(live, name)
		if err != nil {
			return err
		} else if !s.template.parameters().has(name) {
			declaration := new(mapping).set(s.template.word("type"), s.template.typeName(declaring.parameter(name)))
			s.template.ensure(s.template.word("parameters")).set(name, declaration)
		}
	}
	defaults, err := s.reveal(ctx, live.HiddenDefaults, new(mapping).set("clear_parameters", live.HiddenDefaults))
	if err != nil {
		return err
	}
	for name, revealed := range defaults.all() {
		if err := supplyDefault(live, name, revealed); err != nil {
			return err
		}
	}
	if missing := Missing(live); len(missing) > 0 {
		return plugins.Fatalf("Heat's preview does not show the hidden parameters %q", missing)
	}
	return nil
}

func (s *stack) reveal(ctx context.Context, names []string, request *mapping) (*mapping, error) {
	if len(names) == 0 {
		return nil, nil
	}
	function, expressions := "Ref", &mapping{}
	if s.template.has("heat_template_version") {
		function = "get_param"
	}
	for _, name := range names {
		expressions.set(name, new(mapping).set(function, name))
	}
	changes, err := s.preview(ctx, request.set("template", s.template.probing(nil, expressions)), false)
	return probed(changes), err
}

func (t template) typeName(p parameter) string {
	if p.kind == "list" {
		return t.word("comma_delimited_list")
	}
	return t.word(cmp.Or(p.kind, "string"))
}

// declarerOf returns the root's template, or else one among the files that declares a hidden parameter.
func declarerOf(live *plugins.LiveStack, name string) (template, error) {
	source, err := parseMapping([]byte(live.Template))
	root := template{source}
	if err != nil || root.parameters().has(name) {
		return root, err
	}
	for _, file := range slices.Sorted(maps.Keys(live.Files)) {
		if nested := parseFile(file, live.Files[file]); nested.parameter(name).hidden {
			return nested, nil
		}
	}
	return root, nil
}

// parseFile loses the order of keys. A file that is no template gives an empty one.
func parseFile(name, content string) template {
	parsed, _ := yaml.Decode(name, []byte(content))
	return template{asMapping(ordered(parsed))}
}

func supplyParameter(live *plugins.LiveStack, name string, given any) {
	if i := slices.Index(live.Hidden, name); i >= 0 {
		if live.Parameters == nil {
			live.Parameters = value.Map{}
		}
		live.Parameters[name], live.Hidden = given, slices.Delete(slices.Clone(live.Hidden), i, i+1)
	}
}

func supplyDefault(live *plugins.LiveStack, name string, given any) error {
	i := slices.Index(live.HiddenDefaults, name)
	if i < 0 {
		return nil
	}
	environment, err := parseMapping([]byte(live.Environment))
	if err != nil {
		return err
	}
	environment.ensure("parameter_defaults").set(name, given)
	live.Environment, live.HiddenDefaults = environment.String(), slices.Delete(slices.Clone(live.HiddenDefaults), i, i+1)
	return nil
}
