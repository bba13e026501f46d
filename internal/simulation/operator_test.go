package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
)

const (
	deploymentID = sharedName
	// patience is far beyond the longest wait and all the retries of an operation.
	patience = 12 * time.Hour
)

// order is what an operator asks of a manager.
type order func(*life) error

func run(workflow string, parameters value.Map) order {
	return func(l *life) error {
		_, err := l.access.StartExecution(l.ctx, client.NewExecution{Deployment: deploymentID, Workflow: workflow, Parameters: parameters})
		return err
	}
}

func scale(what string, delta int64) order {
	return run("scale", value.Map{"scalable_entity_name": what, "delta": delta})
}

func update(request client.NewUpdate) order {
	return func(l *life) error {
		_, err := l.access.StartUpdate(l.ctx, deploymentID, request)
		return err
	}
}

func (w *world) upload(id string, files archive.Files) {
	zipped, err := files.Zip("blueprint")
	w.must(err)
	_, err = w.revive().access.UploadBlueprint(w.life.ctx, id, client.Upload{Archive: zipped})
	w.must(err)
}

func (w *world) deploy(files archive.Files, inputs value.Map) {
	w.upload("first", files)
	_, err := w.life.access.CreateDeployment(w.life.ctx, deploymentID, client.NewDeployment{Blueprint: "first", Inputs: inputs})
	w.must(err)
}

func (w *world) executions() []client.Execution {
	for {
		l := w.revive()
		found, err := l.access.Executions(l.ctx, deploymentID)
		if l.alive() {
			w.must(err)
			return found
		}
	}
}

// carryOut gives an order, again if the manager died before it took it, and
// waits until nothing runs. Nobody resumes anything. It returns how the order's
// execution ended, or the reason for which it was refused.
func (w *world) carryOut(o order) (client.Execution, error) {
	before := len(w.executions())
	for {
		l := w.revive()
		err := o(l)
		if len(w.executions()) > before {
			return w.awaitCalm()[before], nil
		}
		if l.alive() {
			return client.Execution{}, err
		}
	}
}

func (w *world) awaitCalm() []client.Execution {
	began := time.Now()
	pause := func() { time.Sleep(20*time.Millisecond + time.Since(began)/20) }
	for {
		all := w.executions()
		i := slices.IndexFunc(all, func(e client.Execution) bool { return !e.Status.Final() })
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
	if err != nil || execution.Status != client.Terminated {
		w.giveUp("no way out: %s ended as %q: %s %v", name, execution.Status, execution.Error, err)
	}
}

// interfere is a second operator, whose requests may well be refused.
func (l *life) interfere(kind faultKind) {
	if kind == rivalRequest {
		for _, queue := range []client.Flag{false, true} {
			_, _ = l.access.StartExecution(l.ctx, client.NewExecution{Deployment: deploymentID, Workflow: "install", Queue: queue})
		}
		return
	}
	if d, err := l.access.Deployment(l.ctx, deploymentID); err == nil {
		_, _ = l.access.SteerExecution(l.ctx, d.LatestExecution, client.Steering{Action: client.Action(kind)})
	}
}

// fail carries out an order that is bound to fail at its gate, and nowhere else.
func (w *world) fail(name string, o order) {
	w.note("== %s", name)
	execution, err := w.carryOut(o)
	if err != nil || execution.Status != client.Failed || !strings.HasPrefix(execution.Error, "gate_") {
		w.giveUp("needless failure: %s ended as %q: %s %v", name, execution.Status, execution.Error, err)
	}
}

func (w *world) outputs() value.Map {
	outputs, err := w.revive().access.Outputs(w.life.ctx, deploymentID)
	w.must(err)
	return outputs.Outputs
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
