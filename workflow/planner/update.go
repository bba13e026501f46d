package planner

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// UpdateRequest asks for the least work that makes a deployment, or the
// children of one instance, match a plan.
type UpdateRequest struct {
	Topology *topology.Topology
	To       graph.Switch
	Options  UpdateOptions
	Facts    Facts
	Suffix   func() string
	// Batches, if it has members, limits how many of them are worked on at once.
	Batches plugins.Batches
}

// updater plans an update around one edit, which switches plans. So a failure
// leaves the deployment wholly under one plan, from which any other update can
// be planned.
type updater struct {
	*builder
	to      graph.Switch
	options UpdateOptions
	batches plugins.Batches
	// limits are set where only the readers of a change are to follow it, which takes rounds.
	limits limits
	round  int
	// whole is the deployment, and before the part of it that is updated.
	whole, before *topology.Topology
	wanted        *plan.Plan
	nodes         map[plan.NodeID]*plan.Node
	asked         selection
	survivors     []*survivor
	byID          map[plan.InstanceID]*survivor
	added         []*plan.Instance
	removed       []*model.Instance
	disturbed     disturbances
}

// Update returns a graph with no tasks if there is nothing to do or to store.
func Update(r UpdateRequest) (graph.Graph, error) {
	if r.To.Parent == "" && isSuspended(r.Topology) {
		return graph.Graph{}, ErrSuspended
	}
	return newUpdater(r).plan()
}

func newUpdater(r UpdateRequest) *updater {
	before := r.Topology.Within(r.To.Parent)
	u := &updater{
		builder: newBuilder(before), to: r.To, options: r.Options, batches: r.Batches,
		whole: r.Topology, before: before, wanted: cmp.Or(r.To.Plan, &plan.Plan{}), asked: selectIDs(r.Options.Reinstall),
		nodes: map[plan.NodeID]*plan.Node{}, byID: map[plan.InstanceID]*survivor{}, disturbed: disturbances{},
	}
	u.facts, u.suffix = r.Facts, r.Suffix
	return u
}

func (u *updater) plan() (graph.Graph, error) {
	if err := errors.Join(u.checkAsked(), u.checkImmutable()); err != nil {
		return u.graph, err
	}
	edit, err := u.match()
	if err != nil {
		return u.graph, err
	}
	if u.to.Parent == "" && !u.options.Install && !u.wasUpdating() {
		if activity := u.whole.Activity(); !activity.All && !activity.Partial {
			u.options.SkipInstall = true // an update does not install what was never installed
		}
	}
	if u.wanted.Order == plan.SuccessorFirst {
		err = u.makeSuccessorsFirst(edit)
	} else {
		err = u.deleteFirst(edit)
	}
	if err == nil && u.options.Restore != "" {
		err = u.thenRestore()
	}
	return u.graph, err
}

func (u *updater) checkImmutable() error {
	var changed ImmutableError
	for _, name := range slices.Sorted(maps.Keys(u.wanted.Immutable)) {
		old, had := u.before.Plan().Immutable[name]
		if !had {
			old, had = u.before.Plan().Inputs[name]
		}
		if had && !u.options.Rollback && !value.Alike(value.Reveal(old), value.Reveal(u.wanted.Immutable[name])) {
			changed = append(changed, name)
		}
	}
	if changed != nil {
		return changed
	}
	return nil
}

// wasUpdating tells that instances are absent because an update has removed them.
func (u *updater) wasUpdating() bool {
	return slices.ContainsFunc(u.survivors, func(s *survivor) bool { return s.record.Owed.Update })
}

// match pairs the present instances with the wanted ones.
func (u *updater) match() (*graph.Edit, error) {
	old, wanted, records := u.before.Plan(), u.wanted, u.before.Records()
	edit := &graph.Edit{
		Counts: keptCounts(u.before, wanted), Owe: map[plan.InstanceID]graph.Debt{}, Accept: map[plan.InstanceID]value.Map{},
	}
	if !plan.Same(old, wanted) || u.to.Blueprint != u.before.Blueprint() && u.to.Parent == "" {
		edit.Switch = &u.to
	}
	current := make([]*plan.Instance, len(records))
	for i, record := range records {
		current[i] = &record.Instance
	}
	current, err := u.shed(current, edit.Counts)
	if err != nil {
		return nil, err
	}
	instances, err := plan.Reconcile(old, current, wanted, edit.Counts, u.suffix)
	if err != nil {
		return nil, err
	}
	u.reclaimIDs(instances)
	changes := map[plan.NodeID]*nodeChange{}
	for _, node := range wanted.Nodes {
		u.nodes[node.ID] = node
		if u.before.Node(node.ID) != nil {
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
		if record.Host != instance.Host || !slices.Equal(record.Links, instance.Links) ||
			!slices.Equal(record.Groups, instance.Groups) {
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
	counts, renamed := map[string]int{}, plan.RenamedGroups(t.Plan(), wanted)
	for former, count := range t.Counts() {
		was, _ := declared(t.Plan(), former)
		name := cmp.Or(renamed[former], former)
		if bounds, stays := declared(wanted, name); stays && bounds.Default == was.Default {
			counts[name] = max(count, bounds.Min)
			if bounds.Max != plan.Unbounded {
				counts[name] = min(counts[name], bounds.Max)
			}
		}
	}
	return counts
}

func (u *updater) action(instance *plan.Instance, verb graph.Verb, n need) graph.Action {
	action := graph.Action{Instance: instance.ID, Node: instance.Node, Verb: verb, Causes: n.causes}
	if u.whole.Record(instance.ID) == nil {
		return action
	}
	node := u.whole.NodeOf(instance.ID)
	action.Unexpanded = (verb == graph.Update || verb == graph.Perhaps) && u.whole.Nested(instance.ID) != nil
	if (verb == graph.Remove && !forgets(u.whole, u.whole.Record(instance.ID), u.options)) || n.remedy == plugins.Replace {
		action.Destroys = DataOf(u.whole, u.facts, instance.ID)
	} else if n.remedy == plugins.InPlaceLosingData {
		action.Destroys = u.lostInPlace(instance.ID, node)
	}
	return action
}
