package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// resides tells a node that is planned as plugins.Resident says.
func resides(facts Facts, node *plan.Node) bool {
	if facts == nil {
		return false
	}
	resident, hasSome := facts.Reviser(node).(plugins.Resident)
	return hasSome && resident.Resides(node)
}

// goesWithHost tells that nothing is left of a node once its host has gone.
func goesWithHost(facts Facts, node *plan.Node) bool {
	return facts.Reviser(node) == nil || resides(facts, node)
}

// displaces tells that residents may be retired in an instance's turn, or before it, so that what the turn takes is
// known only then.
func (s *succession) displaces(t *turn) bool {
	present, renews := t.present, t.restores() || t.most() == plugins.Replace
	if present.Host == present.ID {
		s.displacing[present.ID] = renews || hasRetired(s.whole, present.Node, present.ID)
		return s.displacing[present.ID]
	}
	return resides(s.facts, t.wanted) && (renews && !present.State.Absent() || s.displacing[present.Host])
}

func hasRetired(t *topology.Topology, node plan.NodeID, id plan.InstanceID) bool {
	return slices.ContainsFunc(t.Generations(node), func(retired *model.Instance) bool { return retired.Retired.Of == id })
}

// freeze gives a resident's basis its files, and the values with which it is to be stopped and deleted.
func (s *succession) freeze(basis *graph.Basis, id plan.InstanceID) {
	basis.Blueprint = s.whole.Blueprint()
	for _, name := range []string{lifecycle.Preupdate, lifecycle.Stop, lifecycle.Delete} {
		if operation, mapped := basis.Node.Operations[name]; mapped {
			operation.Inputs = value.Transform(operation.Inputs, func(leaf any) any {
				if !isDependent(leaf) {
					return leaf
				}
				return present(s.facts, Outlook{Topology: s.whole}, id, leaf)
			}).(map[string]any)
			basis.Node.Operations[name] = operation
		}
	}
}

// relinks tells that a resident has other links with operations than it had.
func (s *succession) relinks(survivor *survivor) bool {
	if survivor == nil || survivor.record.State != lifecycle.Started || !resides(s.facts, survivor.change.node) {
		return false
	}
	had := operated(survivor.change.was, survivor.record.Links)
	wanted := operated(survivor.change.node, survivor.wanted.Links)
	stays := make(map[plan.Link]bool, len(wanted))
	for _, link := range wanted {
		stays[link] = true
	}
	return len(had) != len(wanted) || slices.ContainsFunc(had, func(link plan.Link) bool {
		index, unchanged := survivor.change.successor[link.Relationship]
		return !unchanged || !stays[plan.Link{Relationship: index, Target: link.Target}]
	})
}

// operated returns those of a node's links that have operations.
func operated(node *plan.Node, links []plan.Link) []plan.Link {
	return slices.DeleteFunc(slices.Clone(links), func(link plan.Link) bool {
		relationship := node.Relationships[link.Relationship]
		return len(relationship.SourceOperations)+len(relationship.TargetOperations) == 0
	})
}

// addNewTargets has a resident link again to the targets that are replaced.
func (j *judge) addNewTargets(v *verdict, node *plan.Node) {
	if !resides(j.facts, node) || v.restores() {
		return
	}
	for _, link := range operated(node, j.after.Topology.Record(v.record.ID).Links) {
		cause := graph.Cause{Path: "relationships." + string(link.Target), Note: "its target is replaced"}
		succeeded := hasRetired(j.before, node.Relationships[link.Relationship].Target, link.Target)
		switch fate := j.instanceFates[link.Target]; {
		case fate == renewed:
			v.likely.add(plugins.InPlace, cause)
		case fate == perhapsRenewed:
			v.possible.add(plugins.InPlace, cause)
		case succeeded && v.record.Basis != nil:
			v.add(plugins.InPlace, cause)
		}
	}
}

// lodge lists a resident that has a turn with each instance that it lives in.
func (s *succession) lodge(t *turn) {
	if t.present.State.Absent() || !resides(s.facts, t.wanted) {
		return
	}
	after := s.judge.after.Topology
	for outer := containerOf(after, t.present); outer != nil; outer = containerOf(after, outer) {
		s.lodgers[outer.ID] = append(s.lodgers[outer.ID], t.present.ID)
	}
}

// containerOf returns nil for an instance that is in no other.
func containerOf(t *topology.Topology, record *model.Instance) *model.Instance {
	for _, link := range record.Links {
		if t.NodeOf(record.ID).Relationships[link.Relationship].Types.Is(plan.ContainedIn) {
			return t.Record(link.Target)
		}
	}
	return nil
}

// residents returns the generations that still live in the chain's instance, each before those that it is linked to.
func (c *chain) residents() (residents []*model.Instance) {
	for _, id := range slices.Backward(c.lodgers) {
		if record := c.topology.Record(id); record.Basis != nil && !record.State.Absent() {
			residents = append(residents, record)
		}
	}
	return residents
}

// asRetired returns the record that an instance's present generation has once it is retired.
func asRetired(present *model.Instance) *model.Instance {
	retired := *present
	retired.ID, retired.Links, retired.Retired = topology.RetiredID(present), nil, &model.Retirement{Of: present.ID}
	return &retired
}

// clearOut deletes a resident's generation that has just been retired, after those that live in it.
func (c *chain) clearOut() {
	residents := c.residents()
	if len(residents) > 0 {
		c.edit(&graph.Edit{Retire: recordIDs(residents)})
	}
	for _, record := range append(residents, c.record) {
		c.deleteNow(asRetired(record), tolerateAll(c.lenient))
	}
}

// evict halts what lives on a host whose generation has been retired. A rollback brings them back with an update.
func (c *chain) evict() {
	for _, record := range c.residents() {
		retired := topology.RetiredID(record)
		c.edit(&graph.Edit{
			Retire: []plan.InstanceID{record.ID},
			Owe:    map[plan.InstanceID]graph.Debt{retired: {Update: true, Halted: true}},
		})
		c.stage = []graph.TaskID{c.add(graph.Task{
			After: c.stage, Instance: retired, Operation: plugins.Halt,
			Function: c.facts.Reviser(record.Basis.Node).(plugins.Resident).HaltFunction(),
		})}
	}
}

// installHost has the residents of an earlier generation stay in service until the new one is there. It does not count
// as installed before they have left, so another update would take that up.
func (c *chain) installHost(state lifecycle.State, evicted bool) {
	if state.Absent() || state == lifecycle.Initializing || state == lifecycle.Creating {
		c.step(graph.Task{Operation: lifecycle.Create, Enter: lifecycle.Creating, Leave: lifecycle.Created})
		state = lifecycle.Created
	}
	if !evicted {
		c.evict()
	}
	c.follow(c.installOne(c.record, state, false))
}

// reconfigure is the update in place of a resident that was made from old.
func (c *chain) reconfigure(old *plan.Node) {
	if _, mapped := old.Operations[lifecycle.Preupdate]; mapped {
		c.stage = []graph.TaskID{c.add(graph.Task{
			After: c.stage, Instance: c.record.ID, Operation: lifecycle.Preupdate, IgnoreFailure: c.lenient,
		})}
	}
	c.run(lifecycle.Update)
	c.relateInTurn(lifecycle.Preconfigure, c.record.Links)
	c.run(lifecycle.Configure)
	c.relateInTurn(lifecycle.Postconfigure, c.record.Links)
	c.run(lifecycle.Start)
	c.relateInTurn(lifecycle.Establish, c.record.Links)
}

// deleteRemovedResidents makes room for what comes, which may want their ports and files. It also takes those that an
// earlier update has failed to delete.
func (s *succession) deleteRemovedResidents() (some bool) {
	removed := slices.DeleteFunc(s.leftOver(), func(record *model.Instance) bool {
		return record.State.Absent() || record.Owed.Halted || !resides(s.facts, record.Basis.Node)
	})
	for _, id := range s.edit.Retire {
		if basis := s.edit.Rebase[id]; basis != nil && resides(s.facts, basis.Node) {
			removed = append(removed, asRetired(s.whole.Record(id)))
			removed[len(removed)-1].Basis = basis
		}
	}
	if len(removed) > 0 {
		s.deleteRetired(s.whole.With(s.edit), removed, nil, tolerateAll(s.options.IgnoreFailure))
		s.nextPhase(nil)
	}
	return len(removed) > 0
}
