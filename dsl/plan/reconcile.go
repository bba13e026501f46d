package plan

import "slices"

// Reconcile returns the instances of wanted, containers first, for a deployment
// that has the instances current of old. Each keeps the id of a current one of
// its node in the same container, as long as there are any; the newest are left
// over. counts holds those that differ from wanted's defaults.
func Reconcile(
	old *Plan, current []*Instance, wanted *Plan, counts map[string]int, suffix func() string,
) ([]*Instance, error) {
	before, err := newForest(old, nil, suffix)
	if err != nil {
		return nil, err
	}
	if err := before.restore(current); err != nil {
		return nil, err
	}
	for former, name := range RenamedGroups(old, wanted) {
		group := before.byName[former]
		delete(before.byName, former)
		group.name, before.byName[name] = name, group
	}
	f, err := newForest(wanted, counts, suffix)
	if err != nil {
		return nil, err
	}
	for id := range before.byID {
		f.byID[id] = &slot{removed: true} // so that no new copy takes an old id
	}
	for _, e := range f.all {
		if err := f.inherit(e, before); err != nil {
			return nil, err
		}
	}
	instances := make([]*Instance, 0, len(current))
	f.link(func(s *slot, links []Link) {
		s.instance.Links = links
		instances = append(instances, s.instance)
	})
	return instances, nil
}

func (s *slot) id() string {
	switch {
	case s == nil:
		return ""
	case s.instance != nil:
		return string(s.instance.ID)
	}
	return s.groups[0].ID
}

// container returns the nearest instance that is or holds s, or nil.
func (s *slot) container() *slot {
	for s != nil && s.instance == nil {
		s = s.parent
	}
	return s
}

// inherit gives e its copies, from those that it had in before where it can.
func (f *forest) inherit(e *entity, before *forest) error {
	was := before.byName[e.name]
	if was != nil && (was.node == nil) != (e.node == nil) {
		was = nil
	}
	// A copy stays in its group's copy, unless it has changed groups.
	place := func(parent *slot) string { return parent.container().id() }
	if was != nil && was.parent != nil && e.parent != nil && was.parent.name == e.parent.name {
		place = (*slot).id
	}
	spare := map[string][]*slot{}
	for _, s := range before.slots[was] {
		spare[place(s.parent)] = append(spare[place(s.parent)], s)
	}
	f.lastIndex[e] = before.lastIndex[was]
	for _, parent := range f.containers(e) {
		key := place(parent)
		kept := spare[key][:min(len(spare[key]), e.count)]
		spare[key] = spare[key][len(kept):]
		for _, s := range kept {
			f.keep(e, parent, s, before)
		}
		if err := f.add(e, parent, e.count-len(kept)); err != nil {
			return err
		}
	}
	return nil
}

// keep leaves the instance those links that tell where its all_to_one connections lead.
func (f *forest) keep(e *entity, parent, old *slot, before *forest) {
	s := f.place(e, parent, old.id())
	if s.instance == nil {
		return
	}
	s.instance.Index = old.instance.Index
	for _, w := range e.wires {
		i := slices.IndexFunc(old.instance.Links, func(link Link) bool {
			return w.allToOne && before.byID[string(link.Target)].entity.name == w.target.name
		})
		if i >= 0 {
			s.instance.Links = append(s.instance.Links, Link{w.relationship, old.instance.Links[i].Target})
		}
	}
}
