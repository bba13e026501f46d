package planner

import (
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/internal/workflow/graph"
)

// The names of the sequels, which are stored and shown.
const (
	settle        = "follow changed values"
	decide        = "change it if its values ask for that"
	cleanUp       = "delete what has been replaced or removed"
	pause         = "pause"
	healBroken    = "heal what is broken"
	reinstallRest = "reinstall what is still broken"
	reportBroken  = "report status"
	reportDrift   = "report drift"
)

// maxRounds ends an update whose values feed each other and never come to rest.
const maxRounds = 100

// then adds a task that plans more once all that is in the graph has ended.
func (b *builder) then(name string, sequel graph.Sequel) {
	b.nextPhase(nil)
	b.tails = []graph.TaskID{b.add(graph.Task{After: b.phase, Operation: name, Sequel: &sequel})}
}

// Continue plans a task's sequel. r needs no Workflow or Parameters.
func Continue(r Request, task *graph.Task) (graph.Graph, error) {
	b, sequel := newBuilder(r.Topology), task.Sequel
	b.suffix, b.facts = r.Suffix, r.Facts
	p := &parameters{values: sequel.Parameters}
	var err error
	switch task.Operation {
	case settle:
		return b.settle(sequel)
	case decide:
		err = b.decide(task.Instance, sequel)
	case cleanUp:
		b.cleanUp(sequel)
	case pause:
	case healBroken:
		err = b.healBroken(p, selectIDs(sequel.Instances))
	case reinstallRest:
		err = b.reinstallBroken(p, selectIDs(sequel.Instances))
	case reportBroken:
		err = b.report(sequel.Instances, "not healthy", describeBroken)
	case reportDrift:
		err = b.report(sequel.Instances, "drifted", describeDrift)
	default:
		err = fmt.Errorf("this release cannot %s", task.Operation)
	}
	return b.graph, err
}

// settle updates the resources whose properties now come to other values. It
// leaves alone what is not installed.
func (b *builder) settle(sequel *graph.Sequel) (graph.Graph, error) {
	if sequel.Round > maxRounds {
		return b.graph, errors.New("properties that read each other keep changing")
	}
	u := newUpdater(UpdateRequest{
		Topology: b.topology, To: b.unchanged(sequel.Holder), Facts: b.facts, Suffix: b.suffix,
		Options: UpdateOptions{SkipDrift: true, SkipInstall: true, Aside: true},
	})
	u.limits, u.round = sequel.Limits, sequel.Round
	return u.plan()
}
