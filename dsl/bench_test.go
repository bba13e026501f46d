package dsl_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// benchmarkCompile does all that "blueprints compile --json" does.
func benchmarkCompile(b *testing.B, archive string) {
	src := sourceOf(archive)
	b.ReportAllocs()
	for b.Loop() {
		p, problems := compile(b, src, dsl.Options{}, dsl.Inputs{})
		if p == nil {
			b.Fatal(problems)
		}
		instances, err := plan.Expand(p, counter())
		if err == nil {
			err = json.NewEncoder(io.Discard).Encode(plan.Describe(p, instances))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkInstances(b *testing.B) {
	const blueprint = header + `
node_templates:
  db: {type: cloudify.nodes.Database}
  ip: {type: cloudify.nodes.VirtualIP}
  vm: {type: cloudify.nodes.Compute, relationships: [{type: cloudify.relationships.connected_to, target: ip}]}
  app:
    type: cloudify.nodes.Root
    instances: {deploy: 2}
    relationships:
      - {type: cloudify.relationships.contained_in, target: vm}
      - {type: cloudify.relationships.connected_to, target: db}
groups: {unit: {members: [ip, vm]}}
policies: {units: {type: cloudify.policies.scaling, targets: [unit], properties: {default_instances: %d}}}`
	for _, units := range []int{2500, 25000} {
		b.Run(fmt.Sprint(4*units+1), func(b *testing.B) { benchmarkCompile(b, fmt.Sprintf(blueprint, units)) })
	}
}

// BenchmarkRequirements has half of the nodes find their targets among the other half, in each way that there is.
func BenchmarkRequirements(b *testing.B) {
	const types = `tosca_definitions_version: tosca_2_0
capability_types: {Socket: {}}
node_types:
  Panel: {properties: {name: {type: string}, volts: {type: integer}}, capabilities: {socket: Socket}}
  Lamp: {requirements: [power: {capability: Socket, node: Panel}]}
service_template:
  node_templates:
`
	for way, target := range map[string]string{
		"name":   "p#",
		"equal":  "{node_filter: {$equal: [{$get_property: [SELF, TARGET, name]}, n#]}}",
		"shared": "{node_filter: {$less_than: [{$get_property: [SELF, TARGET, volts]}, 1]}}",
	} {
		for _, count := range []int{1000, 10000} {
			var text strings.Builder
			for i := range count / 2 {
				fmt.Fprintf(&text, "    p%d: {type: Panel, properties: {name: n%[1]d, volts: %[1]d}}\n", i)
				fmt.Fprintf(&text, "    l%d: {type: Lamp, requirements: [power: %s]}\n", i,
					strings.ReplaceAll(target, "#", fmt.Sprint(i)))
			}
			b.Run(fmt.Sprint(way, "/", count), func(b *testing.B) { benchmarkCompile(b, types+text.String()) })
		}
	}
}

func BenchmarkNodes(b *testing.B) {
	for _, count := range []int{100, 1000, 10000} {
		var text strings.Builder
		text.WriteString(header + "node_templates:\n  n0: {type: cloudify.nodes.Compute}\n")
		for i := 1; i < count; i++ {
			fmt.Fprintf(&text, `  n%d:
    type: cloudify.nodes.WebServer
    interfaces: {cloudify.interfaces.lifecycle: {start: {implementation: start.sh, inputs: {ip: {get_attribute: [n0, ip]}}}}}
    relationships: [{type: cloudify.relationships.contained_in, target: n%d}]
`, i, i-1)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) { benchmarkCompile(b, text.String()+"-- start.sh --\n") })
	}
}
