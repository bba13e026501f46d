package planner

import (
	"maps"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// suspicion is why a heal may come to reinstall an instance.
type suspicion struct {
	why string
	// certain tells that neither a check nor a heal operation can avert it.
	certain bool
}

// suspects returns those in scope that a heal can find broken. It mends no others.
func (b healer) suspects(p *parameters, scope selection) map[plan.InstanceID]suspicion {
	suspects := map[plan.InstanceID]suspicion{}
	for id := range scope {
		record := b.topology.Record(id)
		checked := p.flag("check_status", true) && b.mapped(record, lifecycle.CheckStatus)
		var s suspicion
		switch {
		case record.State != lifecycle.Started:
			s = suspicion{"it is " + string(record.State), true}
		case fellSilent(record, p):
			s = suspicion{"it has fallen silent", true}
		case b.presumedBroken(record, p):
			s = suspicion{"it has no check_status, and so counts as broken", true}
		case checked:
			s = suspicion{"it is reinstalled if its check finds it broken", false}
		case record.Broken != "":
			s = suspicion{"it was found broken", true}
		default:
			continue
		}
		if healable := b.healable(record); healable && (checked || !fellSilent(record, p)) {
			s = suspicion{"it is reinstalled if it is broken and its heal operation does not mend it", false}
		}
		suspects[id] = s
	}
	return suspects
}

// fellSilent overrules a check: a host that hangs still looks well to its cloud.
func fellSilent(record *model.Instance, p *parameters) bool {
	return string(record.ID) == p.text("node_instance_id") && p.values["diagnose_value"] == HeartbeatFailure
}

// presumedBroken holds for an instance that cannot be checked, if the heal was asked for by name.
func (b healer) presumedBroken(record *model.Instance, p *parameters) bool {
	named := plan.InstanceID(p.text("node_instance_id"))
	return named != "" && !b.mapped(record, lifecycle.CheckStatus) && b.topology.Nested(record.ID) == nil &&
		b.topology.ParentOf(record.ID) == b.topology.ParentOf(named)
}

func (b healer) healable(record *model.Instance) bool {
	return record.State == lifecycle.Started && b.mapped(record, lifecycle.Heal)
}

// Findings lists what is known to be amiss with a deployment's instances.
func Findings(t *topology.Topology) (broken, drift []string) {
	for _, record := range t.Records() {
		for _, finding := range describeBroken(record) {
			broken = append(broken, string(record.ID)+": "+finding)
		}
		for _, finding := range describeDrift(record) {
			drift = append(drift, string(record.ID)+": "+finding)
		}
	}
	return broken, drift
}

// previewHeal names all that may be reinstalled for the suspects' sake, and what may follow that.
func (b healer) previewHeal(suspects map[plan.InstanceID]suspicion) {
	possible, certain := selection{}, selection{}
	for id, s := range suspects {
		possible[id], certain[id] = true, s.certain
	}
	b.addContents(possible)
	b.addContents(certain)
	for id := range maps.Clone(possible) {
		for _, child := range b.topology.Descendants(id) {
			possible[child.ID], certain[child.ID] = true, certain[child.ID] || certain[id]
		}
	}
	for _, record := range b.topology.Records() {
		if !possible[record.ID] {
			continue
		}
		s, suspected := suspects[record.ID]
		if !suspected || certain[record.ID] != s.certain {
			s.why = "it is reinstalled with what contains it"
		}
		action := graph.Action{
			Instance: record.ID, Node: record.Node, Verb: graph.Perhaps,
			Causes: []graph.Cause{{Path: "state", Note: s.why}}, Destroys: DataOf(b.topology, b.facts, record.ID),
		}
		if certain[record.ID] {
			action.Verb = graph.Replace
		}
		b.graph.Actions = append(b.graph.Actions, action)
	}
	b.previewSpread(possible)
}

// previewSpread adds the actions of a spread that a continuation may plan, and none of its tasks.
func (b healer) previewSpread(changed selection) {
	if len(changed) == 0 {
		return
	}
	later := *b.builder
	later.graph, later.phase, later.tails = graph.Graph{}, nil, nil
	later.healer().spread(changed)
	for _, action := range later.graph.Actions {
		if !changed[action.Instance] {
			action.Verb = graph.Perhaps
			b.graph.Actions = append(b.graph.Actions, action)
		}
	}
}
