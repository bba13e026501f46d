package bench

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

func connect(dir datadir.Dir) (*client.Client, bool) {
	address, running := dir.Daemon()
	if !running {
		return nil, false
	}
	token, _ := os.ReadFile(dir.Path(datadir.TokenFile)) // only the first of a cluster has it
	transport := &http.Transport{MaxIdleConnsPerHost: 2000}
	return &client.Client{
		URL:   address,
		Token: strings.TrimSpace(string(token)),
		HTTP:  &http.Client{Transport: transport},
	}, true
}

// inParallel calls do for each number below count, from so many goroutines.
func inParallel(b *testing.B, width, count int, do func(id string) error) {
	var next atomic.Int64
	var callers sync.WaitGroup
	for range width {
		callers.Go(func() {
			for i := next.Add(1) - 1; i < int64(count) && !b.Failed(); i = next.Add(1) - 1 {
				if err := do(strconv.FormatInt(i, 10)); err != nil {
					b.Error(err)
				}
			}
		})
	}
	callers.Wait()
	if b.Failed() {
		b.FailNow()
	}
}

// populate makes deployments of a tree of nodes, each with three operations that do nothing.
func (d *daemon) populate(b *testing.B, deployments, nodes int) {
	text := `tosca_definitions_version: cloudify_dsl_1_3
imports: [cloudify/types/types.yaml]
plugins: {noop: {executor: central_deployment_agent, install: false}}
node_types:
  Part:
    derived_from: cloudify.nodes.Root
    interfaces: {cloudify.interfaces.lifecycle: {create: noop.noop.run, configure: noop.noop.run, start: noop.noop.run}}
node_templates:
  n0: {type: Part}
`
	for i := 1; i < nodes; i++ {
		text += fmt.Sprintf("  n%d: {type: Part, relationships: [{type: cloudify.relationships.depends_on, target: n%d}]}\n",
			i, (i-1)/3)
	}
	measure(b, program(b, "cfy-go"), "--data-dir", d.data, "blueprints", "upload", folder(b, "blueprint.yaml", text), "-b",
		"tree")
	inParallel(b, 64, deployments, func(id string) error {
		_, err := d.CreateDeployment(b.Context(), id, client.NewDeployment{Blueprint: "tree"})
		return err
	})
}

func (d *daemon) install(ctx context.Context, id string) error {
	execution, err := d.StartExecution(ctx, client.NewExecution{Deployment: id, Workflow: "install"})
	if err == nil {
		execution, err = d.Follow(ctx, execution.ID, 1<<30, func(*client.Execution, []client.Event) {})
	}
	if err == nil && execution.Status != client.Terminated {
		err = fmt.Errorf("the install of %s is %s: %s", id, execution.Status, execution.Error)
	}
	return err
}

// BenchmarkThroughput keeps 1,000 installs going until 5,000 have ended, while
// another client lists a page of deployments every 20 ms.
func BenchmarkThroughput(b *testing.B) {
	const installs = 5000
	s := samples{}
	for b.Loop() {
		d := serve(b, "noop", b.TempDir())
		d.populate(b, installs, 10)
		reader, _ := connect(datadir.Dir(d.data))
		busy, finish := context.WithCancel(b.Context())
		var lister sync.WaitGroup
		var latencies []float64
		lister.Go(func() {
			for ; busy.Err() == nil; time.Sleep(20 * time.Millisecond) {
				began := time.Now()
				if _, err := reader.Deployments(b.Context(), url.Values{"_size": {"50"}}); err != nil {
					b.Error(err)
				}
				latencies = append(latencies, time.Since(began).Seconds()*1000)
			}
		})
		began := time.Now()
		inParallel(b, 1000, installs, func(id string) error { return d.install(b.Context(), id) })
		s.add("workflows/h", installs/time.Since(began).Hours())
		finish()
		lister.Wait()
		s.add("list-p50-ms", percentile(latencies, 50))
		s.add("list-p99-ms", percentile(latencies, 99))
		d.stop()
	}
	s.report(b)
}

// BenchmarkRestart times a daemon from its start until it has answered for one deployment.
func BenchmarkRestart(b *testing.B) {
	d, s := serve(b, "noop", b.TempDir()), samples{}
	d.populate(b, 100_000, 1)
	for b.Loop() {
		d.stop()
		began := time.Now()
		d = serve(b, "noop", d.data)
		_, err := d.Deployment(b.Context(), "54321")
		check(b, err)
		s.add("s", time.Since(began).Seconds())
		time.Sleep(3 * time.Second)
		s.add("resident-MiB", residentMiB(b, d.pid))
	}
	s.report(b)
}

// BenchmarkIdleDaemon looks a second after the daemon has answered its first request.
func BenchmarkIdleDaemon(b *testing.B) {
	s := samples{}
	for b.Loop() {
		d := serve(b, "cfy-go", b.TempDir())
		_, err := d.Deployments(b.Context(), nil)
		check(b, err)
		time.Sleep(time.Second)
		s.add("resident-MiB", residentMiB(b, d.pid))
	}
	s.report(b)
}

// BenchmarkAgent reports the size of the real agent, and its resident memory once
// it has run twenty scripts and then sent metrics for five seconds.
func BenchmarkAgent(b *testing.B) {
	agent, err := os.Stat(program(b, "cfy-agent"))
	check(b, err)
	s := samples{"disk-MiB": {float64(agent.Size()) / (1 << 20)}}
	for b.Loop() {
		d := serve(b, "cfy-go", b.TempDir())
		run := func(args ...string) { measure(b, program(b, "cfy-go"), append(args, "--data-dir", d.data)...) }
		run("install", "../../blueprints/agent-local", "-d", "local")
		b.Cleanup(func() { run("uninstall", "local") })
		for range 20 {
			run("executions", "start", "execute_operation", "-d", "local", "-p", "operation=cloudify.interfaces.lifecycle.start")
		}
		time.Sleep(5 * time.Second)
		s.add("resident-MiB", residentMiB(b, measure(b, "sh", "-c", `cat "$0"/agents/*/agent.pid`, d.data).output))
	}
	s.report(b)
}
