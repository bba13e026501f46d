package plan

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// The limits on one deployment. Copies of scaling groups have a limit of their
// own, equal to that on instances.
const (
	MaxInstances = 1_000_000
	MaxLinks     = 10_000_000
)

// entity is a node or a scaling group. Entities form a forest: a member's
// parent is its group, and a group or another node has its container as parent.
type entity struct {
	name string
	// node is nil for a group.
	node     *Node
	pos      diag.Pos
	count    int
	parent   *entity
	children []*entity
	wires    []wire
	// total is the number of copies, as a float so that it cannot overflow.
	total float64
}

// wire is a relationship that instances get.
type wire struct {
	relationship int
	target       *entity
	// within is the entity in each copy of which the two ends meet, or nil.
	within   *entity
	allToOne bool
}

type topology struct {
	// all has each parent before its children.
	all    []*entity
	byName map[string]*entity
}

// Validate reports what would make Expand fail, without expanding.
func Validate(p *Plan, report *diag.Report) { newTopology(p, nil, report) }

// newTopology's result is usable only if it reported no error.
func newTopology(p *Plan, counts map[string]int, report *diag.Report) *topology {
	t := &topology{byName: make(map[string]*entity, len(p.Nodes))}
	var declared []*entity
	declare := func(e *entity) {
		if count, given := counts[e.name]; given {
			e.count = count
		}
		if e.count < 0 {
			report.Errorf(e.pos, "%q cannot have %d instances", e.name, e.count)
		}
		t.byName[e.name], declared = e, append(declared, e)
	}
	for _, n := range p.Nodes {
		declare(&entity{name: string(n.ID), node: n, pos: n.Pos, count: n.Counts.Default})
	}
	for _, name := range slices.Sorted(maps.Keys(p.ScalingGroups)) {
		declare(&entity{name: name, pos: p.ScalingGroups[name].Pos, count: p.ScalingGroups[name].Counts.Default})
	}
	before := report.Failures()
	t.nest(p, declared, report)
	if report.Failures() > before {
		return t
	}
	for _, e := range t.all {
		if e.node != nil {
			t.wire(e, report)
		}
	}
	t.checkSize(report)
	return t
}

func (t *topology) nest(p *Plan, declared []*entity, report *diag.Report) {
	groupOf := map[*entity]*entity{}
	for _, group := range declared[len(p.Nodes):] {
		for _, name := range p.ScalingGroups[group.name].Members {
			if member := t.byName[name]; member == nil {
				report.Errorf(group.pos, "the member %q of %q is neither a node nor a scaling group", name, group.name)
			} else {
				member.parent, groupOf[member] = group, group
			}
		}
	}
	for _, e := range declared[:len(p.Nodes)] {
		id, contained := e.node.Container()
		if !contained {
			continue
		}
		outermost := e
		for steps := 0; groupOf[outermost] != nil && steps < len(declared); steps++ {
			outermost = groupOf[outermost]
		}
		container := t.byName[string(id)]
		if outermost.parent != nil && outermost.parent != container {
			report.Errorf(e.pos, "%q is contained in %q, but other members of the scaling group %q are contained in %q",
				e.name, id, outermost.name, outermost.parent.name)
			continue
		}
		outermost.parent = container
	}
	for _, e := range declared {
		if e.parent == nil {
			t.all = append(t.all, e)
		} else {
			e.parent.children = append(e.parent.children, e)
		}
	}
	for i := 0; i < len(t.all); i++ {
		t.all = append(t.all, t.all[i].children...)
	}
	if len(t.all) < len(declared) {
		report.Errorf(declared[len(declared)-1].pos, "scaling groups and nodes contain each other in a loop")
	}
}

func (t *topology) wire(e *entity, report *diag.Report) {
	superseded := e.node.superseded(e.parent != nil && e.parent.node == nil)
	for i, r := range e.node.Relationships {
		w := wire{relationship: i, target: t.byName[string(r.Target)]}
		switch {
		case w.target == nil:
			report.Errorf(r.Pos, "the target %q of a relationship of %q is not a node", r.Target, e.name)
			continue
		case superseded[i]:
			continue
		case r.Types.Is(ContainedIn):
			w.within = w.target
		default:
			w.within, w.allToOne = sharedGroup(e, w.target), r.Properties["connection_type"] == "all_to_one"
		}
		if w.allToOne && w.within != nil {
			report.Errorf(r.Pos, "all_to_one cannot connect %q to %q, as both are in the scaling group %q",
				e.name, r.Target, w.within.name)
		}
		e.wires = append(e.wires, w)
	}
}

// superseded tells, for each of n's relationships, whether a later one to the
// same target takes its place between instances, as it does in Cloudify.
// Containment is never superseded, and does not supersede if n is a member of
// a scaling group.
func (n *Node) superseded(member bool) []bool {
	superseded, later := make([]bool, len(n.Relationships)), map[NodeID]bool{}
	for i, r := range slices.Backward(n.Relationships) {
		contained := r.Types.Is(ContainedIn)
		superseded[i] = later[r.Target] && !contained
		later[r.Target] = later[r.Target] || !contained || !member
	}
	return superseded
}

// sharedGroup returns the smallest scaling group that holds both a and b.
func sharedGroup(a, b *entity) *entity {
	for group := a.parent; group != nil; group = group.parent {
		for other := b.parent; other != nil && group.node == nil; other = other.parent {
			if other == group {
				return group
			}
		}
	}
	return nil
}

func (t *topology) checkSize(report *diag.Report) {
	var instances, copies, links float64
	for _, e := range t.all {
		e.total = float64(e.count)
		if e.parent != nil {
			e.total *= e.parent.total
		}
		if e.node != nil {
			instances += e.total
		} else {
			copies += e.total
		}
		if max(instances, copies) > MaxInstances {
			report.Errorf(e.pos, "%.0f copies of %q take the deployment past the limit of %d instances",
				e.total, e.name, MaxInstances)
			return
		}
	}
	for _, e := range t.all {
		for _, w := range e.wires {
			targets := w.target.total
			if w.allToOne {
				targets = 1
			} else if w.within != nil {
				targets /= max(1, w.within.total)
			}
			links += e.total * targets
			if links > MaxLinks {
				report.Errorf(e.node.Relationships[w.relationship].Pos,
					"connecting %q to %q takes the deployment past the limit of %d relationships between instances",
					e.name, w.target.name, MaxLinks).
					Hint = "use connection_type: all_to_one, or put both nodes in one scaling group"
				return
			}
		}
	}
}
