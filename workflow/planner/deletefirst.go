package planner

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// updating lists the operations of an update in place.
var updating = []string{
	lifecycle.Preupdate, lifecycle.Update, lifecycle.Postupdate,
	lifecycle.UpdateConfig, lifecycle.UpdateApply, lifecycle.UpdatePostapply,
}

// deleteFirst undoes things under the old plan, and makes them under the new one.
func (u *updater) deleteFirst(edit *graph.Edit) error {
	if err := u.assessor().assess(u.before.With(edit)); err != nil {
		return err
	}
	updated := disturbances{}
	for _, s := range u.survivors {
		if s.inPlace() {
			updated.note(s.wanted, false)
		}
	}
	followers, most := u.followers(updated)
	var retired []*model.Instance
	if u.limits == nil {
		retired = slices.DeleteFunc(retiredIn(u.whole, u.to.Parent), func(record *model.Instance) bool {
			return u.options.Aside && record.Basis.Kept
		})
	} else {
		maps.DeleteFunc(most, func(id plan.InstanceID, _ plugins.Remedy) bool { return u.limits[id] == plugins.Nothing })
		for id := range most {
			most[id] = min(most[id], u.limits[id])
		}
	}
	u.preview()
	u.previewRetired(retired)
	if len(u.graph.Actions)+len(edit.Relink) == 0 && edit.Switch == nil {
		return nil
	}
	u.graph.Actions = append(u.graph.Actions, followers...)
	u.undoOld(retired)
	edit.Remove = append(edit.Remove, recordIDs(retired)...)
	u.switchOver(edit)
	u.makeNew(edit.Owe)
	if len(most) > 0 {
		u.then(graph.FollowValues, graph.Continuation{Parent: u.to.Parent, Round: u.round + 1, Limits: most})
	}
	return nil
}

func (u *updater) undoOld(retired []*model.Instance) {
	going, dropped, debts := selection{}, map[plan.InstanceID][]plan.Link{}, map[plan.InstanceID]graph.Debt{}
	for _, record := range u.removed {
		going[record.ID] = !u.options.SkipUninstall
	}
	for _, s := range u.survivors {
		switch id := s.record.ID; {
		case s.replaced():
			going[id], debts[id] = true, graph.Debt{Update: true}
		case len(s.dropped) > 0 && !u.options.SkipUninstall:
			dropped[id] = s.dropped
			debts[id] = graph.Debt{
				Update:   s.record.Owed.Update,
				Destroys: s.record.Owed.Destroys,
				Links:    slices.Concat(s.record.Owed.Links, s.dropped),
			}
		}
	}
	u.nextPhase(&graph.Edit{Owe: debts})
	tolerate := tolerateAll(u.options.IgnoreFailure)
	chains := u.takeDown(going, func(record *model.Instance) []plan.Link { return dropped[record.ID] }, tolerate)
	if !u.options.SkipHooks {
		u.waitAtHooks(chains, wherePresent(going))
	}
	u.deleteRetired(u.whole, deleted(u.whole, retired, u.options), chains, tolerate)
}

func (u *updater) switchOver(edit *graph.Edit) {
	edit.Acknowledge = map[plan.InstanceID]map[string]string{}
	for _, s := range u.survivors {
		if s.remedy == plugins.Nothing && s.values != nil && !value.Equal(s.values, s.record.Values) {
			edit.Accept[s.record.ID] = s.values
		}
		if s.repeats.secrets != nil && !s.replaced() {
			edit.Acknowledge[s.record.ID] = s.repeats.secrets
		}
		switch id := s.record.ID; {
		case s.replaced():
			edit.Renew, edit.Owe[id] = append(edit.Renew, id), graph.Debt{Update: true}
		case s.record.State.Absent():
		case s.inPlace() || len(s.made)+len(s.dropped)+len(s.record.Owed.Links) > 0:
			edit.Owe[id] = graph.Debt{Update: s.inPlace(), Destroys: s.remedy == plugins.InPlaceLosingData, Links: s.made}
		}
	}
	u.nextPhase(edit)
	u.topology = u.before.With(edit)
}

func (u *updater) makeNew(debts map[plan.InstanceID]graph.Debt) {
	chains := map[plan.InstanceID]*chain{}
	awaited := awaitedNodes(u.topology.Plan())
	records := u.topology.Records()
	for _, record := range records {
		switch s := u.byID[record.ID]; {
		case record.State == lifecycle.Started:
			if _, owed := debts[record.ID]; owed || len(s.repeats.tasks) > 0 {
				chains[record.ID] = u.mend(record, s.repeats.tasks)
			}
		case s != nil && s.inPlace(): // a parent that is half installed: its create makes the children match
			chains[record.ID] = u.installOne(record, lifecycle.Creating, awaited[record.Node])
		case !u.options.SkipInstall || (s != nil && s.replaced()):
			chains[record.ID] = u.installOne(record, record.State, awaited[record.Node])
		}
	}
	u.orderAfterTargets(records, chains)
}

// mend pays what a started instance is owed.
func (u *updater) mend(record *model.Instance, repeats []graph.Task) *chain {
	c := u.begin(record, "")
	links := record.Owed.Links
	if u.options.SkipInstall {
		links = slices.DeleteFunc(slices.Clone(links), func(link plan.Link) bool { return u.byID[link.Target] == nil })
	}
	c.relateInTurn(lifecycle.Preconfigure, links)
	c.repeat(repeats)
	if record.Owed.Update {
		c.run(updating...)
		c.relate(lifecycle.UpdateLink, record.Links)
	}
	c.relateInTurn(lifecycle.Postconfigure, links)
	c.relateInTurn(lifecycle.Establish, links)
	return c.end("").converging()
}

func (u *updater) preview() {
	note := func(instance *plan.Instance, verb graph.Verb, n need) {
		u.graph.Actions = append(u.graph.Actions, u.action(instance, verb, n))
	}
	for _, record := range u.removed {
		note(&record.Instance, graph.Remove, need{})
	}
	for _, s := range u.survivors {
		switch {
		case s.replaced():
			note(s.wanted, graph.Replace, s.need)
		case len(s.repeats.causes) > 0:
			note(s.wanted, graph.Update, s.with(need{causes: slices.Concat(s.repeats.causes, linkCauses(s))}))
		case s.inPlace():
			note(s.wanted, graph.Update, s.need)
		case s.record.State != lifecycle.Started && !u.options.SkipInstall:
			note(s.wanted, graph.Add, need{causes: []graph.Cause{{Path: "state", Note: "it is " + string(s.record.State)}}})
		case len(s.made)+len(s.dropped) > 0:
			note(s.wanted, graph.Relink, need{causes: linkCauses(s)})
		}
	}
	for _, instance := range u.added {
		note(instance, graph.Add, need{})
	}
}

func linkCauses(s *survivor) (causes []graph.Cause) {
	for _, link := range s.dropped {
		causes = append(causes, graph.Cause{Path: "relationships." + string(link.Target), Note: "it is unlinked"})
	}
	for _, link := range s.made {
		causes = append(causes, graph.Cause{Path: "relationships." + string(link.Target), Note: "it is established"})
	}
	return causes
}
