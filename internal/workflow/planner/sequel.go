package planner

import (
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
)

var sequelTitles = map[graph.SequelKind]string{
	graph.FollowValues:    "follow changed values",
	graph.Decide:          "change it if its values ask for that",
	graph.CleanUp:         "delete what has been replaced or removed",
	graph.Pause:           "pause",
	graph.HealBroken:      "heal what is broken",
	graph.ReinstallBroken: "reinstall what is still broken",
	graph.ReportBroken:    "report status",
	graph.ReportDrift:     "report drift",
}

// sequelTask returns a task that plans more when it is reached.
func sequelTask(after []graph.TaskID, instance plan.InstanceID, sequel graph.Sequel) graph.Task {
	return graph.Task{After: after, Instance: instance, Operation: sequelTitles[sequel.Kind], Sequel: &sequel}
}

// maxRounds ends an update whose values feed each other and never come to rest.
const maxRounds = 100

// then adds a task that plans more once all that is in the graph has ended.
func (b *builder) then(kind graph.SequelKind, sequel graph.Sequel) {
	b.nextPhase(nil)
	sequel.Kind = kind
	b.tails = []graph.TaskID{b.add(sequelTask(b.phase, "", sequel))}
}

// Continue plans a task's sequel. r needs no Workflow or Parameters.
func Continue(r Request, task *graph.Task) (graph.Graph, error) {
	b, sequel := newBuilder(r.Topology), task.Sequel
	b.suffix, b.facts = r.Suffix, r.Facts
	p := &parameters{values: sequel.Parameters}
	var err error
	switch sequel.Kind {
	case graph.FollowValues:
		return b.settle(sequel)
	case graph.Decide:
		err = b.decide(task.Instance, sequel)
	case graph.CleanUp:
		b.cleanUp(sequel)
	case graph.Pause:
	case graph.HealBroken:
		err = b.healBroken(p, selectIDs(sequel.Instances))
	case graph.ReinstallBroken:
		err = b.reinstallBroken(p, selectIDs(sequel.Instances))
	case graph.ReportBroken:
		err = b.report(sequel.Instances, "not healthy", describeBroken)
	case graph.ReportDrift:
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
