package simulation

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// ledger sees each call of an operation, from outside the executor and across crashes.
type ledger struct {
	world *world

	mu sync.Mutex // guards the fields below
	// begun holds the lifecycle operations that each execution has called.
	begun   map[turn]bool
	running map[string]int
}

// turn is an instance's part in an execution.
type turn struct {
	execution string
	instance  plan.InstanceID
	operation string
}

func newLedger(w *world) *ledger {
	return &ledger{world: w, begun: map[turn]bool{}, running: map[string]int{}}
}

// probes are nodes whose operations do nothing, so that each step of a lifecycle is seen.
func probes() plugins.Plugin {
	const types = `
plugins: {probe: {executor: central_deployment_agent, install: false}}
node_types:
  Probe:
    derived_from: cloudify.nodes.Root
    properties: {version: {default: 1}}
    interfaces:
      cloudify.interfaces.lifecycle: {create: probe.probe.step, configure: probe.probe.step, start: probe.probe.step, stop: probe.probe.step, delete: probe.probe.step}
`
	step := func(context.Context, *plugins.Call) (any, error) { return nil, nil }
	return plugins.Plugin{
		Name:       "probe",
		Operations: map[string]plugins.Operation{"probe.step": step},
		Types:      []plan.TypeFile{{Package: "probe", Source: types}},
	}
}

func (g *ledger) watch(l *life, set plugins.Set) plugins.Set {
	set = slices.Clone(set)
	for i := range set {
		set[i].Operations = maps.Clone(set[i].Operations)
		for name, operation := range set[i].Operations {
			set[i].Operations[name] = g.wrap(l, g.world.setting.bug.plant(operation))
		}
	}
	return set
}

func (g *ledger) wrap(l *life, operation plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		if !l.alive() {
			return nil, errKilled
		}
		if key, task := receipt(call); call.Self.Private[key] == task {
			g.world.violate("rerun: %s of %s had finished", call.Operation, call.Self.ID)
		}
		defer g.enter(ctx, call)()
		result, err := operation(ctx, call)
		if err == nil {
			leaveReceipt(call)
		}
		return result, err
	}
}

// A receipt is stored together with the result, so a call that finds its own has finished before.
func receipt(call *plugins.Call) (key, task string) {
	key = "simulation." + call.Function + " " + call.Operation
	if call.Target != nil {
		key += " " + string(call.Source.ID+" "+call.Target.ID)
	}
	return key, call.ID[:strings.LastIndex(call.ID, "-")]
}

func leaveReceipt(call *plugins.Call) {
	key, task := receipt(call)
	call.Self.Private[key] = task
}

// enter checks that no other execution is at work, and that a probe comes in its turn.
func (g *ledger) enter(ctx context.Context, call *plugins.Call) (leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for execution, calls := range g.running {
		if calls > 0 && execution != call.Execution {
			g.world.violate("order: executions %s and %s run at once", execution, call.Execution)
		}
	}
	if call.Function == "probe.step" {
		g.checkTurn(ctx, call)
	}
	g.running[call.Execution]++
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.running[call.Execution]--
	}
}

var (
	making  = []string{lifecycle.Create, lifecycle.Configure, lifecycle.Start}
	undoing = []string{lifecycle.Stop, lifecycle.Delete}
)

// checkTurn holds for each workflow that a step is never called once the next
// has been, and that a probe is made only when those that it needs have started.
func (g *ledger) checkTurn(ctx context.Context, call *plugins.Call) {
	begun := func(instance plan.InstanceID, operation string) bool {
		return g.begun[turn{call.Execution, instance, operation}]
	}
	g.begun[turn{call.Execution, call.Self.ID, call.Operation}] = true
	for _, steps := range [][]string{making, undoing} {
		if i := slices.Index(steps, call.Operation); i >= 0 && i+1 < len(steps) && begun(call.Self.ID, steps[i+1]) {
			g.world.violate("order: %s of %s came after %s", call.Operation, call.Self.ID, steps[i+1])
		}
	}
	relationships, _ := call.Engine.Relationships(ctx, call.Self.ID)
	for _, r := range relationships {
		switch {
		case !r.Target.Types.Is("Probe"):
		case call.Operation == lifecycle.Create && call.Workflow == "install" &&
			r.Target.Private["simulation.probe.step "+lifecycle.Start] == nil:
			g.world.violate("order: %s was created before %s had started", call.Self.ID, r.Target.ID)
		case call.Operation == lifecycle.Delete && begun(r.Target.ID, lifecycle.Stop):
			g.world.violate("order: %s was stopped before %s was deleted", r.Target.ID, call.Self.ID)
		}
	}
}
