package topology

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// retiredIndex finds retired generations, in the order of their numbers. Its
// lists are replaced and never modified.
type retiredIndex struct {
	byNode    map[plan.NodeID][]plan.InstanceID
	byHolding map[string][]plan.InstanceID
}

func (x *retiredIndex) add(record *model.Instance) {
	if x.byNode == nil {
		x.byNode, x.byHolding = map[plan.NodeID][]plan.InstanceID{}, map[string][]plan.InstanceID{}
	}
	x.byNode[record.Node] = append(slices.Clip(x.byNode[record.Node]), record.ID)
	for _, holding := range record.Basis.Holdings {
		x.byHolding[holding.Key] = append(slices.Clip(x.byHolding[holding.Key]), record.ID)
	}
}

func (x *retiredIndex) remove(record *model.Instance) {
	drop(x.byNode, record.Node, record.ID)
	for _, holding := range record.Basis.Holdings {
		drop(x.byHolding, holding.Key, record.ID)
	}
}

func drop[K comparable](lists map[K][]plan.InstanceID, key K, id plan.InstanceID) {
	lists[key] = slices.DeleteFunc(slices.Clone(lists[key]), func(other plan.InstanceID) bool { return other == id })
	if len(lists[key]) == 0 {
		delete(lists, key)
	}
}

func (x *retiredIndex) clone() retiredIndex {
	return retiredIndex{maps.Clone(x.byNode), maps.Clone(x.byHolding)}
}

func (t *Topology) recordsOf(ids []plan.InstanceID) (records []*model.Instance) {
	for _, id := range ids {
		records = append(records, t.instances[id])
	}
	slices.SortFunc(records, func(a, b *model.Instance) int {
		return cmp.Or(cmp.Compare(a.Retired.Of, b.Retired.Of), cmp.Compare(a.Generation, b.Generation))
	})
	return records
}

// Retired returns all the generations that are yet to be deleted.
func (t *Topology) Retired() []*model.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.recordsOf(slices.Concat(slices.Collect(maps.Values(t.retired.byNode))...))
}

// Generations returns the retired generations of a node's instances, oldest first.
func (t *Topology) Generations(node plan.NodeID) []*model.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.recordsOf(t.retired.byNode[node])
}

// Holding returns the retired generations that may still have the thing with a key.
func (t *Topology) Holding(key string) []*model.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return slices.DeleteFunc(t.recordsOf(t.retired.byHolding[key]), func(record *model.Instance) bool {
		return record.State.Absent()
	})
}

// RetiredID returns the id that an instance's present generation has once it is retired.
func RetiredID(record *model.Instance) plan.InstanceID {
	return plan.InstanceID(fmt.Sprintf("%s~%d", record.ID, record.Generation))
}

func (e *editor) nextGeneration(node plan.NodeID) (next int) {
	for _, id := range e.retired.byNode[node] {
		next = max(next, e.instances[id].Generation+1)
	}
	return next
}

// retire sets generations aside. A parent's children must be among them.
func (e *editor) retire(ids []plan.InstanceID) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id plan.InstanceID) bool { return e.instances[id] == nil })
	for _, id := range ids {
		if record := e.instances[id]; !record.State.Absent() {
			e.setAside(record)
		}
	}
	for _, id := range ids {
		e.dropChildren(id)
		e.change(id, func(record *model.Instance) {
			*record = model.Instance{
				Instance: record.Instance, State: lifecycle.Uninitialized, Version: record.Version,
				Generation: max(record.Generation, e.nextGeneration(record.Node)),
			}
		})
	}
}

func (e *editor) setAside(record *model.Instance) {
	retired, basis := *record, *record.Basis
	retired.ID, retired.Links, retired.Basis = RetiredID(record), nil, &basis
	retired.Retired = &model.Retirement{Of: record.ID}
	// What a parent depends on, all that is in it depends on.
	for parent := e.instances[e.parents[record.Node]]; parent != nil; parent = e.instances[e.parents[parent.Node]] {
		retired.Retired.Parents = append(retired.Retired.Parents, parent.ID)
		basis.Targets = slices.Concat(basis.Targets, Targets(parent))
	}
	e.instances[retired.ID], e.Instances = &retired, append(e.Instances, retired.ID)
	e.retired.add(&retired)
}

func (e *editor) restore(id plan.InstanceID) {
	retired := e.instances[id]
	if retired == nil {
		return // it is outside this part of the deployment
	}
	e.remove(id)
	e.change(retired.Retired.Of, func(record *model.Instance) {
		place, version := record.Instance, record.Version
		*record = *retired
		record.Instance, record.Version, record.Retired = place, version, nil
	})
}

// Targets returns the instances that a generation depends on, or did before the plan moved on.
func Targets(record *model.Instance) (targets []plan.InstanceID) {
	for _, link := range record.Links {
		targets = append(targets, link.Target)
	}
	if record.Basis != nil {
		targets = append(targets, record.Basis.Targets...)
		slices.Sort(targets)
	}
	return slices.Compact(targets)
}
