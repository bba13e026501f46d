package cloudify

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// readPublished reads the sections that describe a deployment to the outside.
func (c *compiler) readPublished() {
	c.Draft.Description = c.Text(c.section("description").first.Entry)
	c.Draft.Outputs, c.Draft.Capabilities = c.outputs("outputs"), c.outputs("capabilities")
	c.Draft.BlueprintLabels, c.Draft.ResourceTags = map[string][]string{}, value.Map{}
	for _, d := range c.section("blueprint_labels").all {
		values := []string{}
		for _, item := range c.labelValues(d) {
			values = append(values, c.Text(item))
		}
		c.Draft.BlueprintLabels[d.Key] = values
	}
	for _, d := range c.section("labels").all {
		values := []any{}
		for _, item := range c.labelValues(d) {
			if call, isCall := callIn(item.Value); !isCall {
				c.Text(item)
			} else if call.Key == "get_attribute" {
				c.Errorf(call.Pos, "the label %q cannot use get_attribute, as it is set before anything runs", d.Key)
				continue
			}
			values = append(values, c.value(d.in, item.Value))
		}
		c.labels[d.Key] = values
	}
	for _, d := range c.section("resource_tags").all {
		c.Draft.ResourceTags[d.Key] = c.value(d.in, d.Value)
	}
	c.readSettings(c.section("deployment_settings").first)
}

func (c *compiler) labelValues(d *definition) []yaml.Entry {
	c.Fields(d.Entry, "values")
	field := c.Require(d.Entry, "values")
	field.Key = d.Key
	return c.Items(field)
}

func (c *compiler) outputs(sectionName string) map[string]plan.Output {
	outputs := map[string]plan.Output{}
	for _, d := range c.section(sectionName).all {
		description, written := c.Text(c.Fields(d.Entry, "description", "value").Find("description")), c.Require(
			d.Entry,
			"value",
		).Value
		c.linter().warnOfLostText(written, "")
		outputs[d.Key] = plan.Output{Description: description, Value: value.Box{V: c.value(d.in, written)}}
	}
	return outputs
}

func (c *compiler) readSettings(d definition) {
	body := c.Fields(d.Entry, "display_name", "id_template", "default_groups", "default_schedules")
	c.Text(body.Find("id_template"))
	c.Items(body.Find("default_groups"))
	if name := body.Find("display_name"); len(name.Value.Pairs()) == 0 {
		c.Text(name)
	}
	for _, schedule := range c.Entries(body.Find("default_schedules")) {
		c.Fields(schedule, "workflow", "execution_arguments", "workflow_parameters", "since", "until", "recurrence",
			"timezone", "weekdays", "count", "default_enabled", "stop_after_fail", "slip")
		c.Text(c.Require(schedule, "workflow"))
		c.Text(c.Require(schedule, "since"))
	}
	c.Draft.Settings = c.mapping(d.in, body.Pairs())
}
