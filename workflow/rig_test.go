package workflow_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// prelude declares the type part, whose operations all call the rig.
const prelude = `
tosca_definitions_version: cloudify_dsl_1_3
imports: [cloudify/types/types.yaml]
plugins:
  recorder: {executor: central_deployment_agent, install: false}
node_types:
  part:
    derived_from: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &record recorder.conformance.record
        configure: *record
        start: *record
        stop: *record
        delete: *record
relationships:
  uses:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle: {establish: *record, unlink: *record}
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle: {establish: *record, unlink: *record}
`

var deployment = store.DeploymentKey{Tenant: "tenant", ID: "d"}

// failer is what a rig needs of testing.T, testing.B and rapid.T.
type failer interface {
	Helper()
	Fatal(args ...any)
	Fatalf(format string, args ...any)
}

// rig is one deployment on a real store, with a plugin that notes each call.
// Instances are numbered from 1 for each node: web_1, web_2.
type rig struct {
	t        failer
	backend  store.Backend
	store    *store.Store
	executor *workflow.Executor
	// act, if set, is what each operation does.
	act func(ctx context.Context, call *plugins.Call) error
	// object, if set, is each preflight.
	object func() error
	// flow is the function of a custom workflow.
	flow plugins.Operation

	mu    sync.Mutex // guards calls
	calls []string
}

func openBolt(t testing.TB) store.Backend {
	backend, err := bolt.Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backend.Close() })
	return backend
}

func newRig(t testing.TB, blueprint string) *rig {
	r := rigOn(t, openBolt(t), blueprint)
	t.Cleanup(func() { r.executor.Close() })
	return r
}

func (r *rig) compile(blueprint string) *plan.Plan {
	parsed, problems := dsl.Parse(context.Background(),
		dsl.Source{Files: fstest.MapFS{"b.yaml": {Data: []byte(blueprint)}}, Main: "b.yaml"}, dsl.Options{})
	r.check(problems.Err())
	p, problems := parsed.Plan(dsl.Inputs{})
	r.check(problems.Err())
	return p
}

func rigOn(t failer, backend store.Backend, blueprint string) *rig {
	r := &rig{t: t, backend: backend}
	r.restart(backend)
	p := r.compile(blueprint)
	instances, err := plan.Expand(p, workflow.InstanceSuffixes())
	r.check(err)
	renumber(instances)
	r.check(r.store.Update(context.Background(), func(tx *store.Tx) error {
		tx.Deployments().Put(&store.Deployment{DeploymentKey: deployment, UID: "uid"})
		tx.Deployments().PutPlan(deployment, p)
		for _, instance := range instances {
			tx.Instances().Put(deployment, model.NewInstance(instance))
		}
		return nil
	}))
	return r
}

func renumber(instances []*plan.Instance) {
	names := map[plan.InstanceID]plan.InstanceID{}
	for _, instance := range instances {
		names[instance.ID] = plan.InstanceID(string(instance.Node) + "_" + strconv.Itoa(instance.Index))
	}
	for _, instance := range instances {
		instance.ID, instance.Host, instance.Links = names[instance.ID], names[instance.Host], slices.Clone(instance.Links)
		for i := range instance.Links {
			instance.Links[i].Target = names[instance.Links[i].Target]
		}
	}
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// restart replaces the executor by one that knows only what backend holds.
func (r *rig) restart(backend store.Backend) {
	if r.executor != nil {
		r.executor.Close()
	}
	var err error
	r.store, err = store.Open(context.Background(), backend, make([]byte, store.KeySize))
	r.check(err)
	r.executor = workflow.New(workflow.Config{
		Store: r.store, Workers: 128, Logger: slog.New(slog.DiscardHandler),
		Plugins: plugins.Set{{
			Operations: map[string]plugins.Operation{"conformance.record": r.record},
			Workflow: func(_ plan.Plugin, function string) plugins.Operation {
				return map[string]plugins.Operation{"conformance.flow": r.flow}[function]
			},
			Preflight: func(context.Context, *plugins.Call) error {
				if r.object == nil {
					return nil
				}
				return r.object()
			},
		}},
	})
	r.check(r.executor.Recover(context.Background()))
}

// stepName is "web_1 lifecycle.create", or "web_1 relationship_lifecycle.unlink source db_1".
func stepName(instance plan.InstanceID, operation string, target plan.InstanceID, onTarget bool) string {
	name := string(instance) + " " + strings.TrimPrefix(operation, lifecycle.Prefix)
	switch {
	case onTarget:
		return name + " target " + string(target)
	case target != "":
		return name + " source " + string(target)
	}
	return name
}

func nameOfCall(call *plugins.Call) string {
	if call.Source == nil {
		return stepName(call.Self.ID, call.Operation, "", false)
	}
	return stepName(call.Source.ID, call.Operation, call.Target.ID, call.Self == call.Target)
}

func nameOfTask(task *graph.Task) string {
	if task.Link == nil {
		return stepName(task.Instance, task.Operation, "", false)
	}
	return stepName(task.Instance, task.Operation, task.Link.Target, task.Link.OnTarget)
}

func (r *rig) record(ctx context.Context, call *plugins.Call) (any, error) {
	r.mu.Lock()
	r.calls = append(r.calls, nameOfCall(call))
	r.mu.Unlock()
	if r.act == nil {
		return true, nil
	}
	return true, r.act(ctx, call)
}

// takeCalls returns the calls since it was last asked, in the order in which they began.
func (r *rig) takeCalls() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls
	r.calls = nil
	return calls
}

func request(name string, parameters value.Map) workflow.Request {
	return workflow.Request{
		Deployment:    deployment,
		Workflow:      name,
		Parameters:    parameters,
		RetryInterval: new(time.Duration(0)),
	}
}

func (r *rig) start(request workflow.Request) store.ExecutionID {
	r.t.Helper()
	execution, _, err := r.executor.Start(context.Background(), request)
	r.check(err)
	return execution.ID
}

// expect waits for an execution to end, as it must, with status.
func (r *rig) expect(id store.ExecutionID, status store.Status) *store.Execution {
	r.t.Helper()
	for {
		changed := r.executor.Changed(id)
		execution, err := store.Read(context.Background(), r.store,
			func(v *store.View) (*store.Execution, error) { return v.Executions().Get(id) })
		r.check(err)
		if execution.Status == status {
			return execution
		} else if execution.Status.Final() {
			r.t.Fatalf("%s is %s, want %s: %s", execution.Workflow, execution.Status, status, execution.Error)
		}
		select {
		case <-changed:
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (r *rig) run(name string, parameters value.Map) {
	r.t.Helper()
	r.expect(r.start(request(name, parameters)), store.Terminated)
}

func (r *rig) open() *workflow.Deployment {
	d, err := r.executor.Open(context.Background(), deployment)
	r.check(err)
	return d
}

func (r *rig) log(id store.ExecutionID) (text string) {
	r.check(r.store.View(context.Background(), func(v *store.View) error {
		return v.Events().Scan(id, 0, func(event model.Event) bool {
			text += event.Message + "\n"
			return true
		})
	}))
	return text
}

// precedes tells whether g makes one step end before another begins.
func precedes(g graph.Graph) func(first, second string) bool {
	before, names := map[string]map[string]bool{}, map[graph.TaskID]string{}
	for _, step := range g.Steps() {
		name := nameOfTask(step.Task)
		names[step.ID], before[name] = name, map[string]bool{}
		for _, id := range step.Follows {
			before[name][names[id]] = true
			for earlier := range before[names[id]] {
				before[name][earlier] = true
			}
		}
	}
	return func(first, second string) bool { return before[second][first] }
}
