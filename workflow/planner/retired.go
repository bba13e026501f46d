package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

func recordIDs(records []*model.Instance) (ids []plan.InstanceID) {
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return ids
}

// retiredIn returns the retired generations that go when a parent does, or with
// "" those that no parent takes along.
func retiredIn(t *topology.Topology, parent plan.InstanceID) []*model.Instance {
	return slices.DeleteFunc(t.Retired(), func(record *model.Instance) bool {
		for _, id := range record.Retired.Parents {
			if living := t.Record(id); living != nil && !living.State.Absent() && t.NodeOf(id).IsParent() {
				return id != parent
			}
		}
		return parent != ""
	})
}

// reclaimIDs gives an instance that comes back the id under which it was retired.
func (u *updater) reclaimIDs(instances []*plan.Instance) {
	reclaimed, taken := map[plan.InstanceID]plan.InstanceID{}, selection{}
	for _, instance := range instances {
		for _, retired := range u.whole.Generations(instance.Node) {
			if of := retired.Retired.Of; u.before.Record(instance.ID) == nil && u.whole.Record(of) == nil && !taken[of] {
				reclaimed[instance.ID], taken[of], instance.ID = of, true, of
				break
			}
		}
	}
	for _, instance := range instances {
		for i := 0; i < len(instance.Links) && len(reclaimed) > 0; i++ {
			instance.Links[i].Target = cmp.Or(reclaimed[instance.Links[i].Target], instance.Links[i].Target)
		}
	}
}

func (u *updater) previewRetired(retired []*model.Instance) {
	for _, record := range retired {
		cause := graph.Cause{Path: "state", Note: "an earlier update has replaced or removed it"}
		u.graph.Actions = append(u.graph.Actions,
			u.action(&record.Instance, graph.Remove, need{causes: []graph.Cause{cause}}))
	}
}

// cleanUp deletes the retired generations within the continuation's parent.
func (b *builder) cleanUp(continuation *graph.Continuation) {
	options := OptionsFrom(continuation.Parameters)
	retired := slices.DeleteFunc(b.topology.Retired(), func(record *model.Instance) bool {
		return options.Aside && record.Basis.Kept ||
			continuation.Parent != "" && !slices.Contains(record.Retired.Parents, continuation.Parent)
	})
	b.forget(b.topology, retired, options)
}

// forget deletes retired generations of t, and then their records.
func (b *builder) forget(t *topology.Topology, retired []*model.Instance, options UpdateOptions) {
	if len(retired) > 0 {
		b.nextPhase(nil)
		b.deleteRetired(t, deleted(t, retired, options), nil, tolerateAll(options.IgnoreFailure))
		b.nextPhase(&graph.Edit{Remove: recordIDs(retired)})
	}
}

func deleted(t *topology.Topology, retired []*model.Instance, options UpdateOptions) []*model.Instance {
	return slices.DeleteFunc(slices.Clone(retired),
		func(record *model.Instance) bool { return forgets(t, record, options) })
}

// forgets tells that what goes is to stay in the cloud. That never holds for what has a successor.
func forgets(t *topology.Topology, record *model.Instance, options UpdateOptions) bool {
	return options.SkipUninstall && (record.Retired == nil || !record.Basis.Spare && t.Record(record.Retired.Of) == nil)
}

func errRetired(record *model.Instance) error {
	return fmt.Errorf("%s is a retired generation: the next update deletes it, and a rollback restores it", record.ID)
}

// checkUpdated refuses to work on a parent's children while an update has not
// finished with them, as that would carry it out or spoil its rollback.
func checkUpdated(t *topology.Topology, parent plan.InstanceID) error {
	kept := slices.ContainsFunc(t.Retired(), func(record *model.Instance) bool {
		return record.Basis.Kept && slices.Contains(record.Retired.Parents, parent)
	})
	if kept || isBehind(t, parent) {
		return fmt.Errorf("an update of %s has not finished: repeat it or roll it back first", t.Record(parent).Node)
	}
	return nil
}

// isBehind tells that an update has yet to finish with an instance, or with one that holds it.
func isBehind(t *topology.Topology, id plan.InstanceID) bool {
	for ; id != ""; id = t.ParentOf(id) {
		if record := t.Record(id); record.Basis != nil && record.Basis.Kept || record.Owed.Update && record.Basis == nil {
			return true
		}
	}
	return false
}

// deleteRetired adds the chains that delete retired generations of t, beside the
// present ones' chains. Each goes before every generation of its targets. Two
// revisions may have ordered them in opposite ways: then one order gives way,
// and what is still in use is waited for.
func (b *builder) deleteRetired(
	t *topology.Topology, retired []*model.Instance, living map[plan.InstanceID]*chain, tolerate tolerance,
) {
	if len(retired) == 0 {
		return
	}
	defer func(part *topology.Topology) { b.topology = part }(b.topology)
	b.topology = t

	// generations holds the chains of each instance, and of all that has been retired from within it.
	generations, queue := map[plan.InstanceID][]*chain{}, []*chain{}
	for _, record := range retired {
		c := b.uninstallOne(record, tolerate)
		for _, id := range append([]plan.InstanceID{record.Retired.Of}, record.Retired.Parents...) {
			generations[id] = append(generations[id], c)
		}
		queue = append(queue, c)
	}
	passed, gates := map[plan.InstanceID]*chain{}, map[plan.InstanceID]graph.TaskID{}
	for _, id := range slices.Sorted(maps.Keys(living)) {
		passed[id], queue = living[id], append(queue, living[id])
	}
	for ; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		for _, id := range topology.Targets(c.record) {
			// An instance that stays passes the order on.
			if record := t.Record(id); record != nil && passed[id] == nil {
				passed[id] = b.begin(record, "").end("")
				queue = append(queue, passed[id])
			}
			// One task before all the generations keeps the edges between two groups from multiplying.
			if _, joined := gates[id]; !joined && len(generations[id]) > 0 {
				gates[id] = b.add(graph.Task{After: slices.Clone(b.phase)})
				for _, target := range generations[id] {
					b.order(gates[id], target.first)
				}
			}
			if gate, joined := gates[id]; joined {
				b.orderUnlessCyclic(c.last, gate)
			}
			if passed[id] != nil {
				b.orderUnlessCyclic(c.last, passed[id].first)
			}
		}
	}
}
