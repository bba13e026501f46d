package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// limits holds the most that a preview has said may be done to each instance
// that follows a change. A nil one limits nothing.
type limits map[plan.InstanceID]plugins.Remedy

// admit leaves out those that an earlier update has not finished with: that is for the next one.
func (l limits) admit(record *model.Instance) bool {
	behind := record.Basis != nil && record.Basis.Kept || record.Owed.Destroys
	return l == nil || l[record.ID] != plugins.Nothing && record.State == lifecycle.Started && !behind
}

func (l limits) check(id plan.InstanceID, n need) error {
	if l == nil || n.remedy <= l[id] {
		return nil
	}
	cause := n.causes[max(slices.IndexFunc(n.causes, func(c graph.Cause) bool { return c.Forces }), 0)]
	return fmt.Errorf("%s needs more than the preview showed, for its %s: update the deployment", id, cause.Path)
}

// followers returns what may have to follow once some instances have shown
// their results. Of those, the replaced ones may have other ids as well. Only
// plugins' resources can tell, by the values last applied; but in a plan that
// deletes first, one that is replaced takes others along.
func (u *updater) followers(changed disturbances) (actions []graph.Action, most limits) {
	needs, reinstalled := map[plan.InstanceID]need{}, disturbances{}
	for again := true; again; {
		again = false
		for _, s := range u.survivors {
			if s.replaced() || s.record.State.Absent() {
				continue
			}
			n := u.mayFollow(s, changed, reinstalled)
			if n.remedy <= needs[s.record.ID].remedy || u.options.SkipReinstall && n.remedy == plugins.Replace {
				continue
			}
			needs[s.record.ID], again = n, true
			changed.note(s.wanted, n.remedy == plugins.Replace)
			if n.remedy == plugins.Replace && u.wanted.Order == plan.DeleteFirst {
				reinstalled.note(s.wanted, true)
			}
		}
	}
	most = limits{}
	for _, s := range u.survivors {
		n := needs[s.record.ID]
		if n.remedy != plugins.Nothing {
			most[s.record.ID] = n.remedy
		}
		if n.remedy > s.remedy {
			action := u.action(s.wanted, graph.Perhaps, n)
			if action.Unexpanded {
				action.Destroys = DataOf(u.whole, u.facts, s.record.ID)
			}
			actions = append(actions, action)
		}
	}
	return actions, most
}

func (u *updater) mayFollow(s *survivor, changed, reinstalled disturbances) (n need) {
	_, judgesInputs := s.change.reviser.(plugins.InputReviser)
	u.assessor().eachReached(s, changed, func(r reading, node plan.NodeID) {
		// An update in place keeps a resource's id, but a parent's may be one of its outputs.
		_, attributes := Reads(r.expression)
		differs := changed[node].replaced || slices.Contains(attributes, node) || u.nodes[node].IsParent()
		if differs && s.change.reviser != nil && (r.operation == "" || judgesInputs) {
			n.add(u.assessor().readingRemedy(s, r, node, false), r.cause(node))
		}
	})
	u.assessor().eachReached(s, reinstalled, func(r reading, node plan.NodeID) {
		n.add(u.assessor().readingRemedy(s, r, node, true), r.cause(node))
	})
	for _, link := range s.wanted.Links {
		if target := u.byID[link.Target]; target != nil && reinstalled.has(target.wanted) {
			n.add(s.linkNeed(&s.change.node.Relationships[link.Relationship], link, target.change.node, true))
		}
	}
	return n
}

// spread brings up to date all that reads the given instances, which the graph
// has changed: in each parent from the innermost out, and then in the deployment.
func (b healer) spread(changed selection) {
	// Each parent has the instances that have changed in it, and "" those of the deployment.
	within, depths := map[plan.InstanceID]selection{}, map[int]selection{}
	for id := range changed {
		chain := []plan.InstanceID{id}
		for chain[0] != "" {
			chain = slices.Insert(chain, 0, b.topology.ParentOf(chain[0]))
		}
		for depth, parent := range chain[:len(chain)-1] {
			within[parent], depths[depth] = within[parent].and(chain[depth+1]), depths[depth].and(parent)
		}
	}
	for depth := len(depths) - 1; depth > 0; depth-- {
		b.nextPhase(nil)
		for _, parent := range slices.Sorted(maps.Keys(depths[depth])) {
			if isBehind(b.topology, parent) {
				continue // the update that it is owed brings it up to date
			}
			b.previewFollowers(parent, within[parent], changed)
			c := b.begin(b.topology.Record(parent), "")
			c.run(lifecycle.Update)
			c.end("")
		}
	}
	if most := b.previewFollowers("", within[""], changed); len(most) > 0 {
		b.then(graph.FollowValues, graph.Continuation{Limits: most})
	}
}

func (s selection) and(id plan.InstanceID) selection {
	if s == nil {
		s = selection{}
	}
	s[id] = true
	return s
}

// previewFollowers adds the actions that may follow among a parent's children.
func (b healer) previewFollowers(parent plan.InstanceID, changed, renewed selection) limits {
	u := newUpdater(UpdateRequest{Topology: b.topology, To: b.unchanged(parent), Facts: b.facts})
	seeds, changes := disturbances{}, map[plan.NodeID]*nodeChange{}
	for _, record := range u.before.Records() {
		node := u.before.Node(record.Node)
		if changes[node.ID] == nil {
			u.nodes[node.ID] = node
			changes[node.ID] = &nodeChange{was: node, node: node, reviser: b.facts.Reviser(node), readings: readingsOf(node)}
		}
		if changed[record.ID] {
			seeds.note(&record.Instance, renewed[record.ID])
		}
		if !renewed[record.ID] || node.IsParent() {
			s := &survivor{record: record, wanted: &record.Instance, change: changes[node.ID]}
			u.survivors, u.byID[record.ID] = append(u.survivors, s), s
		}
	}
	actions, most := u.followers(seeds)
	b.graph.Actions = append(b.graph.Actions, actions...)
	return most
}

// unchanged returns the switch to the plan that a parent's children, or the deployment, have now.
func (b healer) unchanged(parent plan.InstanceID) graph.Switch {
	if parent != "" {
		return graph.Switch{Parent: parent, Plan: b.topology.Nested(parent)}
	}
	return graph.Switch{Plan: b.topology.Plan(), Blueprint: b.topology.Blueprint()}
}
