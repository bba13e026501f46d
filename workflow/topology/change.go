package topology

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/graph"
	"github.com/cfy-go/cfy-go/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/store"
)

// Update replaces an instance's record with a copy that change has altered.
// The copy shares its maps with the old record: change must replace them.
func (t *Topology) Update(id plan.InstanceID, change func(*store.Instance)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.update(id, change)
}

func (t *Topology) update(id plan.InstanceID, change func(*store.Instance)) {
	record := *t.instances[id]
	change(&record)
	record.Version++
	t.instances[id] = &record
}

// Apply carries out an edit, and returns the instances that it touched.
func (t *Topology) Apply(edit *graph.Edit) (touched []plan.InstanceID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.Copy(t.counts, edit.Counts)
	// members gathers the instances of each node whose index must be rebuilt.
	members := map[plan.NodeID][]*plan.Instance{}
	touch := func(instance *plan.Instance) {
		touched = append(touched, instance.ID)
		if _, seen := members[instance.Node]; !seen {
			members[instance.Node] = slices.Clone(t.byNode[instance.Node])
		}
	}
	for _, id := range edit.Remove {
		touch(&t.instances[id].Instance)
		delete(t.instances, id)
	}
	for _, instance := range edit.Relink {
		touch(instance)
		t.update(instance.ID, func(record *store.Instance) { record.Instance = *instance })
	}
	for _, instance := range edit.Add {
		touch(instance)
		t.instances[instance.ID] = store.NewInstance(instance)
		members[instance.Node] = append(members[instance.Node], instance)
	}
	for node, candidates := range members {
		t.reindex(node, candidates)
	}
	return touched
}

func (t *Topology) reindex(node plan.NodeID, candidates []*plan.Instance) {
	current := candidates[:0]
	for _, candidate := range candidates {
		if record, present := t.instances[candidate.ID]; present {
			current = append(current, &record.Instance)
		}
	}
	slices.SortFunc(current, byIndex)
	t.byNode[node] = current
}

// With returns the topology as it will be after an edit, and leaves t as it is.
func (t *Topology) With(edit *graph.Edit) *Topology {
	t.mu.RLock()
	after := &Topology{
		plan: t.plan, nodes: maps.Clone(t.nodes), instances: maps.Clone(t.instances),
		byNode: maps.Clone(t.byNode), counts: maps.Clone(t.counts),
	}
	t.mu.RUnlock()
	after.Apply(edit)
	return after
}

// AssumeStarted puts each instance in the state in which an install leaves it.
func (t *Topology) AssumeStarted() {
	for _, record := range t.Records() {
		t.Update(record.ID, func(record *store.Instance) { record.State = lifecycle.Started })
	}
}
