package cloudify

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// pluginTexts gives the version that brought each text of a declaration.
var pluginTexts = map[string]version{
	"source":                 dsl10,
	"install_arguments":      dsl11,
	"package_name":           dsl12,
	"package_version":        dsl12,
	"supported_platform":     dsl12,
	"distribution":           dsl12,
	"distribution_version":   dsl12,
	"distribution_release":   dsl12,
	"properties_description": dsl15,
}

func (c *compiler) readPlugins(ctx context.Context) {
	keys := []string{"executor", "install", "properties"}
	for key := range pluginTexts {
		keys = append(keys, key)
	}
	c.Draft.Plugins, c.Draft.PluginProperties = map[string]plan.Plugin{}, map[string]value.Map{}
	for _, d := range c.section("plugins").all {
		body, texts := c.Fields(d.Entry, keys...), map[string]string{}
		for key, first := range pluginTexts {
			texts[key] = c.Text(c.since(first, d.in, body.Find(key)))
		}
		p := plan.Plugin{
			Name: d.Key, Package: texts["package_name"], Version: texts["package_version"], Source: texts["source"],
			Executor: c.operationReader().executor(c.Require(d.Entry, "executor")),
		}
		install, stated := c.Bool(body.Find("install"))
		p.Preinstalled, p.InstallArguments = stated && !install, texts["install_arguments"]
		if !p.Preinstalled && p.Source == "" && p.Package == "" {
			c.Errorf(d.Pos, "the plugin %q needs a source or a package_name", d.Key).Hint = "or say install: false"
		}
		c.bindUpload(ctx, d, &p)
		c.Draft.Plugins[d.Key] = p
		if properties := c.pluginProperties(d); len(properties) > 0 {
			c.Draft.PluginProperties[d.Key] = properties
		}
	}
}

// pluginProperties returns what the import of a plugin's file sets.
func (c *compiler) pluginProperties(d *definition) value.Map {
	declared := c.since(dsl15, d.in, d.Value.Find("properties"))
	properties := value.Map{}
	for _, entry := range c.Entries(declared) {
		if preset := c.Fields(entry, "type", "description", "display_label", "value").Get("value"); !preset.IsNull() {
			properties[entry.Key] = c.value(d.in, preset)
		}
	}
	for _, entry := range c.Entries(d.in.statement) {
		v := c.value(d.in.importer, entry.Value)
		declaration := declared.Value.Get(entry.Key)
		typeName, _ := declaration.Get("type").AsString()
		switch {
		case declaration == nil && declared.Value != nil:
			c.Errorf(entry.Pos, "the plugin %q has no property %q", d.Key, entry.Key).Hint = diag.Suggest(entry.Key,
				declared.Value.Keys())
		case entry.Value.Kind == yaml.Mapping && !expr.IsCall(v):
			c.Mismatch(entry, "a scalar, a list or a function")
		case !param.Fits(typeName, v), typeName == "string" && entry.Value.Kind == yaml.List:
			c.Mismatch(entry, "of type "+typeName)
		}
		properties[entry.Key] = v
	}
	return properties
}
