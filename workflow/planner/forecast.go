package planner

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Foreseer is Facts that can reach a Forecaster.
type Foreseer interface {
	// Forecast asks about an instance of t.
	Forecast(forecaster plugins.Forecaster, t *topology.Topology, id plan.InstanceID) (value.Map, error)
}

// forecast returns the runtime properties that an instance will have, and how they differ, or nils. Why a choice
// cannot be made is for the preflight to tell.
func forecast(facts Facts, t *topology.Topology, record *model.Instance) (runtime value.Map, causes []graph.Cause) {
	node := t.NodeOf(record.ID)
	forecaster, forecasts := facts.Reviser(node).(plugins.Forecaster)
	foreseer, foresees := facts.(Foreseer)
	if !forecasts || !foresees || forecaster.Choices(node) == nil {
		return nil, nil
	}
	runtime, err := foreseer.Forecast(forecaster, t, record.ID)
	if err != nil {
		return nil, nil
	}
	for _, name := range forecaster.Choices(node) {
		cause := graph.Cause{Path: name, Old: record.Runtime[name], New: runtime[name]}
		if cause.Old == nil || value.Equal(cause.Old, cause.New) {
			cause = graph.Cause{Path: name, Note: value.Text(cause.New)}
		}
		causes = append(causes, cause)
	}
	return runtime, causes
}

// foresee lets those who read an instance that chooses be judged by what it will choose.
func (s *succession) foresee(t *turn) (causes []graph.Cause, foreseen bool) {
	if t.restores() || len(t.open) > 0 {
		return nil, false
	}
	runtime, causes := forecast(s.facts, s.judge.after.Topology, t.present)
	if runtime != nil {
		future := *t.present
		future.Runtime = runtime
		s.judge.after.Restored[future.ID] = &future
	}
	return causes, runtime != nil
}

// ShowChoices adds to a graph's actions what its creates will choose.
func ShowChoices(r Request, g *graph.Graph) {
	for _, task := range g.Tasks {
		if record := r.Topology.Record(task.Instance); record != nil && task.Operation == lifecycle.Create {
			if _, causes := forecast(r.Facts, r.Topology, record); causes != nil {
				action := graph.Action{Instance: record.ID, Node: record.Node, Verb: graph.Add, Causes: causes}
				g.Actions = append(g.Actions, action)
			}
		}
	}
}
