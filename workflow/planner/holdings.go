package planner

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

func holdingsOf(facts Facts, node *plan.Node) []plugins.Holding {
	if handover, handsOver := facts.Reviser(node).(plugins.Handover); handsOver {
		return handover.Holdings(node)
	}
	return nil
}

func holds(holdings []plugins.Holding, key string) bool {
	return slices.ContainsFunc(holdings, func(holding plugins.Holding) bool { return holding.Key == key })
}

// yield is what one retired generation must give up for another to be made.
type yield struct {
	// record has the id and the state that it has once it is retired.
	record *model.Instance
	keys   []string
	// whole tells that it is deleted for that.
	whole bool
}

// isLost tells that a check has found an instance's resource gone or failed.
func isLost(record *model.Instance) bool {
	return slices.ContainsFunc(record.Drift, func(drift model.Drift) bool { return drift.Remedy == plugins.Replace })
}

// mayGoFirst tells that no rollback would want a generation back, or that its delete was asked for.
func mayGoFirst(record *model.Instance, asked bool) bool {
	return asked || record.State != lifecycle.Started || isLost(record)
}

func errFixed(present *model.Instance, key string) error {
	return fmt.Errorf("%s cannot be replaced while it has %s, which its successor needs too: "+
		"change that as well, or give -r %s to delete it first", present.Node, key, present.ID)
}

// yieldsFor returns what must be given up before a verdict can be enacted.
func (b *builder) yieldsFor(v *verdict, present *model.Instance, asked bool) (yields []yield, err error) {
	for _, wanted := range holdingsOf(b.facts, v.wanted) {
		rivals := b.topology.Holding(wanted.Key)
		givesWay := v.restores() || v.remedy == plugins.Replace
		if givesWay && !present.State.Absent() && holds(present.Basis.Holdings, wanted.Key) {
			rivals = append(rivals, asRetired(present))
		}
		for _, rival := range rivals {
			if rival.ID == v.record.ID {
				continue
			}
			own, removed := rival.Retired.Of == present.ID, b.topology.Record(rival.Retired.Of) == nil
			if wanted.Fixed && !removed && !mayGoFirst(rival, own && (asked || wanted.DeletesFirst) || v.restores()) {
				if own {
					return nil, errFixed(present, wanted.Key)
				}
				return nil, fmt.Errorf("%s needs %s, which %s keeps until the update has succeeded: move it in a second update",
					present.Node, wanted.Key, rival.Node)
			}
			i := slices.IndexFunc(yields, func(y yield) bool { return y.record.ID == rival.ID })
			if i < 0 {
				i, yields = len(yields), append(yields, yield{record: rival})
			}
			// What is half made may be in no state to let go.
			yields[i].keys = append(yields[i].keys, wanted.Key)
			yields[i].whole = yields[i].whole || wanted.Fixed || rival.State != lifecycle.Started
		}
	}
	return yields, nil
}

// obtain has retired generations give way, one after the other.
func (c *chain) obtain(yields []yield) {
	for _, y := range yields {
		if y.whole {
			c.deleteNow(y.record, tolerateAll(false))
		} else {
			c.release(y.record, y.record.Basis.Node, y.keys)
		}
	}
}

// deleteNow deletes a retired generation. Its record stays until the others' go, and the topology may not have it yet.
func (c *chain) deleteNow(retired *model.Instance, tolerate tolerance) {
	scratch := &builder{topology: topology.New(&plan.Plan{}, []*model.Instance{retired}, nil), graph: c.graph}
	deletion := scratch.uninstallOne(retired, tolerate)
	c.graph = scratch.graph
	c.follow(deletion)
}

// release leaves a generation owed the update in which it would take the things back.
func (c *chain) release(record *model.Instance, node *plan.Node, keys []string) {
	debt := graph.Debt{Update: true, Destroys: record.Owed.Destroys}
	c.edit(&graph.Edit{Owe: map[plan.InstanceID]graph.Debt{record.ID: debt}})
	c.stage = []graph.TaskID{c.add(graph.Task{
		After: c.stage, Instance: record.ID, Operation: plugins.Release, Inputs: value.Map{"keys": anyList(keys)},
		Function: c.facts.Reviser(node).(plugins.Handover).ReleaseFunction(),
	})}
}

// checkFixedHoldings refuses a replacement that is bound to fail.
func (s *succession) checkFixedHoldings(t *turn, asked bool) {
	if t.expected().remedy != plugins.Replace || t.restores() || mayGoFirst(t.present, asked) {
		return
	}
	held := holdingsOf(s.facts, t.old)
	known := substitute(s.nodes[t.present.Node], func(at place, expression any) any {
		if slices.ContainsFunc(t.open, func(r openReading) bool { return r.overlaps(at) }) {
			return expression
		}
		return at.in(t.wanted)
	})
	for _, wanted := range holdingsOf(s.facts, known) {
		if wanted.Fixed && !wanted.DeletesFirst && holds(held, wanted.Key) {
			s.problems = append(s.problems, errFixed(t.present, wanted.Key))
		}
	}
}

// checkSideEffects refuses to delete a resource along with another while the new plan still declares it.
func (s *succession) checkSideEffects() {
	going := selectIDs(s.edit.Retire)
	for _, t := range s.turns {
		going[t.present.ID] = going[t.present.ID] || t.expected().remedy == plugins.Replace
	}
	destroyers := map[string]plan.NodeID{}
	for id, goes := range going {
		if record := s.whole.Record(id); goes && record != nil && !record.State.Absent() {
			_, destroyed := s.resources(applied(s.facts, s.whole, record), record.Runtime)
			for _, resource := range destroyed {
				destroyers[resource] = record.Node
			}
		}
	}
	if len(destroyers) == 0 {
		return
	}
	after := s.judge.after
	for _, record := range after.Topology.Records() {
		node, runtime := s.nodes[record.Node], record.Runtime
		if going[record.ID] {
			runtime = nil
		}
		resolved, _ := s.judge.resolve(record, node)
		if declared, _ := s.resources(resolved, runtime); destroyers[declared] != "" {
			s.problems = append(s.problems, fmt.Errorf("deleting %s would delete %s, which %s still stands for",
				destroyers[declared], declared, node.ID))
		}
	}
}

func (s *succession) resources(node *plan.Node, runtime value.Map) (declared string, destroyed []string) {
	if handover, handsOver := s.facts.Reviser(node).(plugins.Handover); handsOver {
		return handover.Resources(node, runtime)
	}
	return "", nil
}

// contest is a thing that one instance gives up in its turn, and another takes.
type contest struct {
	giver, taker *turn
	holding      plugins.Holding
}

// findContests also makes late each turn that needs what another generation may have.
func (s *succession) findContests() (contests []contest) {
	givers, leaving := map[string][]*turn{}, map[string]bool{}
	for _, id := range s.edit.Retire {
		if basis := s.edit.Rebase[id]; basis != nil {
			for _, holding := range basis.Holdings {
				leaving[holding.Key] = true
			}
		}
	}
	for _, t := range s.turns {
		if basis := s.edit.Rebase[t.present.ID]; basis != nil && !t.present.State.Absent() {
			for _, holding := range basis.Holdings {
				givers[holding.Key] = append(givers[holding.Key], t)
			}
		}
		for i := 0; t.restores() && i < len(t.record.Basis.Holdings); i++ {
			key := t.record.Basis.Holdings[i].Key
			givers[key] = append(givers[key], t)
		}
	}
	for _, t := range s.turns {
		for _, wanted := range holdingsOf(s.facts, t.wanted) {
			t.late = t.late || leaving[wanted.Key] || len(s.whole.Holding(wanted.Key)) > 0
			for _, giver := range givers[wanted.Key] {
				if giver == t {
					t.late = t.late || t.restores() || t.remedy == plugins.Replace
				} else if !holds(holdingsOf(s.facts, giver.wanted), wanted.Key) {
					t.late, contests = true, append(contests, contest{giver, t, wanted})
				}
			}
		}
	}
	return contests
}

// resolveContests has each taker wait for its giver. Where they would wait for
// each other, as in an exchange, the giver lets go before either begins.
func (s *succession) resolveContests(contests []contest) {
	for _, c := range contests {
		if s.orderUnlessCyclic(c.giver.chain.last, c.taker.chain.first) || c.holding.Fixed ||
			c.giver.present.State != lifecycle.Started {
			continue
		}
		early := s.begin(c.giver.present, "")
		early.release(c.giver.present, c.giver.wanted, []string{c.holding.Key})
		early.end("")
		s.order(early.last, c.giver.chain.first)
		s.order(early.last, c.taker.chain.first)
	}
}
