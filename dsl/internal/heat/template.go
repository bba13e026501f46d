package heat

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// template is a file whose structure has been checked.
type template struct {
	*document
	version    version
	parameters map[string]*parameter
	// declared lists the resources in the file's order.
	declared              []yaml.Entry
	resources, conditions map[string]yaml.Entry
	outputs               []yaml.Entry
}

// field returns an entry of n by HOT's name for it.
func (t *template) field(n *yaml.Node, hot string) yaml.Entry { return n.Find(t.version.key(hot)) }

// template returns nil for a file that is not one.
func (c *compilation) template(d *document) *template {
	if _, known := c.templates[d]; !known {
		c.templates[d] = c.readTemplate(d)
	}
	return c.templates[d]
}

func (c *compilation) readTemplate(d *document) *template {
	stated := versionField(d.root)
	if stated.Value == nil {
		c.Errorf(d.root.Pos, "a template needs a heat_template_version or an AWSTemplateFormatVersion")
		return nil
	}
	v, known := versions[stated.Key][stated.Value.Text]
	if !known {
		problem := c.Errorf(shape.At(stated), "%q is not a known %s", stated.Value.Text, stated.Key)
		problem.Hint = "the versions are " + strings.Join(slices.Sorted(maps.Keys(versions[stated.Key])), ", ")
		problem.Upstream = fmt.Sprintf(`The template version is invalid: "%s: %s".`, stated.Key, stated.Value.Text)
		return nil
	}
	t := &template{
		document:   d,
		version:    v,
		parameters: map[string]*parameter{},
		resources:  map[string]yaml.Entry{},
		conditions: map[string]yaml.Entry{},
	}
	sections := []string{
		stated.Key,
		v.key("description"),
		v.key("parameters"),
		v.key("resources"),
		v.key("outputs"),
		"parameter_groups",
	}
	if v.isCFN() {
		sections[len(sections)-1] = "Mappings"
	}
	c.checkSections(d, append(sections, t.conditional("conditions")...))
	for _, entry := range c.Entries(t.field(d.root, "parameters")) {
		t.parameters[entry.Key] = c.readParameter(v, entry)
	}
	c.checkParameterGroups(t)
	for _, entry := range c.Entries(t.field(d.root, "conditions")) {
		t.conditions[entry.Key] = entry
	}
	t.declared = c.Entries(t.field(d.root, "resources"))
	for _, entry := range t.declared {
		c.checkResource(t, entry)
		t.resources[entry.Key] = entry
	}
	t.outputs = c.Entries(t.field(d.root, "outputs"))
	for _, entry := range t.outputs {
		c.checkKeys(t, entry, append(t.conditional("condition"), "value", "description"))
		if t.field(entry.Value, "value").Value == nil {
			c.Require(entry, v.key("value"))
		}
	}
	return t
}

// conditional returns keys if the template's version has conditions.
func (t *template) conditional(key string) []string {
	if !t.version.hasConditions() {
		return nil
	}
	return []string{t.version.key(key)}
}

// checkKeys only warns in CFN, where Heat passes over the keys that AWS has added.
func (c *compilation) checkKeys(t *template, entry yaml.Entry, allowed []string) {
	if !t.version.isCFN() {
		c.Fields(entry, allowed...)
		return
	}
	for _, field := range c.Entries(entry) {
		if !slices.ContainsFunc(allowed, func(key string) bool { return field.Key == key || field.Key == cfnKeys[key] }) {
			c.Warnf(field.Pos, "the key %q of %q has no effect", field.Key, entry.Key)
		}
	}
}

func (c *compilation) checkResource(t *template, entry yaml.Entry) {
	keys := append(t.conditional("condition"), "type", "description", "properties", "metadata", "depends_on",
		"deletion_policy", "update_policy")
	if t.version >= newton {
		keys = append(keys, "external_id")
	}
	c.checkKeys(t, entry, keys)
	c.Text(c.Require(entry, t.version.key("type")))
	if entry.Key == "" || strings.Contains(entry.Key, "/") {
		c.Errorf(entry.Pos, "the name of a resource cannot be empty or hold a /")
	}
	if t.parameters[entry.Key] != nil {
		c.Errorf(entry.Pos, "a parameter and a resource are both named %q", entry.Key)
	}
}

func (c *compilation) checkParameterGroups(t *template) {
	grouped := map[string]bool{}
	for _, group := range c.Items(t.root.Find("parameter_groups")) {
		c.Entries(group)
		for _, item := range c.Items(c.Require(group, "parameters")) {
			name := textOf(item.Value)
			if t.parameters[name] == nil {
				c.Errorf(item.Pos, "there is no parameter %q", name).Hint = diag.Suggest(name, maps.Keys(t.parameters))
			} else if grouped[name] {
				c.Errorf(item.Pos, "the parameter %q is in two groups", name)
			}
			grouped[name] = true
		}
	}
}

func (t *template) inputGroups() (groups []plan.InputGroup) {
	for _, written := range t.root.Get("parameter_groups").Elements() {
		group := plan.InputGroup{Label: textOf(written.Get("label")), Description: textOf(written.Get("description"))}
		for _, name := range written.Get("parameters").Elements() {
			group.Inputs = append(group.Inputs, textOf(name))
		}
		groups = append(groups, group)
	}
	return groups
}

func (c *compilation) checkSections(d *document, sections []string) {
	for _, field := range c.Entries(yaml.Entry{Key: d.location.String(), Value: d.root}) {
		if !slices.Contains(sections, field.Key) {
			problem := c.Errorf(field.Pos, "%q cannot have the key %q", d.location.String(), field.Key)
			problem.Hint = diag.Suggest(field.Key, slices.Values(sections))
			problem.Upstream = "The template section is invalid: " + field.Key
		}
	}
}
