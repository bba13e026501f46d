package planner

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// survivor is an instance that is there both before and after an update.
type survivor struct {
	record *store.Instance
	wanted *plan.Instance
	change *nodeChange
	// own is what it needs whatever happens to others.
	own need
	need
	// dropped are links of record to undo, and made those of wanted to establish.
	dropped, made []plan.Link
}

func (s *survivor) replaced() bool { return s.remedy == plugins.Replace }

func (s *survivor) inPlace() bool { return s.remedy != plugins.Nothing && !s.replaced() }

// assess decides what each survivor needs. A replacement disturbs others, so it
// goes on until none is added.
func (u *updater) assess() {
	for _, s := range u.survivors {
		s.own = u.ownNeed(s)
	}
	for again := true; again; {
		again = false
		for _, s := range u.survivors {
			if s.replaced() {
				continue
			}
			if s.need = s.own; !s.record.State.Absent() {
				u.assessLinks(s)
				u.assessReadings(s)
			}
			if u.options.SkipReinstall && s.replaced() && !u.asked[s.record.ID] {
				s.remedy = plugins.Nothing
			}
			if s.replaced() || (s.record.State.Absent() && !u.disturbed.has(s.wanted)) {
				u.disturbed.note(s.wanted, s.replaced())
				again = true
			}
		}
	}
}

func (all disturbances) has(instance *plan.Instance) bool {
	return all[instance.Node] != nil && all[instance.Node].ids[instance.ID]
}

func (u *updater) ownNeed(s *survivor) need {
	record := s.record
	if record.State.Absent() {
		return need{}
	}
	n := s.change.need
	state := func(note string) graph.Cause { return graph.Cause{Path: "state", Note: note} }
	if u.asked[record.ID] {
		n.add(plugins.Replace, state("a reinstall was asked for"))
	}
	if slices.Contains([]lifecycle.State{lifecycle.Stopping, lifecycle.Stopped, lifecycle.Deleting}, record.State) {
		n.add(plugins.Replace, state("its uninstall has begun"))
	}
	if record.Owed.Update {
		n.add(s.change.ownRemedy(), state("its last update did not finish"))
	}
	if record.Owed.Destroys {
		n.add(plugins.InPlaceLosingData, state("it may be half rebuilt"))
	}
	if s.change.reviser != nil {
		u.facts.Moved(record, s.change.was, func(path []string, expression any) {
			change := plugins.Change{Path: path, Old: expression, New: expression}
			if !slices.ContainsFunc(s.change.causes, func(c graph.Cause) bool { return c.Path == propertyPath(path) }) {
				n.add(s.change.remedyFor(change), graph.Cause{Path: propertyPath(path), Note: "what it reads has changed"})
			}
		})
	}
	if !u.options.SkipDrift {
		u.addDrift(&n, s)
	}
	switch {
	case n.remedy == plugins.Nothing || n.remedy == plugins.Replace:
	case u.options.ForceReinstall:
		n.add(plugins.Replace, state("a reinstall was asked for"))
	case record.State != lifecycle.Started && u.whole.Nested(record.ID) == nil:
		n.add(plugins.Replace, state("it is only half installed"))
	}
	return n
}

func (u *updater) addDrift(n *need, s *survivor) {
	for _, drift := range s.record.Drift {
		cause := graph.Cause{Path: "drift." + drift.Field, Old: drift.Actual, New: drift.Wanted}
		if drift.Field == "" {
			cause = graph.Cause{Path: "drift", Note: drift.Actual}
		}
		if drift.Remedy == plugins.Nothing {
			drift.Remedy = s.change.ownRemedy()
		}
		n.add(drift.Remedy, cause)
	}
	for _, child := range u.whole.Descendants(s.record.ID) {
		if len(child.Drift) > 0 {
			n.add(plugins.InPlace, graph.Cause{Path: "drift", Note: fmt.Sprintf("%s has drifted", child.ID)})
		}
	}
}

// goes tells that what an instance now is will not be there after the update.
func (u *updater) goes(id plan.InstanceID) bool {
	s := u.byID[id]
	return s == nil || s.replaced() || s.record.State.Absent()
}

func (u *updater) assessLinks(s *survivor) {
	s.dropped, s.made = nil, nil
	stays := make(map[plan.Link]bool, len(s.wanted.Links))
	for _, link := range s.wanted.Links {
		stays[link] = false
	}
	for _, link := range s.record.Links {
		index, unchanged := s.change.successor[link.Relationship]
		next := plan.Link{Relationship: index, Target: link.Target}
		if _, wanted := stays[next]; unchanged && wanted && !u.goes(link.Target) {
			stays[next] = !slices.Contains(s.record.Owed.Links, link)
			continue
		}
		s.dropped = append(s.dropped, link)
		u.addLinkNeed(s, &s.change.was.Relationships[link.Relationship], link, u.before.NodeOf(link.Target))
	}
	for _, link := range s.wanted.Links {
		if stays[link] {
			continue
		}
		s.made = append(s.made, link)
		if !slices.ContainsFunc(s.record.Links, func(old plan.Link) bool { return old.Target == link.Target }) {
			relationship := &s.change.node.Relationships[link.Relationship]
			u.addLinkNeed(s, relationship, link, u.nodes[relationship.Target])
		}
	}
}

func (u *updater) addLinkNeed(s *survivor, relationship *plan.Relationship, link plan.Link, target *plan.Node) {
	note, remedy := "it changes", s.change.remedyFor(plugins.Change{Relationship: relationship, Target: target})
	if u.goes(link.Target) {
		if note = "its target comes, goes or is replaced"; relationship.Types.Is(plan.ContainedIn) {
			note, remedy = "its container is replaced", plugins.Replace
		}
	}
	// Nothing tells how far a half-installed instance has got with its links.
	if s.record.State != lifecycle.Started && len(relationship.SourceOperations)+len(relationship.TargetOperations) > 0 {
		note, remedy = note+", and the instance is only half installed", plugins.Replace
	}
	s.add(remedy, graph.Cause{Path: "relationships." + string(link.Target), Note: note})
}

func (u *updater) assessReadings(s *survivor) {
	u.eachReached(s, u.disturbed, func(r reading, node plan.NodeID) {
		remedy, change := s.change.operationRemedy(), plugins.Change{Path: r.path, Old: r.expression, New: r.expression}
		if u.disturbed[node].replaced {
			change.Target = u.nodes[node]
		}
		if r.path != nil {
			remedy = s.change.remedyFor(change)
		}
		s.add(remedy, graph.Cause{Path: r.label, Note: fmt.Sprintf("it reads %s, which is known only later", node)})
	})
}

// eachReached visits the readings of s that see any of among.
func (u *updater) eachReached(s *survivor, among disturbances, visit func(reading, plan.NodeID)) {
	if len(s.change.readings) == 0 {
		return
	}
	var targets []plan.InstanceID
	for _, link := range slices.Concat(s.record.Links, s.wanted.Links) {
		targets = append(targets, link.Target)
	}
	for _, r := range s.change.readings {
		for _, node := range r.nodes {
			if among.reaches(s.wanted, targets, u.nodeOf, node) {
				visit(r, node)
			}
		}
	}
}

func (u *updater) nodeOf(id plan.InstanceID) plan.NodeID {
	if instance := u.before.Instance(id); instance != nil {
		return instance.Node
	}
	return "" // a new instance is a disturbed one, and is found by its id
}

// doubts returns what may have to follow once the updates in place have shown
// their results. Only plugins' resources can tell, by the values last applied.
func (u *updater) doubts() (actions []graph.Action) {
	updated := disturbances{}
	for _, s := range u.survivors {
		if s.inPlace() {
			updated.note(s.wanted, false)
		}
	}
	for _, s := range u.survivors {
		if s.change.reviser == nil || s.remedy != plugins.Nothing || s.record.State.Absent() {
			continue
		}
		var possible need
		u.eachReached(s, updated, func(r reading, node plan.NodeID) {
			// An update in place keeps a resource's id, but a holder's may be one of its outputs.
			if r.path != nil && (readsAttribute(r.expression) || u.nodes[node].Properties[dsl.Inside] != nil) {
				remedy := s.change.remedyFor(plugins.Change{Path: r.path, Old: r.expression, New: r.expression})
				possible.add(remedy, graph.Cause{Path: r.label, Note: fmt.Sprintf("it reads %s, which is known only later", node)})
			}
		})
		if possible.remedy != plugins.Nothing {
			actions = append(actions, u.action(s.wanted, s.change.was, graph.Perhaps, possible))
		}
	}
	return actions
}
