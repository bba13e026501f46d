package plan

import (
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// Expand makes a plan's default instances, containers first. An id is the name
// of its node or group, an underscore and a result of suffix.
func Expand(p *Plan, suffix func() string) ([]*Instance, error) {
	f, err := newForest(p, nil, suffix)
	if err != nil {
		return nil, err
	}
	for _, e := range f.all {
		if err := f.fill(e); err != nil {
			return nil, err
		}
	}
	var instances []*Instance
	f.link(func(s *slot, links []Link) {
		s.instance.Links = links
		instances = append(instances, s.instance)
	})
	return instances, nil
}

// slot is one copy of an entity.
type slot struct {
	entity *entity
	parent *slot
	// instance is nil for a copy of a group.
	instance *Instance
	host     InstanceID
	// groups are the copies that a direct member lists, if this is one.
	groups         []GroupCopy
	added, removed bool
}

// enclosing returns the copy of e that is or holds s, or nil.
func (s *slot) enclosing(e *entity) *slot {
	if e == nil {
		return nil
	}
	for s != nil && s.entity != e {
		s = s.parent
	}
	return s
}

// forest holds the copies of a topology's entities.
type forest struct {
	*topology
	// slots has each entity's copies, oldest first.
	slots     map[*entity][]*slot
	byID      map[string]*slot
	lastIndex map[*entity]int
	suffix    func() string
}

func newForest(p *Plan, counts map[string]int, suffix func() string) (*forest, error) {
	var report diag.Report
	t := newTopology(p, counts, &report)
	if err := report.List().Err(); err != nil {
		return nil, err
	}
	size := 0
	for _, e := range t.all {
		size += int(e.total)
	}
	return &forest{t, map[*entity][]*slot{}, make(map[string]*slot, size), map[*entity]int{}, suffix}, nil
}

// containers returns the copies of e's parent, or one nil if it has none.
func (f *forest) containers(e *entity) []*slot {
	if e.parent == nil {
		return []*slot{nil}
	}
	return f.slots[e.parent]
}

// fill gives e its count of copies in each container that was just added.
func (f *forest) fill(e *entity) error {
	for _, container := range f.containers(e) {
		if container == nil || container.added {
			if err := f.add(e, container, e.count); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *forest) add(e *entity, parent *slot, count int) error {
	for range count {
		id, err := f.newID(e.name)
		if err != nil {
			return err
		}
		if s := f.place(e, parent, id); s.instance != nil {
			f.lastIndex[e]++
			s.instance.Index = f.lastIndex[e]
		}
	}
	return nil
}

// place puts a copy of e into parent.
func (f *forest) place(e *entity, parent *slot, id string) *slot {
	s := &slot{entity: e, parent: parent, added: true}
	var groups []GroupCopy
	if parent != nil {
		s.host, groups = parent.host, parent.groups
	}
	if e.node == nil {
		s.groups = slices.Concat([]GroupCopy{{Name: e.name, ID: id}}, groups)
	} else {
		// The outermost host counts, also for a host inside it.
		if s.host == "" && e.node.Host == e.node.ID {
			s.host = InstanceID(id)
		}
		s.instance = &Instance{ID: InstanceID(id), Node: e.node.ID, Host: s.host, Groups: groups}
	}
	f.byID[id], f.slots[e] = s, append(f.slots[e], s)
	return s
}

func (f *forest) newID(name string) (string, error) {
	const attempts = 1000
	for range attempts {
		if id := name + "_" + f.suffix(); f.byID[id] == nil {
			return id, nil
		}
	}
	return "", errors.New("ran out of unused instance ids for " + name)
}

// link calls found with the links that each instance that is not removed must
// have.
func (f *forest) link(found func(*slot, []Link)) {
	for _, e := range f.all {
		if e.node == nil {
			continue
		}
		targets := make([]map[*slot][]InstanceID, len(e.wires))
		for i, w := range e.wires {
			targets[i] = f.targets(e, w)
		}
		for _, s := range f.slots[e] {
			if s.removed {
				continue
			}
			var links []Link
			for i, w := range e.wires {
				if w.within == w.target {
					links = append(links, Link{w.relationship, s.enclosing(w.target).instance.ID})
					continue
				}
				for _, target := range targets[i][s.enclosing(w.within)] {
					links = append(links, Link{w.relationship, target})
				}
			}
			found(s, links)
		}
	}
}

// targets returns the targets of a connection in each copy of w.within.
func (f *forest) targets(source *entity, w wire) map[*slot][]InstanceID {
	if w.within == w.target {
		return nil
	}
	if w.allToOne {
		if kept := f.currentTarget(source, w); kept != "" {
			return map[*slot][]InstanceID{nil: {kept}}
		}
	}
	targets := make(map[*slot][]InstanceID, len(f.slots[w.within]))
	for _, s := range f.slots[w.target] {
		if s.removed {
			continue
		}
		within := s.enclosing(w.within)
		targets[within] = append(targets[within], s.instance.ID)
		if w.allToOne {
			break
		}
	}
	return targets
}

// currentTarget returns the instance that an all_to_one connection already
// leads to, if it stays.
func (f *forest) currentTarget(source *entity, w wire) InstanceID {
	for _, s := range f.slots[source] {
		for _, link := range s.instance.Links {
			if target := f.byID[string(link.Target)]; link.Relationship == w.relationship && target != nil && !target.removed {
				return link.Target
			}
		}
	}
	return ""
}
