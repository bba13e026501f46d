package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

// The names of the sequels, which are stored and shown.
const (
	settle        = "follow changed values"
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
	to := graph.Switch{Holder: sequel.Holder, Plan: b.topology.Plan(), Blueprint: b.topology.Blueprint()}
	if sequel.Holder != "" {
		to.Plan = b.topology.Nested(sequel.Holder)
	}
	options := UpdateOptions{SkipDrift: true, SkipInstall: true}
	return update(UpdateRequest{Topology: b.topology, To: to, Options: options, Facts: b.facts, Suffix: b.suffix}, sequel.Round)
}

// spread brings up to date all that reads the given instances, which the graph
// has changed: in each holder from the innermost out, and then in the deployment.
func (b *builder) spread(changed selection) {
	byDepth := map[int]selection{}
	for id := range changed {
		var holders []plan.InstanceID
		for holder := b.topology.HolderOf(id); holder != ""; holder = b.topology.HolderOf(holder) {
			holders = append(holders, holder)
		}
		for i, holder := range holders {
			if byDepth[len(holders)-i] == nil {
				byDepth[len(holders)-i] = selection{}
			}
			byDepth[len(holders)-i][holder] = true
		}
	}
	for depth := len(byDepth); depth > 0; depth-- {
		b.nextPhase(nil)
		for _, holder := range slices.Sorted(maps.Keys(byDepth[depth])) {
			c := b.begin(b.topology.Record(holder), "")
			c.run(lifecycle.Update)
			c.end("")
		}
	}
	if slices.ContainsFunc(b.topology.Records(), func(record *store.Instance) bool { return len(record.Applied) > 0 }) {
		b.then(settle, graph.Sequel{})
	}
}
