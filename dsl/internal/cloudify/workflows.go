package cloudify

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

var workflowKeys = []string{"mapping", "parameters", "is_cascading", "availability_rules"}

// StandardWorkflows returns some of the built-in workflows, for plans that come
// from other languages.
func StandardWorkflows(names ...string) map[string]plan.Workflow {
	var report diag.Report
	root := yaml.Parse("", []byte(versionKey+": "+dsl15.String()+"\nimports: [cloudify/types/types.yaml]"), nil, &report)
	workflows := parse(context.Background(), frontend.Request{Root: root}, &report).Draft.Workflows
	maps.DeleteFunc(workflows, func(name string, _ plan.Workflow) bool { return !slices.Contains(names, name) })
	return workflows
}

func (c *compiler) readWorkflows() {
	c.Draft.Workflows = map[string]plan.Workflow{}
	for _, d := range c.section("workflows").all {
		mapping := d.Entry
		if _, short := d.Value.AsString(); !short {
			c.Fields(d.Entry, workflowKeys...)
			mapping = c.Require(d.Entry, "mapping")
		}
		if text, isText := mapping.Value.AsString(); isText && text == "" {
			c.Errorf(mapping.Pos, "the mapping of the workflow %q is empty", d.Key)
		}
		c.Bool(d.Value.Find("is_cascading"))
		r := c.router().route(c.router().implementation(d.in, mapping))
		w := plan.Workflow{
			Plugin: r.plugin, Function: r.function, Parameters: map[string]plan.Parameter{},
			Availability: c.availability(c.since(dsl14, d.in, d.Value.Find("availability_rules"))),
		}
		for _, entry := range c.Entries(d.Value.Find("parameters")) {
			p := c.parameter(d.in, entry, parameterKeys)
			p.Default.V = value.Written(p.Default.V)
			w.Parameters[entry.Key] = p
		}
		if r.scriptInput != "" {
			script := plan.Parameter{Default: value.Box{V: r.script}, HasDefault: true}
			w.Function, w.Parameters = runWorkflowScript, withScript(c, w.Parameters, r, script, d.Pos)
		}
		c.Draft.Workflows[d.Key] = w
	}
}

func (c *compiler) availability(field yaml.Entry) *plan.Availability {
	if field.Value.IsNull() {
		return nil
	}
	body := c.Fields(field, "available", "node_instances_active", "node_types_required")
	available, stated := c.Bool(body.Find("available"))
	rules := &plan.Availability{Disabled: stated && !available}
	for _, item := range c.Items(body.Find("node_instances_active")) {
		state := c.Text(item)
		rules.InstancesActive = append(rules.InstancesActive, state)
		if !slices.Contains([]string{"all", "partial", "none"}, state) {
			c.Errorf(item.Pos, "node_instances_active may list all, partial and none, but not %q", item.Value.Text)
		}
	}
	for _, item := range c.Items(body.Find("node_types_required")) {
		rules.NodeTypes = append(rules.NodeTypes, c.Text(item))
	}
	return rules
}
