package policy

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// rig is a deployment of four hosts, a to d, under two managers. Its executions
// end at once and change nothing.
type rig struct {
	*testing.T
	store   *store.Store
	key     store.DeploymentKey
	engines []*Engine
	stop    func()
	deaf    atomic.Bool

	mu      sync.Mutex // guards started
	started []string
}

// loads holds what each host that is alive reports.
type loads map[plan.InstanceID]float64

var everyone = loads{"a": 0, "b": 0, "c": 0, "d": 0}

func run(workflow string) plan.Trigger {
	return plan.Trigger{Type: executeWorkflow, Parameters: value.Map{
		"workflow": workflow, "workflow_parameters": map[string]any{
			"who": map[string]any{"get_property": []any{"SELF", "node_id"}},
		},
	}}
}

func planWith(p plan.Policy) *plan.Plan {
	if p.Triggers == nil {
		p.Triggers = map[string]plan.Trigger{"only": run("act")}
	}
	if p.Properties["service"] == nil {
		p.Properties["service"] = `^shop\.vm\..\.cpu.total.user`
	}
	return &plan.Plan{
		Inputs: value.Map{"limit": int64(80), "password": "x"}, HiddenInputs: []string{"password"},
		Workflows: map[string]plan.Workflow{"act": {}, "tell": {}},
		Groups: map[string]plan.Group{
			"inner": {Members: []string{"vm"}},
			"outer": {Members: []string{"inner"}, Policies: map[string]plan.Policy{"p": p}},
		},
	}
}

func scenario(t *testing.T, p plan.Policy, play func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := datadir.Dir(t.TempDir()).OpenStore(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		r := &rig{T: t, store: s, key: store.DeploymentKey{Tenant: "t", ID: "shop"}}
		r.update(func(tx *store.Tx) error {
			tx.Deployments().Put(&store.Deployment{DeploymentKey: r.key, Installed: true})
			tx.Deployments().PutPlan(r.key, planWith(p))
			for id := range everyone {
				tx.Instances().Put(r.key, &model.Instance{
					Instance: plan.Instance{ID: id, Node: "vm", Host: id}, State: lifecycle.Started,
				})
			}
			return nil
		})
		r.serve()
		defer func() { r.stop() }()
		play(r)
	})
}

func (r *rig) update(change func(*store.Tx) error) {
	if err := r.store.Update(r.Context(), change); err != nil {
		r.Fatal(err)
	}
}

// execute plays an operator's execution.
func (r *rig) execute(status store.Status, states map[plan.InstanceID]lifecycle.State) {
	r.update(func(tx *store.Tx) error {
		for id, state := range states {
			tx.Instances().Put(r.key, &model.Instance{Instance: plan.Instance{ID: id, Node: "vm", Host: id}, State: state})
		}
		tx.Deployments().Put(&store.Deployment{
			DeploymentKey: r.key, Latest: store.ExecutionID(rand.Text()), LatestStatus: status, Installed: len(states) == 0,
		})
		return nil
	})
}

func (r *rig) serve() {
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	r.engines, r.stop = nil, func() { cancel(); running.Wait() }
	for range 2 {
		e := New(Config{Store: r.store, Start: r.start, Hearing: func() bool {
			return !r.deaf.Load()
		}, Logger: slog.New(slog.DiscardHandler)})
		r.engines = append(r.engines, e)
		running.Go(func() { e.Run(ctx) })
	}
}

func (r *rig) restart(after time.Duration) {
	r.stop()
	time.Sleep(after)
	r.serve()
}

func (r *rig) start(
	ctx context.Context, d *store.Deployment, action store.PolicyAction, claim func(*store.Tx, *store.Execution) error,
) error {
	err := r.store.Update(ctx, func(tx *store.Tx) error {
		ended := *d
		ended.Latest, ended.LatestStatus = store.ExecutionID(rand.Text()), store.Terminated
		err := claim(tx, &store.Execution{ID: ended.Latest})
		tx.Deployments().Put(&ended)
		return err
	})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.started = append(r.started, fmt.Sprint(action.Workflow, " ", action.Parameters["who"]))
	}
	return err
}

// during has hosts report each second, and checks what is started meanwhile.
func (r *rig) during(seconds int, reported loads, want ...string) {
	r.Helper()
	for range seconds {
		time.Sleep(round / 2)
		for id, load := range reported {
			for _, e := range r.engines {
				e.Observe(r.key, id, []diamond.Sample{
					{Instance: id, Metrics: map[string]float64{"cpu.total.user": load, "cpu.total.idle": 100 - load}},
				})
			}
		}
		time.Sleep(time.Second - round/2)
	}
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.started, want) {
		r.Fatalf("started %q, want %q", r.started, want)
	}
	r.started = nil
}
