package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/internal/workflow/topology"
	"github.com/cfy-go/cfy-go/plugins"
)

// Facts is what planning a change must know beyond the plans.
type Facts interface {
	// Reviser returns that of the plugin which creates a node, or nil.
	Reviser(*plan.Node) plugins.Reviser
	// Moved visits the dependent properties of a node whose values are no
	// longer those that were applied to its instance.
	Moved(record *store.Instance, node *plan.Node, visit func(path []string, expression any))
	// FileChanged tells whether a file differs between the two blueprints.
	FileChanged(path string) bool
}

// NoFacts is for planning with no manager: it knows of no plugin and no change.
var NoFacts Facts = noFacts{}

type noFacts struct{}

func (noFacts) Reviser(*plan.Node) plugins.Reviser                     { return nil }
func (noFacts) Moved(*store.Instance, *plan.Node, func([]string, any)) {}
func (noFacts) FileChanged(string) bool                                { return false }

// UpdateOptions leave out parts of an update, or add to it.
type UpdateOptions struct {
	SkipInstall, SkipUninstall, SkipReinstall bool
	// Install installs a deployment of which nothing is installed.
	Install bool
	// SkipDrift leaves what the last check of drift found.
	SkipDrift bool
	// ForceReinstall replaces what would be updated in place.
	ForceReinstall, IgnoreFailure bool
	// Reinstall names instances to replace, changed or not.
	Reinstall []plan.InstanceID
}

// UpdateRequest asks for the least work that makes a deployment, or the
// children of one instance, match a plan.
type UpdateRequest struct {
	Topology *topology.Topology
	To       graph.Switch
	Options  UpdateOptions
	Facts    Facts
	Suffix   func() string
}

// updater plans in two halves with one edit between them. The first undoes
// things under the old plan, and the second makes them under the new one. So a
// failure leaves the deployment wholly under one plan, from which any other
// update can be planned.
type updater struct {
	*builder
	to      graph.Switch
	options UpdateOptions
	// whole is the deployment, and before the part of it that is updated.
	whole, before *topology.Topology
	nodes         map[plan.NodeID]*plan.Node
	asked         selection

	survivors []*survivor
	byID      map[plan.InstanceID]*survivor
	added     []*plan.Instance
	removed   []*store.Instance
	disturbed disturbances
}

// Update returns a graph with no tasks if there is nothing to do or to store.
func Update(r UpdateRequest) (graph.Graph, error) { return update(r, 0) }

func update(r UpdateRequest, round int) (graph.Graph, error) {
	before := r.Topology.Within(r.To.Holder)
	u := &updater{
		builder: newBuilder(before), to: r.To, options: r.Options, whole: r.Topology, before: before,
		nodes: map[plan.NodeID]*plan.Node{}, asked: selectIDs(r.Options.Reinstall), byID: map[plan.InstanceID]*survivor{}, disturbed: disturbances{},
	}
	u.facts = r.Facts
	for id := range u.asked {
		if before.Record(id) == nil {
			return u.graph, fmt.Errorf("the deployment has no instance %q to reinstall", id)
		}
	}
	edit, err := u.match(cmp.Or(r.To.Plan, &plan.Plan{}), r.Suffix)
	if err != nil {
		return u.graph, err
	}
	if activity := before.Activity(); r.To.Holder == "" && !r.Options.Install && !activity.All && !activity.Partial && !u.wasUpdating() {
		u.options.SkipInstall = true // an update does not install what was never installed
	}
	u.assess()
	doubts := u.doubts()
	u.explain()
	if len(u.graph.Actions)+len(edit.Relink) == 0 && edit.Switch == nil {
		return u.graph, nil
	}
	u.graph.Actions = append(u.graph.Actions, doubts...)
	u.undoOld()
	u.switchOver(edit)
	u.makeNew(edit.Owe)
	if len(doubts) > 0 {
		u.then(settle, graph.Sequel{Holder: r.To.Holder, Round: round + 1})
	}
	return u.graph, nil
}

// wasUpdating tells that instances are absent because an update has removed them.
func (u *updater) wasUpdating() bool {
	return slices.ContainsFunc(u.survivors, func(s *survivor) bool { return s.record.Owed.Update })
}

// match pairs the present instances with the wanted ones.
func (u *updater) match(wanted *plan.Plan, suffix func() string) (*graph.Edit, error) {
	old, records := u.before.Plan(), u.before.Records()
	edit := &graph.Edit{Counts: keptCounts(u.before, wanted), Owe: map[plan.InstanceID]graph.Debt{}}
	if !plan.Same(old, wanted) || u.to.Blueprint != u.before.Blueprint() && u.to.Holder == "" {
		edit.Switch = &u.to
	}
	current := make([]*plan.Instance, len(records))
	for i, record := range records {
		current[i] = &record.Instance
	}
	instances, err := plan.Reconcile(old, current, wanted, edit.Counts, suffix)
	if err != nil {
		return nil, err
	}
	changes := map[plan.NodeID]*nodeChange{}
	for _, node := range wanted.Nodes {
		if u.nodes[node.ID] = node; u.before.Node(node.ID) != nil {
			changes[node.ID] = u.compare(u.before.Node(node.ID), node)
		}
	}
	for _, instance := range instances {
		record := u.before.Record(instance.ID)
		if record == nil {
			u.added = append(u.added, instance)
			u.disturbed.note(instance, false)
			continue
		}
		s := &survivor{record: record, wanted: instance, change: changes[instance.Node]}
		u.survivors, u.byID[instance.ID] = append(u.survivors, s), s
		if record.Host != instance.Host || !slices.Equal(record.Links, instance.Links) || !slices.Equal(record.Groups, instance.Groups) {
			edit.Relink = append(edit.Relink, instance)
		}
	}
	for _, record := range records {
		if u.byID[record.ID] == nil {
			u.removed, edit.Remove = append(u.removed, record), append(edit.Remove, record.ID)
			u.disturbed.note(&record.Instance, true)
		}
	}
	edit.Add = u.added
	return edit, nil
}

// keptCounts keeps what has been scaled at its size, within the new bounds,
// unless the new plan states another size than the old one did.
func keptCounts(t *topology.Topology, wanted *plan.Plan) map[string]int {
	declared := func(p *plan.Plan, name string) (plan.Counts, bool) {
		if group, ok := p.ScalingGroups[name]; ok {
			return group.Counts, true
		}
		if node := p.Node(plan.NodeID(name)); node != nil {
			return node.Counts, true
		}
		return plan.Counts{}, false
	}
	counts := map[string]int{}
	for name, count := range t.Counts() {
		was, _ := declared(t.Plan(), name)
		if bounds, stays := declared(wanted, name); stays && bounds.Default == was.Default {
			if counts[name] = max(count, bounds.Min); bounds.Max != plan.Unbounded {
				counts[name] = min(counts[name], bounds.Max)
			}
		}
	}
	return counts
}

func (u *updater) undoOld() {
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
			debts[id] = graph.Debt{Update: s.record.Owed.Update, Destroys: s.record.Owed.Destroys, Links: slices.Concat(s.record.Owed.Links, s.dropped)}
		}
	}
	u.nextPhase(&graph.Edit{Owe: debts})
	u.takeDown(going, func(record *store.Instance) []plan.Link { return dropped[record.ID] }, tolerateAll(u.options.IgnoreFailure))
}

func (u *updater) switchOver(edit *graph.Edit) {
	for _, s := range u.survivors {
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
			if _, owed := debts[record.ID]; owed {
				chains[record.ID] = u.mend(record)
			}
		case s != nil && s.inPlace(): // a holder that is half installed: its create makes the children match
			chains[record.ID] = u.installOne(record, lifecycle.Creating, awaited[record.Node])
		case !u.options.SkipInstall || (s != nil && s.replaced()):
			chains[record.ID] = u.installOne(record, record.State, awaited[record.Node])
		}
	}
	u.orderAfterTargets(records, chains)
}

// mend pays what a started instance is owed.
func (u *updater) mend(record *store.Instance) *chain {
	c := u.begin(record, "")
	links := record.Owed.Links
	if u.options.SkipInstall {
		links = slices.DeleteFunc(slices.Clone(links), func(link plan.Link) bool { return u.byID[link.Target] == nil })
	}
	c.relateInTurn(lifecycle.Preconfigure, links)
	if record.Owed.Update {
		c.run(lifecycle.Preupdate, lifecycle.Update, lifecycle.Postupdate, lifecycle.UpdateConfig, lifecycle.UpdateApply, lifecycle.UpdatePostapply)
		c.relate(lifecycle.UpdateLink, record.Links)
	}
	c.relateInTurn(lifecycle.Postconfigure, links)
	c.relateInTurn(lifecycle.Establish, links)
	return c.end("").settling()
}

func (u *updater) explain() {
	note := func(instance *plan.Instance, node *plan.Node, verb graph.Verb, n need) {
		u.graph.Actions = append(u.graph.Actions, u.action(instance, node, verb, n))
	}
	for _, record := range u.removed {
		note(&record.Instance, u.before.Node(record.Node), graph.Remove, need{})
	}
	for _, s := range u.survivors {
		switch {
		case s.replaced():
			note(s.wanted, s.change.was, graph.Replace, s.need)
		case s.inPlace():
			note(s.wanted, s.change.was, graph.Update, s.need)
		case s.record.State != lifecycle.Started && !u.options.SkipInstall:
			note(s.wanted, s.change.node, graph.Add, need{causes: []graph.Cause{{Path: "state", Note: "it is " + string(s.record.State)}}})
		case len(s.made)+len(s.dropped) > 0:
			note(s.wanted, s.change.was, graph.Relink, need{causes: linkCauses(s)})
		}
	}
	for _, instance := range u.added {
		note(instance, u.nodes[instance.Node], graph.Add, need{})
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

func (u *updater) action(instance *plan.Instance, node *plan.Node, verb graph.Verb, n need) graph.Action {
	action := graph.Action{Instance: instance.ID, Node: instance.Node, Verb: verb, Causes: n.causes}
	action.Unexpanded = verb != graph.Remove && verb != graph.Relink && u.whole.Nested(instance.ID) != nil
	if (verb == graph.Remove && !u.options.SkipUninstall) || n.remedy == plugins.Replace {
		action.Destroys = dataOf(u.whole, u.facts, instance.ID)
	} else if n.remedy == plugins.InPlaceLosingData {
		action.Destroys = u.facts.Reviser(node).Data(node)
	}
	return action
}
