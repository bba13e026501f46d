package cloudify

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

var (
	parameterKeys = []string{"type", "item_type", "default", "description", "required", "constraints"}
	inputKeys     = slices.Concat(parameterKeys, []string{"display_label", "hidden", "display"})
)

func (c *compiler) readInputs() {
	for _, d := range c.section("inputs").all {
		before := c.Failures()
		p := c.parameter(d.in, d.Entry, inputKeys)
		if p.Default.V != nil && c.Failures() == before {
			param.Check("the default of "+quoted(d.Key), p, p.Default.V, d.Value.Find("default").Pos, c.Report)
		}
		// A null default counts as none, and a data type's defaults as one.
		p.HasDefault = p.Default.V != nil
		if !p.HasDefault && c.dataTypes[p.Type] != nil {
			f := c.typeReader().fitter(&diag.Report{}, "", yaml.Entry{})
			if defaults := f.fit(map[string]any{}, nil, p.Type, nil); value.Truthy(defaults) && f.report.Failures() == 0 {
				p.Default.V, p.HasDefault = defaults, true
			}
		}
		c.Inputs[d.Key], c.inputAt[d.Key] = p, d.Pos
	}
}

// parameter reads the declaration of an input, of an input of a type's
// operation, or of a workflow's parameter.
func (c *compiler) parameter(in *document, entry yaml.Entry, keys []string) plan.Parameter {
	if !entry.Value.IsNull() && entry.Value.Kind != yaml.Mapping {
		c.Errorf(entry.Pos, "%q is declared here, so it must be a mapping, not %s", entry.Key, shape.Kind(entry.Value)).
			Hint = `put the value under "default"`
		return plan.Parameter{HasDefault: true}
	}
	body := c.Fields(entry, keys...)
	required, stated := c.Bool(c.since(dsl12, in, body.Find("required")))
	p := plan.Parameter{
		Type: c.typeReader().typeName(in, body.Find("type")), Description: c.Text(body.Find("description")),
		Optional:     stated && !required,
		DisplayLabel: c.Text(c.since(dsl13, in, body.Find("display_label"))),
	}
	p.ItemType = c.itemType(in, body.Find("item_type"), p.Type)
	fallback := body.Find("default")
	p.HasDefault = fallback.Value != nil
	if !fallback.Value.IsNull() {
		f := c.typeReader().fitter(c.Report, "the default of "+quoted(entry.Key), fallback)
		p.Default.V = f.fit(c.value(in, fallback.Value), nil, p.Type, nil)
		c.linter().warnOfLostText(fallback.Value, p.Type)
	}
	p.Hidden, _ = c.Bool(c.since(dsl13, in, body.Find("hidden")))
	if p.Hidden && !p.Optional && !p.HasDefault {
		c.Errorf(entry.Pos, "%q is hidden and required, so it needs a default", entry.Key)
	}
	if p.Hidden {
		c.Withhold(fallback.Places()...)
	}
	if display := body.Find("display"); !display.Value.IsNull() {
		c.Int(c.Fields(display, "rows").Find("rows"))
		if p.Type != "textarea" {
			c.Errorf(display.Pos, "%q has display hints, which are only for the type textarea", entry.Key)
		}
	}
	for _, item := range c.Items(body.Find("constraints")) {
		p.Constraints = append(p.Constraints, c.constraint(in, item, entry.Key))
	}
	return p
}

func (c *compiler) itemType(in *document, field yaml.Entry, typeName string) string {
	name := c.Text(c.since(dsl14, in, field))
	switch {
	case name == "":
	case typeName != "list":
		c.Errorf(field.Pos, "item_type is only for the type list")
	case !param.IsPrimitive(name):
		c.Errorf(shape.At(field), "item_type must be a primitive type, not %q", name).Hint = diag.Suggest(name,
			param.Primitives())
	}
	return name
}

func (c *compiler) constraint(in *document, item yaml.Entry, owner string) value.Map {
	constraint, operators := value.Map{}, 0
	for _, entry := range c.Entries(item) {
		if entry.Key == param.MessageKey {
			constraint[entry.Key] = c.Text(c.since(dsl15, in, entry))
			continue
		}
		operators++
		argument := c.value(in, entry.Value)
		switch operator, known := param.LookupOperator(entry.Key); {
		case !known:
			c.Errorf(entry.Pos, "there is no constraint %q", entry.Key).Hint = diag.Suggest(entry.Key, param.Operators())
			continue
		case !expr.IsCall(argument) && !operator.Accepts(argument):
			c.Errorf(entry.Pos, "the constraint %s of %q takes %s", entry.Key, owner, operator.Takes)
			continue
		case !operator.Enforced():
			c.Warnf(entry.Pos, "the constraint %s of %q is not enforced", entry.Key, owner)
		}
		constraint[entry.Key] = argument
	}
	if operators != 1 && item.Value.Kind == yaml.Mapping {
		c.Errorf(item.Pos, "each constraint of %q must have exactly one operator", owner)
	}
	return constraint
}
