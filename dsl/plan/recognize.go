package plan

import (
	"fmt"
	"slices"
)

// Recognize checks that instances which were made elsewhere are ones that p can have, and puts their links in
// the plan's order. It returns the counts that differ from the plan's.
func Recognize(p *Plan, instances []*Instance) (map[string]int, error) {
	f, err := newForest(p, nil, nil)
	if err == nil {
		err = f.restore(instances)
	}
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, e := range f.all {
		count, err := f.countEach(e)
		if err != nil {
			return nil, err
		} else if count != e.count {
			counts[e.name] = count
		}
	}
	// The limits hold for the counts that were found too.
	if _, err := newForest(p, counts, nil); err != nil {
		return nil, err
	}
	f.link(func(s *slot, links []Link) {
		if !slices.Equal(targetsOf(links), targetsOf(s.instance.Links)) && err == nil {
			err = fmt.Errorf("the instance %s is related to %v, and the blueprint has it related to %v",
				s.instance.ID, targetsOf(s.instance.Links), targetsOf(links))
		}
		s.instance.Links = links
	})
	return counts, err
}

// countEach returns how many copies of e each of its containers holds.
func (f *forest) countEach(e *entity) (int, error) {
	held := map[*slot]int{}
	for _, s := range f.slots[e] {
		if (s.parent == nil) != (e.parent == nil) || s.parent != nil && s.parent.entity != e.parent {
			return 0, fmt.Errorf("%s is not in the groups and container that %q has", s.id(), e.name)
		}
		held[s.parent]++
	}
	containers := f.containers(e)
	if len(containers) == 0 {
		return e.count, nil
	}
	first := containers[0]
	for _, other := range containers[1:] {
		if held[other] != held[first] {
			return 0, fmt.Errorf("%q has %d copies in %s and %d in %s, and must have as many in each",
				e.name, held[first], first.id(), held[other], other.id())
		}
	}
	return held[first], nil
}

func targetsOf(links []Link) []InstanceID {
	targets := make([]InstanceID, len(links))
	for i, link := range links {
		targets[i] = link.Target
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}
