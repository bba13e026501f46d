package dsl_test

import (
	"slices"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
)

func TestAPluginsFunctionsAreThoseThatItMaps(t *testing.T) {
	functions, problems := dsl.CheckPluginTypes("shop", "plugin.yaml", []byte(`
plugins: {shop: {executor: central_deployment_agent, package_name: shop}}
node_types:
  bare: ~
  till:
    properties: {example: {default: shop.tasks.unmapped}}
    interfaces:
      life: {create: shop.tasks.create, start: {implementation: shop.tasks.start}, stop: other.tasks.stop, delete: ~}
relationships:
  feeds: {source_interfaces: {link: {up: shop.links.up}}, target_interfaces: {link: {down: shop.links.down}}}
workflows: {open: shop.flows.open, close: {mapping: shop.flows.close}}
`))
	slices.Sort(functions)
	want := []string{"flows.close", "flows.open", "links.down", "links.up", "tasks.create", "tasks.start"}
	if problems.Err() != nil || !slices.Equal(functions, want) {
		t.Errorf("got %q, %v", functions, problems.Err())
	}
}
