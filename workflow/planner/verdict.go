package planner

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// fate is what an update does to a node, as its readers see it.
type fate int

const (
	steady fate = iota
	// updated keeps its id, and may have other attributes.
	updated
	// perhapsRenewed may have another id too.
	perhapsRenewed
	// renewed will have one.
	renewed
)

// judge decides what an instance needs in a plan that makes successors first.
type judge struct {
	facts   Facts
	options UpdateOptions
	// before has each instance under the node that it was last applied from,
	// unless it has a Basis. It has the retired generations too.
	before *topology.Topology
	after  Outlook
	// fates are those of the nodes whose turn comes earlier, and is nil once it has come.
	fates map[plan.NodeID]fate
	// instanceFates tells the instances of a node apart.
	instanceFates map[plan.InstanceID]fate
	// following compares only what is read from other instances.
	following bool
}

// verdict is what one generation needs.
type verdict struct {
	// record is the present generation, or else the one that is to be restored.
	record *model.Instance
	// The need is certain. The likely one will hold unless an instance that is yet
	// to change makes good a difference, and the possible one only if it brings one.
	need
	likely, possible need
	// old and wanted have values for their calls, as far as those are known.
	old, wanted *plan.Node
	open        []openReading
	// departing is the input plugins.Departing.
	departing map[string]any
}

func (v *verdict) restores() bool { return v.record.Retired != nil }

func (v *verdict) expected() need { return v.with(v.likely) }

func (v *verdict) most() plugins.Remedy { return max(v.expected().remedy, v.possible.remedy) }

// isOpen tells that only the run can tell what is to be done.
func (v *verdict) isOpen() bool {
	return v.remedy != plugins.Replace &&
		(v.likely.remedy+v.possible.remedy > plugins.Nothing || v.possible.refused != nil)
}

// openReading is a reading of a node that is yet to change.
type openReading struct {
	reading
	node plan.NodeID
}

// choose returns the verdict on the generation that is to stand for an instance.
func (j *judge) choose(record *model.Instance, was *plan.Node, asked bool) (*verdict, error) {
	node := j.after.Topology.NodeOf(record.ID)
	wanted, open := j.resolve(record, node)
	current := &verdict{record: record, wanted: wanted}
	if !record.State.Absent() {
		if err := j.compare(current, was, node, open, asked); err != nil {
			return nil, err
		}
	}
	serves := record.State == lifecycle.Started && current.expected().remedy != plugins.Replace && current.refused == nil
	// A parent is never replaced, so none is retired beside another: it returns, and renews its children.
	parent := node.IsParent()
	if asked && !parent || j.following || serves && !j.options.Rollback || parent && !record.State.Absent() {
		return current, nil
	}
	for _, retired := range j.before.Generations(node.ID) {
		whole := retired.State == lifecycle.Started || retired.State == lifecycle.Creating && parent
		if !whole || retired.Retired.Of != record.ID || !sameKind(retired.Basis.Node, node) ||
			j.options.Aside && retired.Basis.Kept {
			continue
		}
		// A generation recalls the attributes that it has read.
		j.after.Restored[record.ID] = retired
		wanted, _ := j.resolve(record, node)
		delete(j.after.Restored, record.ID)
		earlier := &verdict{record: retired, wanted: wanted}
		if err := j.compare(earlier, node, node, open, asked); err != nil {
			return nil, err
		}
		if parent || earlier.remedy != plugins.Replace && earlier.refused == nil {
			return earlier, nil
		}
	}
	return current, nil
}

// sameKind tells whether one node's resource can become another's. A type may go by several names.
func sameKind(a, b *plan.Node) bool {
	return a.Operations[lifecycle.Create].Function == b.Operations[lifecycle.Create].Function
}

// resolve returns a node with values for its calls, and the readings that may yet come out otherwise.
func (j *judge) resolve(record *model.Instance, node *plan.Node) (*plan.Node, []openReading) {
	var open []openReading
	wanted := substitute(node, func(at place, expression any) any {
		if j.following && len(dsl.Reads(expression)) == 0 {
			return appliedAt(j.facts, j.before, record, at, expression)
		}
		return value.Transform(expression, func(leaf any) any {
			if _, isCall := leaf.(*value.Call); !isCall {
				return leaf
			}
			ids, attributes := Reads(leaf)
			for _, read := range slices.Concat(ids, attributes, partsRead(record, attributes)) {
				if fate := j.fateFor(record, read); fate > updated || fate == updated && slices.Contains(attributes, read) {
					open = append(open, openReading{reading{place: at, expression: expression}, read})
				}
			}
			if slices.ContainsFunc(ids, func(read plan.NodeID) bool { return j.fateFor(record, read) == renewed }) {
				return leaf
			}
			return present(j.facts, j.after, record.ID, leaf)
		})
	})
	slices.SortStableFunc(open, func(a, b openReading) int { return strings.Compare(a.key(), b.key()) })
	return wanted, open
}

// fateFor is that of a node as one reader sees it: of the instances that it is linked to, or else what contains it is.
func (j *judge) fateFor(reader *model.Instance, node plan.NodeID) fate {
	t := j.after.Topology
	for reader != nil && j.fates[node] != steady && len(t.InstancesOf(node)) > 1 {
		var linked []fate
		for _, link := range reader.Links {
			if t.NodeOf(reader.ID).Relationships[link.Relationship].Target == node {
				linked = append(linked, j.instanceFates[link.Target])
			}
		}
		if linked != nil {
			return slices.Max(linked)
		}
		reader = containerOf(t, reader)
	}
	return j.fates[node]
}

func (j *judge) compare(v *verdict, was, node *plan.Node, open []openReading, asked bool) error {
	v.old, v.open, v.departing = applied(j.facts, j.before, v.record), open, map[string]any{}
	c := &nodeChange{was: v.old, node: v.wanted, reviser: j.facts.Reviser(node)}
	for _, d := range differencesOf(v.old, v.wanted) {
		n := &v.need
		if slices.ContainsFunc(open, func(r openReading) bool { return r.overlaps(d.place) }) {
			n = &v.likely
		}
		if err := c.weigh(j.facts, v.record, d, d.cause(was, node), n); err != nil {
			return err
		}
	}
	for _, r := range open {
		v.possible.add(c.remedyAt(r.place, r.in(v.old), r.expression), r.cause(r.node))
	}
	j.addDepartures(v, c)
	j.addNewTargets(v, node)
	if v.record.State != lifecycle.Started && v.record.Broken != "" && !node.IsParent() {
		v.add(plugins.Replace, graph.Cause{Path: "state", Note: "its creation has failed"})
	} else if v.restores() && node.IsParent() {
		v.add(plugins.InPlace, graph.Cause{Path: sourcesPath, Note: "they come back"})
	}
	j.addInnerNeeds(v)
	addStateNeeds(&v.need, v.record, c, j.before, j.options, asked)
	if (v.record.State != lifecycle.Started || j.options.ForceReinstall) && !node.IsParent() {
		v.likely, v.possible = v.likely.orReplace(), v.possible.orReplace()
	}
	if j.options.SkipReinstall && !asked {
		v.need, v.likely, v.possible = v.unlessReplace(), v.likely.unlessReplace(), v.possible.unlessReplace()
	}
	return nil
}

// addInnerNeeds gives a parent a turn for the sake of what is in it.
func (j *judge) addInnerNeeds(v *verdict) {
	if j.following || j.options.Aside {
		return
	}
	for _, child := range j.before.Descendants(v.record.ID) {
		switch {
		case slices.Contains(j.options.Reinstall, child.ID):
			v.add(plugins.InPlace, graph.Cause{Path: sourcesPath, Note: "a reinstall within it was asked for"})
		case child.State != lifecycle.Started && !j.options.SkipInstall:
			v.add(plugins.InPlace, graph.Cause{Path: sourcesPath, Note: "not all of it is installed"})
		case slices.Contains(j.before.NodeOf(child.ID).Hooks, plan.PreUpdate):
			v.add(plugins.InPlace, graph.Cause{Path: sourcesPath, Note: "a hook within it pauses each update"})
		}
	}
}

func (n need) orReplace() need {
	if n.remedy != plugins.Nothing {
		n.remedy = plugins.Replace
	}
	return n
}

func (n need) unlessReplace() need {
	if n.remedy == plugins.Replace {
		return need{refused: n.refused}
	}
	return n
}

// addDepartures has a resource leave the targets that go, where no property would move it.
func (j *judge) addDepartures(v *verdict, c *nodeChange) {
	handover, handsOver := c.reviser.(plugins.Handover)
	if !handsOver || j.following {
		return
	}
	id := v.record.ID
	if v.restores() {
		id = v.record.Retired.Of
	}
	for _, link := range j.after.Topology.Record(id).Links {
		target := j.after.Topology.NodeOf(link.Target)
		retired := j.before.Generations(target.ID)
		if len(retired) == 0 && j.fates[target.ID] < perhapsRenewed || !handover.Clings(j.after.Topology.NodeOf(id), target) {
			continue
		}
		cause := graph.Cause{Path: "relationships." + string(link.Target), Note: "it moves to what replaces this"}
		switch {
		case j.fates[target.ID] == perhapsRenewed:
			v.possible.add(plugins.InPlace, cause)
		case j.fates != nil:
			v.likely.add(plugins.InPlace, cause)
		default:
			successor, _ := handover.Resources(target, j.after.Topology.RuntimeProperties(link.Target))
			for _, generation := range retired {
				declared, _ := handover.Resources(generation.Basis.Node, generation.Runtime)
				v.departing[declared] = successor
			}
			v.add(plugins.InPlace, cause)
		}
	}
}

// Known returns the properties of a Basis with null for what could not be told,
// which must not keep a generation from being deleted.
func Known(properties value.Map) value.Map {
	return value.Transform(properties, func(leaf any) any {
		if hasCall(leaf) {
			return nil
		}
		return leaf
	}).(map[string]any)
}
