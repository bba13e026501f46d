package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// ScaleRequest asks for a new count of one entity: a scaling group or a node.
type ScaleRequest struct {
	Entity string
	// Count is the new number of copies in each container.
	Count int
	// Counts holds the current count of other entities, for what new copies
	// contain. One that is absent has its default.
	Counts map[string]int
	// Prefer lists instances whose copies go first, after those of Include
	// and before the newest. Ids outside the entity are passed over.
	Prefer []InstanceID
	// Include and Exclude name copies that go first, and that must stay, by
	// their own id or that of an instance in them. They are for scaling in.
	Include, Exclude []string
}

// Rescaling is what a ScaleRequest changes.
type Rescaling struct {
	Added, Removed []*Instance
	// Relinked holds copies, with their new Links, of the instances that stay
	// but gain or lose a target.
	Relinked []*Instance
}

// Rescale works out how the current instances change, without modifying its
// arguments. It does not check the entity's minimum and maximum.
func Rescale(p *Plan, current []*Instance, req ScaleRequest, suffix func() string) (Rescaling, error) {
	counts := map[string]int{}
	maps.Copy(counts, req.Counts)
	counts[req.Entity] = req.Count
	f, err := newForest(p, counts, suffix)
	if err != nil {
		return Rescaling{}, err
	}
	scaled := f.byName[req.Entity]
	if scaled == nil {
		return Rescaling{}, fmt.Errorf("%q is neither a scaling group nor a node", req.Entity)
	}
	if err := f.restore(current); err != nil {
		return Rescaling{}, err
	}
	if err := f.resize(scaled, req); err != nil {
		return Rescaling{}, err
	}
	var change Rescaling
	for _, e := range f.all {
		if e.parent != nil {
			if err := f.fill(e); err != nil {
				return Rescaling{}, err
			}
		}
		for _, s := range f.slots[e] {
			s.removed = s.removed || (s.parent != nil && s.parent.removed)
			if s.removed && s.instance != nil {
				change.Removed = append(change.Removed, s.instance)
			}
		}
	}
	f.link(func(s *slot, links []Link) {
		if s.added {
			s.instance.Links = links
			change.Added = append(change.Added, s.instance)
		} else if !slices.Equal(links, s.instance.Links) {
			relinked := *s.instance
			relinked.Links = links
			change.Relinked = append(change.Relinked, &relinked)
		}
	})
	return change, nil
}

// restore rebuilds the forest that the instances came from.
func (f *forest) restore(instances []*Instance) error {
	instances = slices.SortedStableFunc(slices.Values(instances),
		func(a, b *Instance) int { return cmp.Compare(a.Index, b.Index) })
	for _, instance := range instances {
		e := f.byName[string(instance.Node)]
		if e == nil || e.node == nil {
			return fmt.Errorf("the instance %s is of the unknown node %q", instance.ID, instance.Node)
		}
		s := &slot{entity: e, instance: instance, host: instance.Host}
		f.byID[string(instance.ID)], f.slots[e], f.lastIndex[e] = s, append(f.slots[e], s), instance.Index
	}
	for _, instance := range instances {
		if !f.attach(f.byID[string(instance.ID)]) {
			return fmt.Errorf("the instance %s is not in the groups and container that its node %q has",
				instance.ID, instance.Node)
		}
	}
	// A group's container is known only to its contained members, so it is
	// checked once all of them are attached.
	for _, e := range f.all {
		for _, s := range f.slots[e] {
			if e.node == nil && s.parent != nil {
				s.host = s.parent.host
			}
		}
	}
	return nil
}

// attach puts an instance's slot in its groups and its container, and tells
// whether they are the ones that the plan gives it.
func (f *forest) attach(s *slot) bool {
	instance, inner := s.instance, s
	for i, group := range instance.Groups {
		e := inner.entity.parent
		if e == nil || e.name != group.Name {
			return false
		}
		if f.byID[group.ID] == nil {
			added := &slot{entity: e, groups: instance.Groups[i:]}
			f.byID[group.ID], f.slots[e] = added, append(f.slots[e], added)
		}
		inner.parent = f.byID[group.ID]
		inner = inner.parent
	}
	if _, contained := s.entity.node.Container(); !contained {
		return inner.entity.parent == nil || inner.entity.parent.node != nil
	}
	for _, link := range instance.Links {
		if target := f.byID[string(link.Target)]; target != nil && target.entity == inner.entity.parent {
			inner.parent = target
			return true
		}
	}
	return false
}

// resize adds or removes copies of e itself in each container.
func (f *forest) resize(e *entity, req ScaleRequest) error {
	rank, err := f.rankVictims(e, req)
	if err != nil {
		return err
	}
	held := map[*slot][]*slot{}
	for _, s := range slices.Backward(f.slots[e]) {
		held[s.parent] = append(held[s.parent], s)
	}
	for _, container := range f.containers(e) {
		copies := held[container]
		if len(copies) < req.Count {
			if len(req.Include)+len(req.Exclude) > 0 {
				return errors.New("instances cannot be included or excluded when scaling out")
			}
			if err := f.add(e, container, req.Count-len(copies)); err != nil {
				return err
			}
			continue
		}
		slices.SortStableFunc(copies, func(a, b *slot) int { return cmp.Compare(rank[a], rank[b]) })
		for _, victim := range copies[:len(copies)-req.Count] {
			if rank[victim] > 0 {
				return fmt.Errorf("more instances of %q are excluded than the %d that would remain", e.name, req.Count)
			}
			victim.removed = true
		}
	}
	return nil
}

// rankVictims gives wanted victims negative ranks, the most wanted lowest, and
// excluded copies a positive one.
func (f *forest) rankVictims(e *entity, req ScaleRequest) (map[*slot]int, error) {
	rank := map[*slot]int{}
	for i, id := range slices.Backward(req.Prefer) {
		rank[f.byID[string(id)].enclosing(e)] = i - len(req.Prefer)
	}
	for i, id := range slices.Concat(req.Exclude, req.Include) {
		s := f.byID[id].enclosing(e)
		switch {
		case s == nil:
			return nil, fmt.Errorf("%q has no instance %q to include or exclude", e.name, id)
		case i < len(req.Exclude):
			rank[s] = 1
		case rank[s] > 0:
			return nil, fmt.Errorf("the instance %q is both included and excluded", id)
		default:
			rank[s] = i - len(req.Exclude) - len(req.Include) - len(req.Prefer)
		}
	}
	return rank, nil
}
