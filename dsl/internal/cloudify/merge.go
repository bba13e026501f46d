package cloudify

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/yaml"
)

// definition is a named entry of a section. Its Key is the full name.
type definition struct {
	yaml.Entry
	in *document
	// parts lists, in reading order, all the entries of a node template that
	// other files extend with relationships.
	parts []definition
}

// section is one top-level key, gathered from all files.
type section struct {
	// first is the section in the first file that has it.
	first  definition
	all    []*definition
	byName map[string]*definition
}

func (s *section) names() iter.Seq[string] { return maps.Keys(s.byName) }

func (c *compiler) section(name string) *section {
	if c.sections[name] == nil {
		c.sections[name] = &section{byName: map[string]*definition{}}
	}
	return c.sections[name]
}

// never is later than any version.
const never = dsl15 + 1

// sectionRules gives the version that brought each section, and the one since
// which several files may have it.
var sectionRules = map[string]struct{ since, mergesSince version }{
	versionKey: {}, "imports": {}, "metadata": {}, "plugins": {}, "node_types": {}, "relationships": {},
	"workflows": {}, "policy_types": {}, "policy_triggers": {}, "groups": {},
	"description":         {since: dsl12},
	"dsl_definitions":     {since: dsl12},
	"data_types":          {since: dsl12},
	"inputs":              {mergesSince: dsl13},
	"outputs":             {mergesSince: dsl13},
	"capabilities":        {mergesSince: dsl13},
	"node_templates":      {mergesSince: dsl13},
	"labels":              {mergesSince: dsl13},
	"blueprint_labels":    {mergesSince: dsl13},
	"resource_tags":       {dsl13, dsl13},
	"policies":            {dsl13, never},
	"deployment_settings": {mergesSince: never},
}

// supplemented are the sections that an upload may add to a built-in plugin.
var supplemented = []string{"plugins", "data_types", "node_types", "relationships", "workflows"}

// merger joins the sections of the main file and of its imports.
type merger struct{ *compiler }

func (c *compiler) merger() merger { return merger{c} }

func (c merger) merge(documents []*document) {
	for _, d := range documents {
		if stated, ok := c.versionOf(d.root); ok && stated > c.version && d.origin == own {
			c.Errorf(d.root.Get(versionKey).Pos, "an import cannot declare %s, as the main file declares only %s",
				stated, c.version)
		}
		c.Fields(yaml.Entry{Key: d.location.String(), Value: d.root}, slices.Collect(maps.Keys(sectionRules))...)
		for _, field := range d.root.Pairs() {
			if _, known := sectionRules[field.Key]; known && !field.Value.IsNull() {
				c.mergeSection(d, field)
			}
		}
	}
}

func (c merger) mergeSection(d *document, field yaml.Entry) {
	rules, s := sectionRules[field.Key], c.section(field.Key)
	repeated := s.first.in != nil
	switch {
	case field.Key == "dsl_definitions" && d.importer != nil:
		return
	case d.origin == supplement && !slices.Contains(supplemented, field.Key):
		return
	case !repeated:
		s.first = definition{Entry: c.since(rules.since, d, field), in: d}
	case rules.mergesSince == never:
		c.Errorf(field.Pos, "only one file may have %s, and %s has them", field.Key, s.first.Pos)
	case c.version < rules.mergesSince && d.origin == own && s.first.in.origin == own:
		c.version.require(rules.mergesSince, "having "+field.Key+" in several files", field.Pos, c.Report)
	}
	switch field.Key {
	case versionKey, "imports", "description", "deployment_settings":
	case "dsl_definitions":
		if field.Value.Kind == yaml.Scalar {
			c.Mismatch(field, "a mapping or a list")
		}
	case "metadata":
		c.Entries(field)
	default:
		standard := d.isStandard()
		for _, entry := range c.Entries(field) {
			entry.Key = d.qualify(entry.Key)
			c.define(field.Key, &definition{Entry: entry, in: d}, standard)
		}
	}
}

func (c merger) define(sectionName string, next *definition, standard bool) {
	s := c.section(sectionName)
	previous := s.byName[next.Key]
	switch {
	case previous == nil:
		s.all, s.byName[next.Key] = append(s.all, next), next
	case sectionName == "workflows" && previous.in.origin == own && next.in.origin == uploaded:
		previous.Value = withMissingKeys(previous.Value, next.Value)
	case next.in.origin > previous.in.origin:
		// The library holds all versions' names, so a blueprint that was
		// written for an older one may well define one of them itself.
	case previous.in.origin > next.in.origin, previous.in.origin >= builtIn,
		standard, strings.HasPrefix(next.Key, "cloudify."):
		*previous = *next
	case sectionName == "workflows":
		previous.Value = withMissingKeys(previous.Value, next.Value)
	case sectionName == "labels", sectionName == "blueprint_labels", sectionName == "resource_tags":
	case sectionName == "node_templates" && extend(previous, next):
	default:
		c.Errorf(next.Pos, "%q is defined twice in %s: also at %s", next.Key, sectionName, previous.Pos)
	}
}

func withMissingKeys(first, later *yaml.Node) *yaml.Node {
	if first.IsNull() || first.Kind != yaml.Mapping {
		return first
	}
	merged := *first
	merged.Entries = slices.Clone(first.Entries)
	for _, entry := range later.Pairs() {
		if len(merged.Entries) < len(workflowKeys) && merged.Get(entry.Key) == nil {
			merged.Entries = append(merged.Entries, entry)
		}
	}
	return &merged
}

// extend joins two entries of one node template, if one of them has nothing but
// relationships.
func extend(previous, next *definition) bool {
	onlyRelationships := func(d *definition) bool {
		return len(d.Value.Pairs()) == 1 && d.Value.Get("relationships") != nil
	}
	parts := append(previous.allParts(), *next)
	switch {
	case onlyRelationships(next):
	case onlyRelationships(previous) && next.Value.Get("type") != nil:
		*previous = *next
	default:
		return false
	}
	previous.parts = parts
	return true
}

func (d *definition) allParts() []definition {
	if d.parts == nil {
		return []definition{*d}
	}
	return d.parts
}
