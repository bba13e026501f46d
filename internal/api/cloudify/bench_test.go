package cloudify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// newCrowd has a viewer of deployments that each have two instances, a secret, a schedule,
// and an execution of 50 events.
func newCrowd(b *testing.B, deployments int) *rig {
	backend, err := bolt.Open(filepath.Join(b.TempDir(), "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	r := newRig(b, backend)
	r.addUser("viewer", store.DefaultTenant, "viewer")
	events := make([]model.Event, 50)
	for i := range events {
		events[i] = model.Event{
			Time: time.Now(), Type: []model.EventType{model.Log, model.TaskStarted}[i%2], Message: "Task started",
			Instance: "web_a1b2c3",
		}
	}
	p := &plan.Plan{Nodes: []*plan.Node{{ID: "db"}, {ID: "web"}}}
	const batch = 1000
	for first, start := 0, time.Now().Add(-72*time.Hour); first < deployments; first += batch {
		r.must(r.store.Update(b.Context(), func(tx *store.Tx) error {
			for i := first; i < first+batch; i++ {
				d := &store.Deployment{
					DeploymentKey: store.DeploymentKey{Tenant: store.DefaultTenant, ID: fmt.Sprintf("site-%06d", i)},
					Blueprint:     fmt.Sprint("kind-", i%20),
					Labels:        map[string][]string{"env": {[]string{"test", "stage", "live"}[i%3]}},
					Installed:     i%50 > 0,
					CreatedAt:     start.Add(time.Duration(i) * time.Second),
					CreatedBy:     store.Admin,
					Latest:        store.ExecutionID(fmt.Sprintf("run-%06d", i)),
					LatestStatus:  store.Terminated,
				}
				d.Labels["half"] = []string{fmt.Sprint(i / 7 % 2)}
				if i%2 == 0 {
					d.CreatedBy = "viewer"
				}
				if !d.Installed {
					d.LatestStatus = store.Failed
				}
				e := &store.Execution{
					ID: d.Latest, Deployment: d.DeploymentKey, Blueprint: d.Blueprint, Workflow: "install", Status: d.LatestStatus,
					CreatedAt: d.CreatedAt,
				}
				state := map[bool]lifecycle.State{true: lifecycle.Started, false: lifecycle.Creating}[d.Installed]
				d.Size = model.Size{Nodes: 2, Instances: 2, States: map[lifecycle.State]int{state: 2}}
				tx.Deployments().PutPlan(d.DeploymentKey, p)
				for _, node := range p.Nodes {
					instance := model.NewInstance(&plan.Instance{
						ID: plan.InstanceID(fmt.Sprintf("%s_%06d",
							node.ID, i)), Node: node.ID})
					instance.State = state
					tx.Instances().Put(d.DeploymentKey, instance)
				}
				tx.Secrets().Put(&store.Secret{Tenant: d.Tenant, Key: d.ID, Value: "text", CreatedAt: d.CreatedAt})
				r.must(tx.Schedules().Put(store.Schedule{
					ScheduleKey: store.ScheduleKey{Deployment: d.DeploymentKey, ID: "nightly"}, Workflow: "heal",
					CreatedAt: d.CreatedAt,
				}))
				tx.Deployments().Put(d)
				tx.Executions().Add(e)
				tx.Events().Append(e, events...)
				tx.Executions().Put(e)
			}
			return nil
		}))
	}
	return r
}

// reportCPU gives a figure that a busy machine changes less than the elapsed time.
func reportCPU(b *testing.B) (report func()) {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := used()
	return func() { b.ReportMetric(float64(used()-before)/1e6/float64(b.N), "cpu-ms/op") }
}

// BenchmarkPage reads 50 of what 100,000 deployments hold, which is 5 million events too.
func BenchmarkPage(b *testing.B) {
	r := newCrowd(b, 100_000)
	for _, page := range [][2]string{
		{"deployments/oldest", "/deployments?_sort=created_at"},
		{"deployments/newest", "/deployments?_sort=-created_at"},
		{"deployments/deep", "/deployments?_offset=50000"},
		{"deployments/by id", "/deployments?_sort=-id"},
		{"deployments/label", "/deployments?_label=env:live&_sort=-created_at"},
		{"deployments/label and blueprint", "/deployments?_label=env:live&blueprint_id=kind-7"},
		{"deployments/label and status", "/deployments?_label=env:live&deployment_status=good"},
		{"deployments/two halves", "/deployments?_label=half:1&created_by=viewer"},
		{"deployments/two halves, newest", "/deployments?_label=half:1&created_by=viewer&_sort=-created_at"},
		{"deployments/search", "/deployments?_search=777"},
		{"executions/newest", "/executions?_sort=-created_at"},
		{"executions/failed installs", "/executions?status=failed&workflow_id=install&_sort=-created_at"},
		{"executions/of a deployment", "/executions?deployment_id=site-077777"},
		{"nodes/first", "/nodes?_sort=deployment_id"},
		{"instances/first", "/node-instances?_sort=node_id"},
		{"instances/deep", "/node-instances?_offset=100000"},
		{"instances/of a node", "/node-instances?node_id=web"},
		{"instances/of a deployment", "/node-instances?deployment_id=site-077777"},
		{"secrets/first", "/secrets?_offset=0"},
		{"secrets/by key", "/secrets?_sort=key"},
		{"schedules/first", "/execution-schedules?_offset=0"},
		{"schedules/of a deployment", "/execution-schedules?deployment_id=site-077777"},
		{"summary/by blueprint", "/summary/deployments?_target_field=blueprint_id"},
		{"summary/by blueprint and status", "/summary/deployments?_target_field=blueprint_id&_sub_field=deployment_status"},
		{"events/of an execution", "/events?execution_id=run-077777"},
		{"events/logs of a deployment", "/events?deployment_id=site-077777&type=cloudify_log"},
	} {
		b.Run(page[0], func(b *testing.B) {
			r.TB = b
			defer reportCPU(b)()
			for b.Loop() {
				r.expect(200, "viewer", "GET "+page[1]+"&_size=50", "", `!"items":[]`)
			}
		})
	}
}

// BenchmarkHistory reads pages of 50 as the deployments grow in number, and one of them in executions.
func BenchmarkHistory(b *testing.B) {
	for _, count := range []int{5000, 50_000} {
		r := newCrowd(b, count)
		key, start := store.DeploymentKey{Tenant: store.DefaultTenant, ID: "site-000001"}, time.Now().Add(-24*time.Hour)
		r.must(r.store.Update(b.Context(), func(tx *store.Tx) error {
			for i := range count {
				e := &store.Execution{
					ID: store.ExecutionID(fmt.Sprintf("scheduled-%06d", i)), Deployment: key, Status: store.Terminated,
					CreatedAt: start.Add(time.Duration(i) * time.Second),
				}
				tx.Executions().Add(e)
				tx.Events().Append(e, make([]model.Event, 5)...)
				tx.Executions().Put(e)
			}
			return nil
		}))
		for _, page := range [][2]string{
			{"oldest events", "/events?deployment_id=site-000001"},
			{"newest events", "/events?deployment_id=site-000001&_sort=-timestamp"},
			{"common state", "/node-instances?state=started"},
			{"rare state", "/node-instances?state=creating"},
		} {
			b.Run(fmt.Sprint(page[0], "/", count), func(b *testing.B) {
				r.TB = b
				defer reportCPU(b)()
				for b.Loop() {
					r.expect(200, "viewer", "GET "+page[1]+"&_size=50", "", `!"items":[]`)
				}
			})
		}
	}
}

// BenchmarkAuthenticatedReads counts its clients' work too, as they share the process.
func BenchmarkAuthenticatedReads(b *testing.B) {
	r := newCrowd(b, 1000)
	daemon := httptest.NewServer(r.gate)
	defer daemon.Close()
	daemon.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 100
	b.SetParallelism(4)
	b.ResetTimer()
	defer reportCPU(b)()
	b.RunParallel(func(turns *testing.PB) {
		request, _ := http.NewRequest(http.MethodGet, daemon.URL+client.BasePath+"/executions/run-000777", nil)
		request.Header.Set("Authentication-Token", r.tokens["viewer"])
		for turns.Next() {
			reply, err := daemon.Client().Do(request)
			if err != nil {
				b.Error(err)
				return
			}
			_, err = io.Copy(io.Discard, reply.Body)
			reply.Body.Close()
			if err != nil || reply.StatusCode != http.StatusOK {
				b.Error(reply.Status, err)
				return
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "reads/s")
}
