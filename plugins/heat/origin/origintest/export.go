package origintest

import (
	"cmp"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// FromExport returns the stack that Heat would have after adopting the export of a HOT template's deployment. So a test
// gets a stack whose resources are in a cloud.
func FromExport(exported map[string]any) *plugins.LiveStack {
	document := object(exported)
	environment := maps.Clone(document.Object("environment"))
	live := stackIn(document, func(name string) object { return definitions(document.Object("template")).Object(name) })
	live.Parameters, live.Files = value.Map(environment.Object("parameters")), map[string]string{}
	delete(environment, "parameters")
	live.Template, live.Environment = value.SpacedJSON(exported["template"]), value.SpacedJSON(map[string]any(environment))
	for name, text := range document.Object("files") {
		live.Files[name] = value.Text(text)
	}
	return live
}

func stackIn(exported object, definitionOf func(name string) object) *plugins.LiveStack {
	live := &plugins.LiveStack{
		ID: exported.ID(), Name: exported.Text("name"), DisableRollback: true, Resources: map[string]*plugins.LiveResource{},
	}
	for name, item := range exported.Object("resources") {
		entry, definition := cloud.AsObject(item), definitionOf(name)
		resource := &plugins.LiveResource{
			Type: definition.Text("type"), ID: cmp.Or(entry.Text("resource_id"), entry.ID()),
			Attributes: value.Map(entry.Object("resource_data")),
		}
		if live.Resources[name] = resource; entry["resources"] == nil {
			continue
		}
		resource.Nested = stackIn(entry, func(inner string) object {
			if template := entry.Object("template"); template != nil {
				return definitions(template).Object(inner)
			}
			return cloud.AsObject(either(propertiesOf(definition), "resource_def", "resource"))
		})
	}
	return live
}
