package bench

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/client"
)

const scripted = `tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
node_templates:
  box: {type: cloudify.nodes.Root, interfaces: {cloudify.interfaces.lifecycle: {create: create.sh}}}
`

// BenchmarkUpload reports the peak memory of each process that a blueprint of 200 MB passes through.
func BenchmarkUpload(b *testing.B) {
	blueprint := folder(b, "blueprint.yaml", scripted, "create.sh",
		"#!/bin/sh\ntest -s \"$(ctx download-resource blob)\"\n")
	blob, err := os.Create(filepath.Join(blueprint, "blob"))
	check(b, err)
	_, err = io.CopyN(blob, rand.Reader, 200e6)
	check(b, errors.Join(err, blob.Close()))
	s := samples{}
	for b.Loop() {
		run, out := inProcess(b), b.TempDir()
		upload := run("blueprints", "upload", blueprint, "-b", "big")
		s.add("upload-MiB", upload.peakMiB)
		s.add("upload-cpu-s", upload.cpuSeconds)
		run("deployments", "create", "big", "-b", "big")
		s.add("script-MiB", run("executions", "start", "install", "-d", "big").peakMiB)
		s.add("download-MiB", run("blueprints", "download", "big", "-o", filepath.Join(out, "big.zip")).peakMiB)
		s.add("snapshot-MiB", run("snapshots", "create", filepath.Join(out, "snapshot")).peakMiB)
		s.add("restore-MiB", run("snapshots", "restore", filepath.Join(out, "snapshot"), "--force").peakMiB)

		d := serve(b, "cfy-go", b.TempDir())
		remote := func(args ...string) cost {
			return measure(b, program(b, "cfy-go"), append(args, "--data-dir", d.data)...)
		}
		first := remote("install", filepath.Join(out, "big.zip"), "-d", "big")
		check(b, os.WriteFile(filepath.Join(blueprint, "edition"), []byte(rand.Text()), 0o600))
		s.add("client-MiB", max(first.peakMiB, remote("apply", blueprint, "-d", "big").peakMiB))
		s.add("daemon-MiB", d.stop().peakMiB)
	}
	s.report(b)
}

// beyondIdle returns a daemon's CPU time for so much work, less what it takes for none.
func beyondIdle(b *testing.B, count int, work func(d *daemon, count int)) float64 {
	cpu := func(count int) float64 {
		d := serve(b, "cfy-go", b.TempDir())
		work(d, count)
		return d.stop().cpuSeconds
	}
	return cpu(count) - cpu(0)
}

// BenchmarkQueue has executions queue behind one that waits, and then lets them all run.
func BenchmarkQueue(b *testing.B) {
	drain := func(d *daemon, count int) {
		gate := filepath.Join(b.TempDir(), "open")
		script := fmt.Sprintf("#!/bin/sh\nmkfifo %[1]s.new && mv %[1]s.new %[1]s && read -r _ <%[1]s\n", gate)
		measure(b, program(b, "cfy-go"), "--data-dir", d.data, "blueprints", "upload", "-b", "gated",
			folder(b, "blueprint.yaml", scripted, "create.sh", script))
		_, err := d.CreateDeployment(b.Context(), "d", client.NewDeployment{Blueprint: "gated"})
		check(b, err)
		last, err := d.StartExecution(b.Context(), client.NewExecution{Deployment: "d", Workflow: "install"})
		for i := 0; i < count && err == nil; i++ {
			last, err = d.StartExecution(b.Context(),
				client.NewExecution{Deployment: "d", Workflow: "check_status", Queue: true})
		}
		check(b, err)
		measure(b, "sh", "-c", `until [ -p "$0" ]; do sleep 0.01; done; echo >"$0"`, gate)
		last, err = d.Follow(b.Context(), last.ID, 1<<30, func(*client.Execution, []client.Event) {})
		check(b, err)
		if last.Status != client.Terminated {
			b.Fatalf("the last execution is %s: %s", last.Status, last.Error)
		}
	}
	s := samples{}
	for b.Loop() {
		few, many := beyondIdle(b, 100, drain), beyondIdle(b, 1000, drain)
		s.add("100-cpu-s", few)
		s.add("1000-cpu-s", many)
		s.add("ratio", many/few)
	}
	s.report(b)
}

// BenchmarkCreate makes deployments of one node, whose blueprint has 2,000 types of its own to parse.
func BenchmarkCreate(b *testing.B) {
	const deployments = 200
	var types strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&types, "  type%d: {derived_from: cloudify.nodes.Root, properties: {size: {default: %[1]d}}}\n", i)
	}
	blueprint := folder(b, "blueprint.yaml", scripted+"node_types:\n"+types.String(), "create.sh", "")
	s := samples{}
	for b.Loop() {
		s.add("cpu-ms", 1000.0/deployments*beyondIdle(b, deployments, func(d *daemon, count int) {
			measure(b, program(b, "cfy-go"), "--data-dir", d.data, "blueprints", "upload", blueprint, "-b", "typed")
			inParallel(b, 1, count, func(id string) error {
				_, err := d.CreateDeployment(b.Context(), id, client.NewDeployment{Blueprint: "typed"})
				return err
			})
		}))
	}
	s.report(b)
}
