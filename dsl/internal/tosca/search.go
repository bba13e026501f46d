package tosca

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// maxTrials bounds how often a node is tried for a requirement, in all.
const maxTrials = 5_000_000

// search is the looking for the targets of one assignment.
type search struct {
	node *node
	*assignment
	fulfilment *fulfilment
	// undecided tells that a node has passed only because a value is not known.
	undecided, late bool
}

// match is a node that suits an assignment, with the capability that does, if the assignment asks for one.
type match struct {
	node       *node
	capability *capability
}

func (s *search) run(count int64) {
	scope := s.node.scope
	candidates, sound := s.candidates()
	if !sound || s.target != nil && s.target.flawed {
		s.fulfilment.open = true
		return
	}
	suitable, allocates := s.suitable(candidates), s.written.Get("allocation") != nil
	// A requirement that is stated again leads to another node, unless only one suits it.
	related := func(n *node) bool {
		return n == s.node && s.target == nil || s.fulfilment.targets[n] && (len(suitable) > 1 || s.optional)
	}
	// The nodes of one template are alike, so any of them will do, and each source begins with another.
	alike := len(suitable) > 0 && suitable[0].node.nodeTemplate == suitable[len(suitable)-1].node.nodeTemplate
	enough, start := count+1, 0
	if alike || allocates || s.optional {
		enough = count
	}
	if alike {
		start = s.node.index * int(count)
	}
	var found []match
	for i := 0; i < len(suitable) && int64(len(found)) < enough && s.try(); i++ {
		if m := suitable[(start+i)%len(suitable)]; !related(m.node) && s.hasRoom(m) == "" {
			found = append(found, m)
		}
	}
	if s.late {
		scope.obstacle(s.at, "the node_filter of the requirement %q reads what is known only at run time", s.name)
	}
	switch lacking := int64(len(found)) < count; {
	case int64(len(found)) > count:
		s.reportAmbiguous(suitable, count)
		return
	case lacking && !s.optional:
		s.reportUnfulfilled(candidates, related, count, len(found))
	}
	for _, m := range found {
		s.allocate(m)
		target := m.node.standIn()
		if target != m.node {
			m.capability, _ = s.capabilityOf(target)
		}
		s.node.relate(s.assignment, target, m.capability, s.fulfilment)
	}
}

func (s *search) try() bool {
	scope := s.node.scope
	scope.trials++
	return !scope.overLimit(scope.trials, maxTrials, "trials of a node for a requirement", s.at)
}

// candidates returns the nodes that the assignment names, or else all of the kind that it asks for.
func (s *search) candidates() (nodes []*node, sound bool) {
	scope := s.node.scope
	if s.target == nil {
		return scope.indexed().ofKind(first(s.wanted, s.requirementDefinition.node), s.capabilityType()), true
	} else if nodes = s.target.copies(); !s.index.stated() {
		return nodes, true
	}
	e := *s.node.properties.evaluation
	e.self = place{relationship: &relationship{source: s.node, index: len(s.fulfilment.relationships)}}
	index, known := e.count(s.index, "the index of "+quoted(s.target.entry.Key))
	if known && index < int64(len(nodes)) {
		return nodes[index : index+1], true
	} else if known && !scope.vague {
		scope.Errorf(s.index.Pos, "%q has %d nodes, so none has the index %d", s.target.entry.Key, len(nodes), index)
	}
	return nil, false
}

// capabilityType is that which the assignment or else its definition asks for.
func (s *search) capabilityType() *entityType {
	return first(s.node.scope.find(capabilityKind, textOf(s.written.Get("capability"))), s.capability)
}

// reason says why a node does not suit the assignment, or is "".
func (s *search) reason(n *node) (match, string) {
	for _, wanted := range []*entityType{s.wanted, s.requirementDefinition.node} {
		// In 1.x it is usual to name a target that has the capability, whatever its type.
		if !n.of.is(wanted) && (s.target == nil || s.node.scope.version == two || s.capability == nil) {
			return match{}, fmt.Sprintf("is of type %s, which does not derive from %s", n.of, wanted)
		}
	}
	if s.through != nil && (s.target == nil || s.node.scope.version == two) {
		if !n.of.among(s.through.targets) {
			return match{}, fmt.Sprintf("is of type %s, but a %s may lead only to %v", n.of, s.through, s.through.targets)
		} else if !s.node.of.among(s.through.sources) {
			return match{}, fmt.Sprintf("cannot be reached, as a %s may start only from %v", s.through, s.through.sources)
		}
	}
	c, why := s.capabilityOf(n)
	if why == "" {
		why = s.filter(match{n, c})
	}
	return match{n, c}, why
}

// capabilityOf returns the first of a node's capabilities that suits, or why none does.
func (s *search) capabilityOf(n *node) (found *capability, why string) {
	name, wanted := textOf(s.written.Get("capability")), s.capabilityType()
	if name == "" {
		name = s.capabilityName
	}
	names := n.capabilities.names
	switch {
	case n.capabilities.get(name) != nil:
		names, wanted = []string{name}, s.capability
	case name != "" && s.node.scope.find(capabilityKind, name) == nil:
		return nil, fmt.Sprintf("has no capability %q", name)
	case wanted == nil:
		return nil, ""
	case n.capabilities.get(s.name) != nil:
		names = append([]string{s.name}, names...)
	}
	why = fmt.Sprintf("has no capability of type %s", wanted)
	for _, name := range names {
		c := n.capabilities.get(name)
		switch strict := s.target == nil || s.node.scope.version == two; {
		case !c.of.is(wanted):
			if c.of.name == wanted.name {
				why += ", as its " + quoted(name) + " is of another type of that name, from " + c.of.in.at.String()
			}
		case !s.node.of.among(c.sources):
			why = fmt.Sprintf("lets only %v use its capability %q", c.sources, name)
		case s.through != nil && !s.through.among(c.validRelationships):
			why = fmt.Sprintf("lets only %v end at its capability %q", c.validRelationships, name)
		case s.through != nil && strict && !c.of.among(s.through.validCapabilities):
			why = fmt.Sprintf("has %q, but a %s may end only at %v", name, s.through, s.through.validCapabilities)
		default:
			return c, ""
		}
	}
	return nil, why
}

// allocations returns what the assignment takes of a capability, with what is taken already.
func (s *search) allocations(m match) map[string]any {
	sums := map[string]any{}
	for _, e := range s.node.scope.named(s.written.Find("allocation")) {
		sums[e.Key] = value.Reveal(s.node.properties.value(s.node.scope.term(e.Value)))
		if m.capability != nil && m.capability.allocations[e.Key] != nil {
			call := invocation{s.node.properties.evaluation, "allocation", e.Pos, nil}
			sums[e.Key] = call.apply(callPrefix+"sum", []any{m.capability.allocations[e.Key], sums[e.Key]})
		}
	}
	return sums
}

// hasRoom says why a capability cannot take one more relationship, or is "".
func (s *search) hasRoom(m match) string {
	if m.capability == nil {
		return ""
	} else if m.capability.ends >= m.capability.most && (s.target == nil || s.node.scope.version >= simple) {
		return fmt.Sprintf("has the %d relationships that its capability %q allows", m.capability.most, m.capability.name)
	}
	for name, sum := range s.allocations(m) {
		if m.capability.properties.declared.get(name) == nil {
			s.node.scope.obstacle(s.at, "%s has no property %q to allocate", m.capability.properties.owner, name)
			continue
		}
		capacity := value.Reveal(m.capability.properties.get(name))
		if difference, err := order(sum, capacity); !expr.HasCall([]any{sum, capacity}) && capacity != nil &&
			(err != nil || difference > 0) {
			return fmt.Sprintf("has too little %s left", name)
		}
	}
	return ""
}

func (s *search) allocate(m match) {
	for name, sum := range s.allocations(m) {
		if m.capability == nil {
			return
		} else if m.capability.allocations == nil {
			m.capability.allocations = map[string]any{}
		}
		if f := m.capability.properties.declared.get(name); f != nil && f.schema.of != nil && f.schema.of.scale != nil {
			if text, isText := sum.(string); isText {
				sum = typed{text, f.schema.of}
			}
		}
		m.capability.allocations[name] = sum
	}
}

// shownCandidates bounds those that a message names.
const shownCandidates = 8

func listed(lines []string, of int) string {
	if of > len(lines) {
		lines = append(lines, fmt.Sprintf("and %d more", of-len(lines)))
	}
	return strings.Join(lines, "\n  ")
}

// tell makes it a mistake only if the template states the requirement, and has nodes that it may mean.
// Any other is right as TOSCA, which leaves it to be fulfilled from outside the service.
func (s *search) tell(hasCandidates bool, hint, format string, args ...any) {
	scope := s.node.scope
	s.fulfilment.open = true
	message := fmt.Sprintf("the requirement %q of %q ", s.name, s.node.entry.Key) + fmt.Sprintf(format, args...)
	switch {
	case scope.vague || s.undecided:
	case hasCandidates && s.written != nil && !s.late && !scope.mappings.leavesOpen(s.node, s.name):
		scope.version.fault(scope.Report, s.at, "%s", message).Hint = hint
	default:
		scope.obstacle(s.at, "%s", message).Hint = hint
	}
}

func (s *search) reportAmbiguous(suitable []match, count int64) {
	var lines []string
	others := len(suitable)
	for _, m := range suitable[:min(len(suitable), shownCandidates)] {
		if m.node == s.node {
			others--
		} else {
			lines = append(lines, quoted(string(m.node.id))+" suits it")
		}
	}
	s.tell(true, listed(lines, others)+"\n  name the one that you mean, or narrow it with a node_filter",
		"is ambiguous: it needs %d, and more nodes suit it", count)
}

func (s *search) reportUnfulfilled(candidates []*node, related func(*node) bool, count int64, found int) {
	var lines []string
	others, crowded := len(candidates), false
	for _, n := range candidates {
		if n == s.node && s.target == nil {
			others--
			continue
		} else if len(lines) == shownCandidates {
			break
		}
		m, why := s.reason(n)
		if why == "" && related(n) {
			why = "is its target already"
		} else if why == "" {
			why = s.hasRoom(m)
			crowded = crowded || why != ""
		}
		lines = append(lines, quoted(string(n.id))+" "+cmp.Or(why, "suits it"))
	}
	switch {
	case crowded:
		s.tell(false, listed(lines, others), "is not fulfilled: it needs %d, and %d have room for it", count, found)
	case others == 0:
		s.tell(s.target != nil, "add such a node, and name it in the requirement", "is not fulfilled: the template has no %s",
			s.kindWanted())
	default:
		s.tell(true, listed(lines, others), "is not fulfilled: it needs %d, and %d suit it", count, found)
	}
}

func (s *search) kindWanted() string {
	wanted := "other node"
	if s.target != nil {
		return "node of " + quoted(s.target.entry.Key) + ", whose count is 0"
	} else if of := first(s.wanted, s.requirementDefinition.node); of != nil {
		wanted += " of type " + of.name
	}
	if of := s.capabilityType(); of != nil {
		wanted += " with a capability of type " + of.name
	}
	return wanted
}
