package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/estate/estatetest"
)

const tiers = `tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
inputs: {name: {}, login: {}}
node_templates:
  host: {type: cloudify.nodes.Compute, properties: {agent_config: {user: centos, key: {get_secret: login}}}}
  db:
    type: cloudify.nodes.Root
    relationships: [{type: cloudify.relationships.contained_in, target: host}]
    interfaces: {cloudify.interfaces.lifecycle: {create: {implementation: create.sh, inputs: {login: {get_input: login}}}}}
  web:
    type: cloudify.nodes.Root
    relationships: [{type: cloudify.relationships.connected_to, target: db}]
    interfaces: {cloudify.interfaces.lifecycle: {create: {implementation: create.sh, inputs: {name: {get_input: name}}}}}
outputs: {address: {value: {get_attribute: [host, ip]}}}
`

// BenchmarkAdoptCloudify adopts a snapshot in process, and then confirms all of it.
func BenchmarkAdoptCloudify(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			if count > 10_000 && os.Getenv("CFY_GO_BENCH_MILLION") == "" {
				b.Skip("it takes minutes: set CFY_GO_BENCH_MILLION")
			}
			snapshot, s := writeSnapshot(b, count), samples{}
			for b.Loop() {
				run := inProcess(b)
				adopted := run("adopt", "cloudify", snapshot)
				confirmed := run("adopt", "confirm", "--all")
				if want := fmt.Sprintf("Confirmed %d deployments", count); confirmed.output != want {
					b.Fatalf("got %q, want %q", confirmed.output, want)
				}
				s.addTimes("", adopted)
				s.add("MiB", adopted.peakMiB)
				s.addTimes("confirm-", confirmed)
			}
			s.report(b)
		})
	}
}

// writeSnapshot has ten tenants share the deployments, of ten blueprints each. A deployment has four instances, an
// agent, a schedule, three executions, and as real ones do, 10 kB of workflows. Each tenth has a working folder.
func writeSnapshot(b *testing.B, deployments int) string {
	type record = estatetest.Record
	m := &estatetest.Manager{
		Dir: folder(b, "blueprint.yaml", tiers, "create.sh", "#!/bin/sh\n"), Tenants: map[string]map[string][]record{},
	}
	var workflows []record
	for i := range 20 {
		description := strings.Repeat(fmt.Sprint(i, " does it"), 55)
		workflows = append(workflows, record{"name": fmt.Sprint("w", i), "description": description})
	}
	for i := range deployments {
		name, id, blueprint := fmt.Sprint("team", i%10), fmt.Sprint("shop-", i), fmt.Sprint("tiers", i/10%10)
		if m.Tenants[name] == nil {
			m.Tenants[name] = map[string][]record{"secrets": {{"key": "login", "value": "login of " + name}}}
		}
		add := func(kind string, r record) { m.Tenants[name][kind] = append(m.Tenants[name][kind], r) }
		if i < 100 {
			add("blueprints", record{"id": blueprint, "folder": "."})
		}
		d := record{
			"id": id, "blueprint_id": blueprint, "workflows": workflows, "labels": []record{{"key": "env", "value": "prod"}},
			"inputs":     record{"name": id, "login": record{"get_secret": "login"}},
			"created_at": time.Unix(1.7e9+int64(i), 0).UTC(),
		}
		if i%100 < 10 {
			d["folder"] = "."
		}
		add("deployments", d)
		suffix := fmt.Sprintf("_%05x", uint32(i)*2654435761>>8)
		instance := func(node, letter, host, target string) record {
			r := record{
				"id": node + suffix + letter, "deployment_id": id, "node_id": node, "state": "started", "host_id": host,
				"runtime_properties": record{"ip": "10.0.0.5", "notes": strings.Repeat(id, 20)},
			}
			if target != "" {
				r["relationships"] = []record{{"target_id": target + suffix}}
			}
			return r
		}
		add("node_instances", instance("host", "", "host"+suffix, ""))
		add("node_instances", instance("db", "", "host"+suffix, "host"))
		add("node_instances", instance("web", "a", "", "db"))
		add("node_instances", instance("web", "b", "", "db"))
		add("nodes", record{"id": "host", "deployment_id": id})
		add("agents", record{"id": "host" + suffix, "deployment_id": id, "node_instance_id": "host" + suffix})
		add("execution_schedules", record{
			"id": "nightly", "deployment_id": id, "workflow_id": "check_status", "enabled": true,
			"since": "2024-03-01T02:00:00.000Z", "rule": record{"recurrence": "1 day"},
		})
		for j := range 3 {
			add("executions", record{"id": fmt.Sprint(id, j), "deployment_id": id, "status": "terminated"})
		}
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "snapshot.zip"))
	check(b, err)
	check(b, errors.Join(m.WriteSnapshot(file), file.Close()))
	return file.Name()
}
