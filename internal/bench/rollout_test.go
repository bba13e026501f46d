package bench

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

// shop has five nodes, of which a new version updates two.
const shop = `tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
plugins: {noop: {executor: central_deployment_agent, install: false}}
inputs: {version: {default: 1}}
node_types:
  Part:
    derived_from: cloudify.nodes.Root
    properties: {version: {default: 1}}
    interfaces: {cloudify.interfaces.lifecycle: {create: noop.noop.run, update: noop.noop.run}}
node_templates:
  network: {type: Part}
  host: {type: Part, relationships: [{type: cloudify.relationships.connected_to, target: network}]}
  db: {type: Part, relationships: [{type: cloudify.relationships.contained_in, target: host}]}
  api:
    type: Part
    properties: {version: {get_input: version}}
    relationships: [{type: cloudify.relationships.connected_to, target: db}]
  web:
    type: Part
    properties: {version: {get_input: version}}
    relationships: [{type: cloudify.relationships.connected_to, target: api}]
`

// serveFleet returns a fresh daemon on a store in which the group "shops" has installed members.
func serveFleet(b *testing.B, members int) *daemon {
	d := serve(b, "noop", b.TempDir())
	measure(b, program(b, "cfy-go"), "--data-dir", d.data, "blueprints", "upload", folder(b, "blueprint.yaml", shop),
		"-b", "shop")
	settings := client.GroupSettings{Blueprint: "shop", Joining: client.Joining{New: make([]client.NewMember, members)}}
	_, err := d.PutDeploymentGroup(b.Context(), "shops", settings)
	check(b, err)
	installs, err := d.StartExecutionGroup(b.Context(), client.NewExecutionGroup{
		Group: "shops", Workflow: "install", Pace: client.Pace{Concurrency: new(200)},
	})
	check(b, err)
	d.awaitGroup(b, installs.ID)
	d.stop()
	return serve(b, "noop", d.data)
}

func (d *daemon) awaitGroup(b *testing.B, id string) {
	for ; ; time.Sleep(100 * time.Millisecond) {
		page, err := d.ExecutionGroups(b.Context(), url.Values{"id": {id}})
		check(b, err)
		if g := page.Items[0]; g.Status == client.Terminated {
			return
		} else if g.Status.Final() {
			b.Fatalf("%s is %s: %s", g.Workflow, g.Status, g.Error)
		}
	}
}

func BenchmarkRolloutPreview(b *testing.B) {
	for _, members := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(members), func(b *testing.B) {
			d, s := serveFleet(b, members), samples{}
			request := client.NewRollout{Group: "shops", TextInputs: map[string]string{"version": "2"}}
			request.Preview = true
			for b.Loop() {
				began := time.Now()
				preview, err := d.StartRollout(b.Context(), request)
				check(b, err)
				s.add("s", time.Since(began).Seconds())
				if sets := preview.ChangeSets; len(sets) != 1 || sets[0].Operations != 2*members {
					b.Fatalf("the preview is %+v", preview)
				}
			}
			s.add("cpu-s", d.stop().cpuSeconds/float64(len(s["s"])))
			s.report(b)
		})
	}
}

// BenchmarkRollout updates 10,000 deployments, 100 at a time, while another client asks every 20 ms
// for a page of deployments, of executions or of the group's members.
func BenchmarkRollout(b *testing.B) {
	d, s, version := serveFleet(b, 10_000), samples{}, 1
	for b.Loop() {
		version++
		busy, finish := context.WithCancel(b.Context())
		var lister sync.WaitGroup
		var latencies []float64
		lister.Go(func() { latencies = listUntil(busy, b, d) })
		began := time.Now()
		request := client.NewRollout{Group: "shops", TextInputs: map[string]string{"version": strconv.Itoa(version)}}
		request.Concurrency = new(100)
		rollout, err := d.StartRollout(b.Context(), request)
		check(b, err)
		d.awaitGroup(b, rollout.ID)
		s.add("s", time.Since(began).Seconds())
		finish()
		lister.Wait()
		s.add("list-p50-ms", percentile(latencies, 50))
		s.add("list-p99-ms", percentile(latencies, 99))
		cost := d.stop()
		s.add("cpu-s", cost.cpuSeconds)
		s.add("peak-MiB", cost.peakMiB)
		d = serve(b, "noop", d.data)
	}
	s.report(b)
}

func listUntil(busy context.Context, b *testing.B, d *daemon) (milliseconds []float64) {
	reader, _ := connect(datadir.Dir(d.data))
	for i := 0; busy.Err() == nil; i++ {
		var err error
		began, query := time.Now(), url.Values{"_size": {"50"}, "_sort": {"-created_at"}}
		switch i % 3 {
		case 0:
			_, err = reader.Deployments(b.Context(), query)
		case 1:
			_, err = reader.Executions(b.Context(), query)
		default:
			query.Set("_group_id", "shops")
			_, err = reader.Deployments(b.Context(), query)
		}
		if err != nil {
			b.Error(err)
		}
		milliseconds = append(milliseconds, time.Since(began).Seconds()*1000)
		time.Sleep(20 * time.Millisecond)
	}
	return milliseconds
}
