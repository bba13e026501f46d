package heat

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const listType = "comma_delimited_list"

var (
	hotTypes = map[string]string{
		"string":  "string",
		"number":  "number",
		"boolean": "boolean",
		"json":    "json",
		listType:  listType,
	}
	cfnTypes = map[string]string{
		"String":             "string",
		"Number":             "number",
		"Boolean":            "boolean",
		"Json":               "json",
		"CommaDelimitedList": listType,
	}
)

// constraintTypes lists the types of parameter that each constraint is for.
var constraintTypes = map[string][]string{
	"range": {"number"}, "modulo": {"number"}, "length": {"string", listType, "json"}, "allowed_pattern": {"string"},
	"allowed_values":    {"string", "number", "boolean", listType},
	"custom_constraint": {"string", "number", "boolean", listType},
}

// parameter has HOT's name for its type, and its constraints in HOT's form.
type parameter struct {
	plan.Parameter
	name      string
	pos       diag.Pos
	immutable bool
}

func (c *compilation) readParameter(v version, entry yaml.Entry) *parameter {
	keys, types := []string{
		"type",
		"label",
		"description",
		"default",
		"hidden",
		"immutable",
		"constraints",
		"schema",
	}, hotTypes
	if v >= queens {
		keys = append(keys, "tags")
	} else if v.isCFN() {
		keys, types = []string{
			"Type", "Label", "Description", "Default", "NoEcho", "AllowedValues", "AllowedPattern",
			"MinLength", "MaxLength", "MinValue", "MaxValue", "ConstraintDescription",
		}, cfnTypes
	}
	before := c.Failures()
	body, typeField := c.Fields(entry, keys...), c.Require(entry, v.key("type"))
	p := &parameter{name: entry.Key, pos: entry.Pos}
	p.Description, p.DisplayLabel = textOf(body.Get(v.key("description"))), textOf(body.Get(v.key("label")))
	p.Hidden, _ = toBool(body.Get(v.key("hidden")).Value())
	p.immutable, _ = toBool(body.Get("immutable").Value())
	p.Type = types[c.Text(typeField)]
	if p.Type == "" && c.Failures() == before {
		c.Errorf(shape.At(typeField), "there is no parameter type %q", typeField.Value.Text).Hint = diag.Suggest(
			typeField.Value.Text, maps.Keys(types))
	}
	if v.isCFN() {
		c.constrain(p, entry.Pos, cfnConstraints(body)...)
	}
	for _, item := range c.Items(body.Find("constraints")) {
		allowed := append(slices.Collect(maps.Keys(constraintTypes)), "description")
		allowed = slices.DeleteFunc(allowed, func(key string) bool { return key == "modulo" && v < ocata })
		constraint, _ := c.Fields(item, allowed...).Value().(map[string]any)
		c.constrain(p, item.Pos, constraint)
	}
	fallback, pos := body.Get(v.key("default")).Value(), body.Find(v.key("default")).Pos
	if p.Hidden {
		c.Withhold(append(body.Find(v.key("default")).Places(), c.environment.places[p.name]...)...)
	}
	if set, found := c.environment.defaults[p.name]; found {
		fallback, pos = set.value, set.pos
	}
	p.Default.V, p.HasDefault = fallback, fallback != nil
	if c.Failures() > before {
		p.Default.V, p.Type = unknown, ""
	} else if p.HasDefault {
		p.Default.V = c.checkDefault(p, fallback, pos)
	}
	return p
}

// checkDefault leaves the formats for when the default is used, as Heat does.
func (c *compilation) checkDefault(p *parameter, fallback any, pos diag.Pos) any {
	v, err := parseParameter(p.Type, fallback)
	if err != nil {
		return fallback // a mistake only if no value is given
	}
	for _, constraint := range p.Constraints {
		if constraint["custom_constraint"] == nil {
			if err := breach(constraint, p.Type, v); err != nil {
				c.Errorf(pos, "the default of the parameter %q %v", p.name, err).Code = diag.BrokenConstraint
				return unknown
			}
		}
	}
	return v
}

func textOf(n *yaml.Node) string {
	if n.IsNull() {
		return ""
	}
	return value.Text(n.Value())
}

func cfnConstraints(body *yaml.Node) (constraints []map[string]any) {
	add := func(name string, argument any) {
		constraints = append(constraints,
			map[string]any{name: argument, "description": textOf(body.Get("ConstraintDescription"))})
	}
	for _, bounded := range [][2]string{{"range", "Value"}, {"length", "Length"}} {
		if least, most := body.Get("Min"+bounded[1]), body.Get("Max"+bounded[1]); least != nil || most != nil {
			add(bounded[0], map[string]any{"min": least.Value(), "max": most.Value()})
		}
	}
	for _, plain := range [][2]string{{"allowed_values", "AllowedValues"}, {"allowed_pattern", "AllowedPattern"}} {
		if argument := body.Get(plain[1]); argument != nil {
			add(plain[0], argument.Value())
		}
	}
	return constraints
}

// constrain keeps, of several constraints in one item, the one that Heat does.
func (c *compilation) constrain(p *parameter, pos diag.Pos, constraints ...map[string]any) {
	for _, constraint := range constraints {
		kinds := []string{"modulo", "range", "length", "allowed_values", "allowed_pattern", "custom_constraint"}
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { _, stated := constraint[kind]; return !stated })
		switch {
		case len(kinds) == 0:
			c.Errorf(pos, "a constraint of the parameter %q constrains nothing", p.name)
			continue
		case len(kinds) > 1:
			c.Warnf(pos, "only %s counts here: each constraint needs an item of its own", kinds[0])
		}
		kind := kinds[0]
		if p.Type != "" && !slices.Contains(constraintTypes[kind], p.Type) {
			c.Errorf(pos, "the parameter %q is of type %s, so it cannot have the constraint %s", p.name, p.Type, kind)
		} else if wanted := checkConstraint(kind, constraint[kind]); wanted != "" {
			c.Errorf(pos, "the constraint %s of the parameter %q must be %s", kind, p.name, wanted)
		}
		p.Constraints = append(p.Constraints, value.Map{kind: constraint[kind], "description": constraint["description"]})
	}
}

// checkConstraint says what the argument must be, if it is not.
func checkConstraint(kind string, argument any) string {
	numbers, _ := argument.(map[string]any)
	text, isText := argument.(string)
	switch kind {
	case "range", "length":
		for key, bound := range numbers {
			if _, ok := toFloat(bound); (!ok && bound != nil) || (key != "min" && key != "max") {
				numbers = nil
			}
		}
		if numbers["min"] == nil && numbers["max"] == nil {
			return "a mapping with a number as min, max or both"
		}
	case "modulo":
		step, _ := toFloat(numbers["step"])
		if offset, stated := toFloat(numbers["offset"]); !stated || step == 0 || offset/step < 0 || offset/step >= 1 {
			return "a mapping with a step, and an offset from 0 up to the step"
		}
	case "allowed_values":
		if _, isList := argument.([]any); !isList {
			return "a list"
		}
	case "allowed_pattern":
		if _, err := param.MatchesWhole(text, ""); err != nil || !isText {
			return "a regular expression"
		}
	case "custom_constraint":
		if formats[text].holds == nil && !needsCloud(text) {
			return "a service's, such as nova.flavor, or one of " + strings.Join(slices.Sorted(maps.Keys(formats)), ", ")
		}
	}
	return ""
}

func toBool(v any) (truth, ok bool) {
	text := strings.ToLower(strings.TrimSpace(value.Text(v)))
	truth = slices.Contains([]string{"1", "t", "true", "on", "y", "yes"}, text)
	return truth, truth || slices.Contains([]string{"0", "f", "false", "off", "n", "no"}, text)
}

// parseParameter makes v, which may be text, a value of a parameter's type.
func parseParameter(typeName string, v any) (any, error) {
	text, isText := v.(string)
	switch items, isList := v.([]any); {
	case typeName == "string":
		return value.Text(v), nil
	case typeName == "number":
		return convert(typeName, v)
	case typeName == "boolean":
		if truth, ok := toBool(v); ok {
			return truth, nil
		}
		return nil, errors.New("must be true or false")
	case typeName == "json" && text != "":
		if parsed, err := value.ParseJSON([]byte(text)); err == nil {
			return parsed, nil
		}
		return nil, errors.New("must be valid JSON")
	case typeName != listType:
		return v, nil
	case isList:
		texts := make([]any, len(items))
		for i, item := range items {
			texts[i] = value.Text(item)
		}
		return texts, nil
	case !isText:
		return nil, fmt.Errorf("must be a list or text with commas, not %s", expr.Kind(v))
	case text == "":
		return []any{}, nil
	}
	return value.List(strings.Split(text, ",")), nil
}

// breach is violation with the author's own explanation.
func breach(constraint map[string]any, typeName string, v any) error {
	err := violation(constraint, typeName, v)
	if explanation := constraint["description"]; err != nil && value.Truthy(explanation) {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(value.Text(explanation)))
	}
	return err
}

// accept converts and checks a value for a parameter.
func accept[Constraint ~map[string]any](typeName string, constraints []Constraint, given any) (any, error) {
	v, err := parseParameter(typeName, given)
	for i := 0; i < len(constraints) && err == nil; i++ {
		err = breach(constraints[i], typeName, v)
	}
	return v, err
}

// accept converts and checks a value that may hold secrets.
func (p *parameter) accept(given any) (any, error) {
	if _, err := accept(p.Type, p.Constraints, value.Reveal(given)); err != nil {
		return nil, err
	}
	return derive(given, func(plain any) (any, error) { return parseParameter(p.Type, plain) })
}

// passDown makes a property of a nested template what Heat hands to it.
func passDown(typeName string, v any) (any, error) {
	items, isList := v.([]any)
	_, isText := v.(string)
	switch {
	case v == nil:
		return emptyValues[valueTypes[typeName]], nil
	case typeName == listType && isList:
		var texts []string
		for i, item := range items {
			if mapping, isMapping := item.(map[string]any); isMapping {
				for _, key := range slices.Sorted(maps.Keys(mapping)) {
					texts = append(texts, fmt.Sprintf(".member.%d.%s=%s", i, key, value.Text(mapping[key])))
				}
			} else {
				texts = append(texts, orEmpty(item))
			}
		}
		return strings.Join(texts, ","), nil
	case typeName == listType, typeName == "json" && (isText || isList):
		return v, nil
	case typeName == "json":
		return convert("map", v)
	}
	return convert(typeName, v)
}

func orEmpty(v any) string {
	if v == nil {
		return ""
	}
	return value.Text(v)
}

// asParameter is passDown and accept at run time, for [name, type, constraints,
// value] and, in a group's member, the default that takes the place of a null.
func asParameter(args []any) (any, error) {
	if args[3] == nil && len(args) > 4 {
		return args[4], nil
	}
	var constraints []map[string]any
	for _, constraint := range expr.AsList(args[2]) {
		constraints = append(constraints, schemaOf(constraint))
	}
	v, err := passDown(value.Text(args[1]), args[3])
	if err == nil {
		v, err = accept(value.Text(args[1]), constraints, v)
	}
	if err != nil {
		return nil, fmt.Errorf("the parameter %q %w", args[0], err)
	}
	return v, nil
}
