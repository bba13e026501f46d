package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// succession plans an update that makes successors first. The plan is switched
// at once. Then each instance has its turn, after those that it depends on, and
// all that has been retired is deleted last.
type succession struct {
	*updater
	judge *judge
	edit  *graph.Edit
	// turns holds the instances that have something to do, targets first.
	turns []*turn
	// changedKind holds the survivors that are retired at the switch, with why.
	changedKind map[plan.InstanceID]need
	// skipped holds the instances that are left uninstalled.
	skipped selection
	// displacing holds the hosts whose residents may have to leave.
	displacing selection
	// lodgers holds the residents that have turns, by each instance that they live in, targets first.
	lodgers  map[plan.InstanceID][]plan.InstanceID
	problems []error
}

type turn struct {
	*verdict
	// present is the instance as the switch leaves it.
	present *model.Instance
	// late has it planned when its turn comes.
	late  bool
	chain *chain
}

func (u *updater) makeSuccessorsFirst(edit *graph.Edit) error {
	s := &succession{
		updater: u, edit: edit, changedKind: map[plan.InstanceID]need{}, skipped: selection{}, displacing: selection{},
		lodgers: map[plan.InstanceID][]plan.InstanceID{},
	}
	edit.Rebase = map[plan.InstanceID]*graph.Basis{}
	s.retireAtSwitch()
	after := u.before.With(edit)
	s.judge = &judge{
		facts: u.facts, options: u.options, before: u.whole, following: u.limits != nil, fates: map[plan.NodeID]fate{},
		instanceFates: map[plan.InstanceID]fate{},
		after:         Outlook{Topology: after, Restored: map[plan.InstanceID]*model.Instance{}},
	}
	for _, record := range targetsFirst(after) {
		if err := s.assess(record); err != nil {
			return err
		}
	}
	s.checkSideEffects()
	if err := errors.Join(s.problems...); err != nil {
		return err
	}
	if s.forbidBreaches(after) {
		return nil
	} else if s.needsNoSpares() {
		u.graph = graph.Graph{}
		return nil
	}
	leftOver := s.leftOver()
	u.previewRetired(leftOver)
	behind := slices.ContainsFunc(u.survivors, func(other *survivor) bool { return other.record.Basis != nil }) &&
		u.limits == nil
	hooked := s.hooked(after)
	work := len(s.turns) + len(hooked) + len(leftOver) + len(edit.Remove) + len(edit.Add) + len(edit.Relink)
	if work == 0 && edit.Switch == nil && !behind {
		return nil
	}
	u.nextPhase(edit)
	u.topology = after
	someDeleted := s.deleteRemovedResidents()
	s.takeTurns(hooked)
	s.deleteLast(someDeleted)
	return nil
}

func targetsFirst(t *topology.Topology) (ordered []*model.Instance) {
	seen := selection{}
	var visit func(id plan.InstanceID)
	visit = func(id plan.InstanceID) {
		if !seen[id] {
			seen[id] = true
			for _, link := range t.Record(id).Links {
				visit(link.Target)
			}
			ordered = append(ordered, t.Record(id))
		}
	}
	for _, record := range t.Records() {
		visit(record.ID)
	}
	return ordered
}

// retireAtSwitch sets aside what has no node of its kind in the new plan.
func (s *succession) retireAtSwitch() {
	retire := func(record *model.Instance) {
		for _, going := range append(s.whole.Descendants(record.ID), record) {
			s.edit.Retire = append(s.edit.Retire, going.ID)
			if !going.State.Absent() {
				s.edit.Rebase[going.ID] = s.basisOf(going)
			}
		}
	}
	for _, record := range s.removed {
		s.graph.Actions = append(s.graph.Actions, s.action(&record.Instance, graph.Remove, need{}))
		if spare := slices.Contains(s.batches.Spares, record.Node); spare || !s.options.SkipUninstall {
			retire(record)
		}
	}
	for _, survivor := range s.survivors {
		if was, node := survivor.change.was, survivor.change.node; !sameKind(was, node) && !survivor.record.State.Absent() {
			var n need
			n.add(plugins.Replace, graph.Cause{Path: "type", Old: was.Types.Type(), New: node.Types.Type()})
			s.changedKind[survivor.record.ID] = n
			if s.options.SkipReinstall && !s.asked[survivor.record.ID] {
				s.problems = append(s.problems, fmt.Errorf("%s changes its type, so its reinstall cannot be skipped", node.ID))
			}
			retire(survivor.record)
		}
	}
}

// assess gives an instance its turn, if it needs one, and tells its readers what to expect.
func (s *succession) assess(record *model.Instance) error {
	node, survivor := s.nodes[record.Node], s.byID[record.ID]
	if !s.limits.admit(record) {
		return nil
	}
	was, asked := node, s.asked[record.ID] || s.options.ReplaceAll
	if survivor != nil {
		was = survivor.change.was
	}
	v, err := s.judge.choose(record, was, asked)
	if err != nil {
		return err
	}
	_, changedKind := s.changedKind[record.ID]
	if changedKind && !v.restores() {
		v.need = s.changedKind[record.ID]
	}
	if s.relinks(survivor) && !v.restores() {
		v.add(plugins.InPlace, graph.Cause{Path: "relationships", Note: "they change"})
		s.edit.Owe[record.ID] = graph.Debt{Update: true}
	}
	s.problems = append(s.problems, v.expected().refusal(record.ID, node, asked), s.limits.check(record.ID, v.expected()))

	unmade := record.State != lifecycle.Started && !v.restores()
	switch idle := !v.restores() && !v.isOpen() && v.remedy == plugins.Nothing; {
	case idle && unmade && s.options.SkipInstall:
		s.skipped[record.ID] = true
		if survivor == nil {
			s.graph.Actions = append(s.graph.Actions, s.action(&record.Instance, graph.Add, need{}))
		}
		return nil
	case idle && !unmade:
		if values := v.values(s.facts, node); record.Basis != nil || !value.Equal(values, record.Values) {
			s.edit.Accept[record.ID] = values
		}
		return nil
	}
	if i := slices.IndexFunc(record.Links, func(link plan.Link) bool { return s.skipped[link.Target] }); i >= 0 {
		s.problems = append(s.problems, fmt.Errorf("%s changes and needs %s, whose install is skipped",
			node.ID, node.Relationships[record.Links[i].Relationship].Target))
	}
	t := &turn{verdict: v, present: record}
	t.late = s.displaces(t) || v.isOpen()
	s.turns = append(s.turns, t)
	if !record.State.Absent() {
		s.edit.Rebase[record.ID] = s.basisOf(s.whole.Record(record.ID))
	}
	s.lodge(t)
	s.checkFixedHoldings(t, asked)
	s.previewTurn(t, unmade)
	return nil
}

// values returns the Values of a generation that matches the wanted node.
func (v *verdict) values(facts Facts, node *plan.Node) value.Map {
	if facts.Reviser(node) == nil {
		return nil
	}
	return valuesOf(facts, node, func(r reading) any { return r.in(v.wanted) })
}

func (s *succession) previewTurn(t *turn, unmade bool) {
	instance, expected, outcome := &t.present.Instance, t.expected(), updated
	var action graph.Action
	switch {
	case t.restores():
		// What is lost is the generation that gives way.
		action = s.action(instance, graph.Restore, need{remedy: plugins.Replace, causes: t.causes})
		if action.Destroys != "" {
			action.Destroys += " of its successor"
		}
		action.Restores, action.Unexpanded = t.record.ID, t.wanted.IsParent()
		s.judge.after.Restored[instance.ID] = t.record
		if t.most() == plugins.Nothing {
			outcome = steady
		}
		expected = t.need
	case expected.remedy == plugins.Replace:
		action, outcome = s.action(instance, graph.Replace, expected), renewed
		action.Unexpanded = t.wanted.IsParent() && !t.present.State.Absent()
	case expected.remedy != plugins.Nothing:
		action = s.action(instance, graph.Update, expected)
	case unmade:
		if s.byID[instance.ID] != nil {
			expected.causes = []graph.Cause{{Path: "state", Note: "it is " + string(t.present.State)}}
		}
		action, outcome = s.action(instance, graph.Add, expected), renewed
	}
	chosen, foreseen := s.foresee(t)
	action.Causes = append(slices.Clip(action.Causes), chosen...)
	if action.Verb != "" {
		s.graph.Actions = append(s.graph.Actions, action)
	}
	possible := t.possible.with(t.likely)
	if t.most() > expected.remedy && (action.Verb == "" || t.most() > plugins.InPlace) {
		subject := &t.record.Instance
		if !t.restores() {
			subject, possible = instance, t.possible
		}
		s.graph.Actions = append(s.graph.Actions, s.action(subject, graph.Perhaps, possible))
	}
	switch parent := t.wanted.IsParent() && !t.present.State.Absent(); {
	case parent && s.whole.Nested(instance.ID) != nil && !TakesIDFromChild(s.whole, instance.ID):
		outcome = updated
	case parent:
		outcome = perhapsRenewed
	case t.most() == plugins.Replace:
		outcome = max(outcome, perhapsRenewed)
	case foreseen:
		outcome = steady
	}
	s.judge.fates[instance.Node], s.judge.instanceFates[instance.ID] = max(s.judge.fates[instance.Node], outcome), outcome
}

// TakesIDFromChild tells whether a parent's id is one of its outputs.
func TakesIDFromChild(t *topology.Topology, parent plan.InstanceID) bool {
	children := t.Nested(parent)
	return children != nil && len(dsl.Reads(children.Outputs[plan.ResourceID].Value.V)) > 0
}

// leftOver returns what earlier updates have retired and this one deletes.
func (s *succession) leftOver() []*model.Instance {
	if s.to.Parent != "" || s.limits != nil {
		return nil
	}
	return slices.DeleteFunc(s.whole.Retired(), func(record *model.Instance) bool {
		restored := s.judge.after.Restored[record.Retired.Of]
		return restored != nil && restored.ID == record.ID
	})
}

func (s *succession) takeTurns(hooked []*model.Instance) {
	contests := s.findContests()
	chains := map[plan.InstanceID]*chain{}
	for _, t := range s.turns {
		t.chain = s.begin(t.present, "")
		t.chain.lenient = s.options.IgnoreFailure
		if t.late {
			s.postpone(t)
		} else {
			t.chain.enact(t.verdict, nil)
		}
		chains[t.present.ID] = t.chain.end("")
	}
	for _, record := range hooked {
		if chains[record.ID] == nil {
			chains[record.ID] = s.begin(record, "").end("")
		}
	}
	s.orderAfterTargets(s.topology.Records(), chains)
	s.orderInBatches()
	s.waitAtHooks(chains, s.hooksThatCount())
	s.resolveContests(contests)
}

// postpone adds the task that plans an instance's turn when it has come.
func (s *succession) postpone(t *turn) {
	id, options := t.present.ID, s.options
	options.ReplaceAll = options.ReplaceAll || s.asked[id]
	if !t.wanted.IsParent() {
		options.Reinstall = nil
	}
	continuation := graph.Continuation{
		Kind: graph.Decide, Parameters: options.Parameters(), Limits: limits{id: t.most()}, Instances: s.lodgers[id],
	}
	switch expected := t.expected().remedy; {
	case t.restores():
	case t.present.State != lifecycle.Started, expected == plugins.Replace:
		continuation.Expects = lifecycle.Create
	case expected != plugins.Nothing:
		continuation.Expects = lifecycle.Update
	}
	if s.limits != nil {
		continuation.Limits[id], continuation.Parameters[followingParameter] = min(t.most(), s.limits[id]), true
	} else if t.present.State != lifecycle.Started && !t.restores() {
		continuation.Limits[id] = plugins.Replace
	}
	t.chain.stage = []graph.TaskID{s.add(continuationTask(t.chain.stage, id, continuation))}
}

// deleteLast plans the deletes at once if it is known now what will be retired.
func (s *succession) deleteLast(unknown bool) {
	if s.options.KeepRetired {
		return
	}
	retired := &graph.Edit{}
	partial := s.to.Parent != "" || s.limits != nil
	for _, t := range s.turns {
		unknown = unknown || t.wanted.IsParent() || t.late && (t.most() == plugins.Replace || t.restores())
		if t.restores() || t.remedy == plugins.Replace {
			retired.Retire = append(retired.Retire, t.present.ID)
		}
		if t.restores() {
			retired.Restore = append(retired.Restore, t.record.ID)
		}
	}
	switch known := len(s.edit.Retire)+len(retired.Retire) > 0; {
	case unknown || partial && known:
		s.then(graph.CleanUp, graph.Continuation{Parent: s.to.Parent, Parameters: s.options.Parameters()})
	case !partial && (known || len(s.whole.Retired()) > 0):
		t := s.whole.With(s.edit)
		t.Apply(retired)
		s.forget(t, t.Retired(), s.options)
	}
}

// basisOf returns what the present generation of an instance was made from.
func (s *succession) basisOf(record *model.Instance) *graph.Basis {
	if record.Basis != nil {
		basis := *record.Basis
		basis.Kept = basis.Kept || !s.options.Aside
		return &basis
	}
	node := *applied(s.facts, s.whole, record)
	node.Relationships = nil
	basis := &graph.Basis{
		Node: &node, Targets: topology.Targets(record), Holdings: holdingsOf(s.facts, &node), Kept: !s.options.Aside,
		Spare: slices.Contains(s.batches.Spares, record.Node),
	}
	if resides(s.facts, &node) {
		s.freeze(basis, record.ID)
	}
	return basis
}
