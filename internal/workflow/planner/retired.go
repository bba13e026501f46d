package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/internal/workflow/topology"
)

func recordIDs(records []*store.Instance) (ids []plan.InstanceID) {
	for _, record := range records {
		ids = append(ids, record.ID)
	}
	return ids
}

// retiredIn returns the retired generations that go when a holder does, or with
// "" those that no holder takes along.
func retiredIn(t *topology.Topology, holder plan.InstanceID) []*store.Instance {
	return slices.DeleteFunc(t.Retired(), func(record *store.Instance) bool {
		for _, id := range record.Retired.Holders {
			if living := t.Record(id); living != nil && !living.State.Absent() && isHolder(t.NodeOf(id)) {
				return id != holder
			}
		}
		return holder != ""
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

func (u *updater) explainRetired(retired []*store.Instance) {
	for _, record := range retired {
		cause := graph.Cause{Path: "state", Note: "an earlier update has replaced or removed it"}
		u.graph.Actions = append(u.graph.Actions, u.action(&record.Instance, graph.Remove, need{causes: []graph.Cause{cause}}))
	}
}

// cleanUp deletes the retired generations within the sequel's holder, but for its instances.
func (b *builder) cleanUp(sequel *graph.Sequel) {
	kept := selectIDs(sequel.Instances)
	retired := slices.DeleteFunc(b.topology.Retired(), func(record *store.Instance) bool {
		return kept[record.ID] || sequel.Holder != "" && !slices.Contains(record.Retired.Holders, sequel.Holder)
	})
	b.forget(b.topology, retired, optionsFrom(sequel.Parameters).IgnoreFailure)
}

// forget deletes retired generations of t, and then their records.
func (b *builder) forget(t *topology.Topology, retired []*store.Instance, ignoreFailure bool) {
	if len(retired) > 0 {
		b.nextPhase(nil)
		b.deleteRetired(t, retired, nil, tolerateAll(ignoreFailure))
		b.nextPhase(&graph.Edit{Remove: recordIDs(retired)})
	}
}

// deleteRetired adds the chains that delete retired generations of t, beside the
// present ones' chains. Each goes before every generation of its targets. Two
// revisions may have ordered them in opposite ways: then one order gives way,
// and what is still in use is waited for.
func (b *builder) deleteRetired(t *topology.Topology, retired []*store.Instance, living map[plan.InstanceID]*chain, tolerate tolerance) {
	if len(retired) == 0 {
		return
	}
	defer func(part *topology.Topology) { b.topology = part }(b.topology)
	b.topology = t

	// generations holds the chains of each instance, and of all that has been retired from within it.
	generations, queue := map[plan.InstanceID][]*chain{}, []*chain{}
	for _, record := range retired {
		c := b.uninstallOne(record, tolerate)
		for _, id := range append([]plan.InstanceID{record.Retired.Of}, record.Retired.Holders...) {
			generations[id] = append(generations[id], c)
		}
		queue = append(queue, c)
	}
	passed := map[plan.InstanceID]*chain{}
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
			for _, target := range generations[id] {
				b.orderUnlessCyclic(c.last, target.first)
			}
			if passed[id] != nil {
				b.orderUnlessCyclic(c.last, passed[id].first)
			}
		}
	}
}
