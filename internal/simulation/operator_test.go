package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	deploymentID = sharedName
	// patience is far beyond the longest wait and all the retries of an operation.
	patience = 12 * time.Hour
)

// admin is who gives all orders.
var admin = auth.Principal{Tenant: store.DefaultTenant, User: store.Admin, Admin: true}

// order is what an operator asks of a manager.
type order func(*life) error

func run(workflow string, parameters value.Map) order {
	return func(l *life) error {
		_, err := l.manager.Executions.Start(l.ctx, admin,
			manager.NewExecution{Deployment: deploymentID, Workflow: workflow, Parameters: parameters})
		return err
	}
}

func scale(what string, delta int64) order {
	return run("scale", value.Map{"scalable_entity_name": what, "delta": delta})
}

func update(request manager.NewUpdate) order {
	return func(l *life) error {
		_, err := l.manager.Updates.Start(l.ctx, admin, deploymentID, request)
		return err
	}
}

func (w *world) upload(id string, files archive.Files) {
	zipped, err := files.Zip("blueprint")
	w.must(err)
	_, err = w.revive().manager.Blueprints.Upload(w.life.ctx, admin, id, manager.Upload{Content: archive.Bytes(zipped)})
	w.must(err)
}

func (w *world) deploy(files archive.Files, inputs value.Map) {
	w.upload("first", files)
	_, err := w.life.manager.Deployments.Create(w.life.ctx, admin, deploymentID,
		manager.NewDeployment{Blueprint: "first", Inputs: dsl.Inputs{Values: inputs}})
	w.must(err)
}

func (w *world) executions() []manager.Execution {
	for {
		l := w.revive()
		found, err := l.manager.Executions.List(l.ctx, admin, deploymentID)
		if l.alive() {
			w.must(err)
			return found
		}
	}
}

// carryOut gives an order, again if the manager died before it took it, and
// waits until nothing runs. Nobody resumes anything. It returns how the order's
// execution ended, or the reason for which it was refused.
func (w *world) carryOut(o order) (manager.Execution, error) {
	before := len(w.executions())
	for {
		l := w.revive()
		err := o(l)
		if len(w.executions()) > before {
			return w.awaitCalm()[before], nil
		}
		if l.alive() {
			return manager.Execution{}, err
		}
	}
}

func (w *world) awaitCalm() []manager.Execution {
	began := time.Now()
	pause := func() { time.Sleep(20*time.Millisecond + time.Since(began)/20) }
	for {
		all := w.executions()
		i := slices.IndexFunc(all, func(e manager.Execution) bool { return !e.Status.Final() })
		if i < 0 {
			return all
		}
		if time.Since(began) > patience {
			w.giveUp("no owner: %s is still %s after %s", all[i].Workflow, all[i].Status, patience)
		}
		// Following the events would read the store at each commit, and take longer than the work.
		for pause(); w.life.alive() && w.life.manager.Running() > 0 && time.Since(began) <= patience; {
			pause()
		}
	}
}

// succeed carries out an order that nothing may stop.
func (w *world) succeed(name string, o order) {
	w.note("== %s", name)
	execution, err := w.carryOut(o)
	if err != nil || execution.Status != store.Terminated {
		w.giveUp("no way out: %s ended as %q: %s %v", name, execution.Status, execution.Error, err)
	}
}

// interfere is a second operator, whose requests may well be refused.
func (l *life) interfere(kind faultKind) {
	if kind == rivalRequest {
		for _, queue := range []bool{false, true} {
			_, _ = l.manager.Executions.Start(l.ctx, admin,
				manager.NewExecution{Deployment: deploymentID, Workflow: "install", Queue: queue})
		}
		return
	}
	if d, err := l.manager.Deployments.Get(l.ctx, admin, deploymentID); err == nil {
		_, _ = l.manager.Executions.Cancel(l.ctx, admin, string(d.Latest), kind == forceCancel)
	}
}

// fail carries out an order that is bound to fail at its gate, and nowhere else.
func (w *world) fail(name string, o order) {
	w.note("== %s", name)
	execution, err := w.carryOut(o)
	if err != nil || execution.Status != store.Failed || !strings.HasPrefix(execution.Error, "gate_") {
		w.giveUp("needless failure: %s ended as %q: %s %v", name, execution.Status, execution.Error, err)
	}
}

func (w *world) outputs() value.Map {
	outputs, err := w.revive().manager.Deployments.Outputs(w.life.ctx, admin, deploymentID)
	w.must(err)
	return outputs.Values
}

func (w *world) checkOutputs(want value.Map) {
	if got := w.outputs(); !value.Equal(got, want) {
		w.violate("loss: the outputs are\n  %v, not\n  %v", got, want)
	}
}

// checkSound finds what is not as the deployment last asked for it.
func (w *world) checkSound() {
	w.checkNoOrphans()
	w.succeed("check_status", run("check_status", nil))
	w.succeed("check_drift", run("check_drift", nil))
}
