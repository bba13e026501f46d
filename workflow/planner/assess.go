package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// survivor is an instance that is there both before and after an update.
type survivor struct {
	record *model.Instance
	wanted *plan.Instance
	change *nodeChange
	// own is what it needs whatever happens to others.
	own need
	need
	// dropped are links of record to undo, and made those of wanted to establish.
	dropped, made []plan.Link
	// values are its Values under the wanted node, if it has been compared by them.
	values  value.Map
	repeats repeats
	// inside is nil unless its plugin has been asked.
	inside *inspected
}

func (s *survivor) replaced() bool { return s.remedy == plugins.Replace }

func (s *survivor) inPlace() bool { return s.remedy != plugins.Nothing && !s.replaced() }

// assessor finds what each instance that outlasts an update needs.
type assessor struct{ *updater }

func (u *updater) assessor() assessor { return assessor{u} }

// assess decides what each survivor needs. A replacement disturbs others, so it
// goes on until none is added.
func (u assessor) assess(after *topology.Topology) error {
	for _, s := range u.survivors {
		if err := u.assessOwn(s, after); err != nil {
			return err
		}
	}
	for again := true; again; {
		again = false
		for _, s := range u.survivors {
			if s.replaced() {
				continue
			}
			s.need = s.own
			if !s.record.State.Absent() {
				u.assessLinks(s)
				u.assessReadings(s)
			}
			if err := u.lookInside(s, after); err != nil {
				return err
			}
			if u.options.SkipReinstall && s.replaced() && !u.asked[s.record.ID] {
				s.remedy = plugins.Nothing
			}
			if s.replaced() || (s.record.State.Absent() && u.limits == nil && !u.disturbed.has(s.wanted)) {
				u.disturbed.note(s.wanted, s.replaced())
				again = true
			}
		}
	}
	var problems []error
	for _, s := range u.survivors {
		if s.change.was.Types.Type() == s.change.node.Types.Type() {
			problems = append(problems, s.refusal(s.record.ID, s.change.node, u.asked[s.record.ID]))
		}
		problems = append(problems, u.limits.check(s.record.ID, s.need))
	}
	return errors.Join(problems...)
}

func (all disturbances) has(instance *plan.Instance) bool {
	return all[instance.Node] != nil && all[instance.Node].ids[instance.ID]
}

func (u assessor) assessOwn(s *survivor, after *topology.Topology) error {
	if s.record.State.Absent() || !u.limits.admit(s.record) {
		return nil
	}
	s.own = s.change.need
	if !s.change.isLiteral() {
		if err := u.compareValues(s, after); err != nil {
			return err
		}
	}
	if s.change.reviser == nil {
		u.assessUses(s, after)
	}
	addStateNeeds(&s.own, s.record, s.change, u.whole, u.options, u.asked[s.record.ID])
	return nil
}

// compareValues takes what other instances have now. What will differ once they
// have been replaced or updated is for assessReadings and followers to find.
func (u assessor) compareValues(s *survivor, after *topology.Topology) error {
	c, id := s.change, s.record.ID
	old := applied(u.facts, u.before, s.record)
	wanted := substitute(c.node, func(at place, expression any) any {
		if u.limits != nil && len(dsl.Reads(expression)) == 0 {
			return at.in(old) // only what reads other instances follows them
		}
		return present(u.facts, Outlook{Topology: after}, id, expression)
	})
	found := slices.DeleteFunc(differencesOf(old, wanted), func(d difference) bool {
		// Of these, no earlier value is on record.
		unrecorded := c.reviser == nil || d.operation != "" || hasCall(d.wanted)
		return unrecorded && !slices.ContainsFunc(c.rewritten, func(r difference) bool { return r.overlaps(d.place) })
	})
	for _, r := range c.rewritten {
		// Two attributes that nothing has set yet need not stay alike.
		if hasCall(r.old) && hasCall(r.wanted) && r.in(old) == nil && r.in(wanted) == nil {
			found = append(found, r)
		}
	}
	for _, d := range found {
		if err := c.weigh(u.facts, s.record, d, d.cause(c.was, c.node), &s.own); err != nil {
			return err
		}
	}
	if c.reviser != nil {
		s.values = valuesOf(u.facts, c.node, func(r reading) any { return r.in(wanted) })
	}
	return nil
}

// addStateNeeds adds what follows from what has happened to an instance, and from the options.
func addStateNeeds(
	n *need, record *model.Instance, c *nodeChange, t *topology.Topology, options UpdateOptions, asked bool,
) {
	state := func(note string) graph.Cause { return graph.Cause{Path: "state", Note: note} }
	if asked {
		n.add(plugins.Replace, state("a reinstall was asked for"))
	}
	if slices.Contains([]lifecycle.State{lifecycle.Stopping, lifecycle.Stopped, lifecycle.Deleting}, record.State) {
		n.add(plugins.Replace, state("its uninstall has begun"))
	}
	if record.Owed.Update {
		n.add(c.ownRemedy(), state("its last update did not finish"))
	}
	if record.Owed.Destroys {
		n.add(plugins.InPlaceLosingData, state("it may be half rebuilt"))
	}
	if !options.SkipDrift {
		addDrift(n, record, c, t)
	}
	switch {
	case n.remedy == plugins.Nothing || n.remedy == plugins.Replace || c.node.IsParent():
	case options.ForceReinstall:
		n.add(plugins.Replace, state("a reinstall was asked for"))
	case record.State != lifecycle.Started:
		n.add(plugins.Replace, state("it is only half installed"))
	}
}

func addDrift(n *need, record *model.Instance, c *nodeChange, t *topology.Topology) {
	for _, drift := range record.Drift {
		cause := graph.Cause{Path: "drift." + drift.Field, Old: drift.Actual, New: drift.Wanted}
		if drift.Field == "" {
			cause = graph.Cause{Path: "drift", Note: drift.Actual}
		}
		if drift.Remedy == plugins.Nothing {
			drift.Remedy = c.ownRemedy()
		}
		n.add(drift.Remedy, cause)
	}
	for _, child := range t.Descendants(record.ID) {
		if len(child.Drift) > 0 {
			n.add(plugins.InPlace, graph.Cause{Path: "drift", Note: fmt.Sprintf("%s has drifted", child.ID)})
		}
	}
}

// goes tells that what an instance now is will not be there after the update.
func (u assessor) goes(id plan.InstanceID) bool {
	s := u.byID[id]
	return s == nil || s.replaced() || s.record.State.Absent() && u.limits == nil
}

func (u assessor) assessLinks(s *survivor) {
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

func (u assessor) addLinkNeed(s *survivor, relationship *plan.Relationship, link plan.Link, target *plan.Node) {
	s.add(s.linkNeed(relationship, link, target, u.goes(link.Target)))
}

func (s *survivor) linkNeed(
	relationship *plan.Relationship, link plan.Link, target *plan.Node, goes bool,
) (plugins.Remedy, graph.Cause) {
	note, remedy := "it changes", s.change.remedyFor(plugins.Change{Relationship: relationship, Target: target})
	if goes {
		note = "its target comes, goes or is replaced"
		if relationship.Types.Is(plan.ContainedIn) {
			note, remedy = "its container is replaced", plugins.Replace
		}
	}
	// Nothing tells how far a half-installed instance has got with its links.
	if s.record.State != lifecycle.Started && len(relationship.SourceOperations)+len(relationship.TargetOperations) > 0 {
		note, remedy = note+", and the instance is only half installed", plugins.Replace
	}
	return remedy, graph.Cause{Path: "relationships." + string(link.Target), Note: note}
}

func (u assessor) assessReadings(s *survivor) {
	u.eachReached(s, u.disturbed, func(r reading, node plan.NodeID) {
		s.add(u.readingRemedy(s, r, node, u.disturbed[node].replaced), r.cause(node))
	})
}

// readingRemedy is what a reading takes if it comes to another value, where
// deleted tells that the node which it reads is deleted first.
func (u assessor) readingRemedy(s *survivor, r reading, node plan.NodeID, deleted bool) plugins.Remedy {
	if deleted && r.operation == "" {
		return s.change.remedyFor(plugins.Change{Path: r.path, Old: r.expression, New: r.expression, Target: u.nodes[node]})
	}
	return s.change.remedyAt(r.place, r.expression, r.expression)
}

// eachReached visits the readings of s that see any of among.
func (u assessor) eachReached(s *survivor, among disturbances, visit func(reading, plan.NodeID)) {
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

func (u assessor) nodeOf(id plan.InstanceID) plan.NodeID {
	if instance := u.before.Instance(id); instance != nil {
		return instance.Node
	}
	return "" // a new instance is a disturbed one, and is found by its id
}
