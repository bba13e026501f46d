package tosca

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// nodeIndex keeps the work of matching in proportion to a template's size, in three ways. Nodes are listed by their
// kinds. Assignments that ask for the same thing share an answer. A filter that asks for one value of a property
// is answered from a table of the nodes by that property.
type nodeIndex struct {
	all                  []*node
	byType, byCapability map[string][]*node
	answers              map[string]answer
	byValue              map[string]map[any][]*node
}

type answer struct {
	matches         []match
	undecided, late bool
}

func (s *scope) indexed() *nodeIndex {
	if s.index != nil {
		return s.index
	}
	index := &nodeIndex{
		all: s.nodes(), byType: map[string][]*node{}, byCapability: map[string][]*node{},
		answers: map[string]answer{}, byValue: map[string]map[any][]*node{},
	}
	add := func(lists map[string][]*node, of *entityType, n *node) {
		for _, name := range of.types() {
			if list := lists[name]; len(list) == 0 || list[len(list)-1] != n {
				lists[name] = append(list, n)
			}
		}
	}
	for _, n := range index.all {
		s.vague = s.vague || n.flawed
		add(index.byType, n.of, n)
		for _, c := range n.capabilities.all() {
			add(index.byCapability, c.of, n)
		}
	}
	s.index = index
	return index
}

// ofKind returns those of a type, or else those with a type of capability. Either may be nil.
func (i *nodeIndex) ofKind(of, capability *entityType) []*node {
	switch {
	case of != nil && (capability == nil || of.name != "tosca.nodes.Root"):
		return i.byType[of.name]
	case capability != nil:
		return i.byCapability[capability.name]
	}
	return i.all
}

// suitable returns the candidates that suit the assignment, whatever they are related to so far.
func (s *search) suitable(candidates []*node) (matches []match) {
	tryAll := func(candidates []*node) {
		for _, n := range candidates {
			if m, why := s.reason(n); s.try() && why == "" {
				matches = append(matches, m)
			}
		}
	}
	if len(candidates) <= 1 {
		tryAll(candidates)
		return matches
	}
	index, filters := s.node.scope.indexed(), ""
	for _, filter := range s.allFilters() {
		filters += value.SpacedJSON(filter.Value())
	}
	kind := fmt.Sprintf("%p %p %p %p %p %q", s.requirementDefinition, s.node.of, s.target, s.wanted, s.through,
		textOf(s.written.Get("capability")))
	readsSource := slices.ContainsFunc([]string{"SOURCE", "_index", "allocation"}, func(word string) bool {
		return strings.Contains(filters, word)
	}) || s.node.scope.version != two && (strings.Contains(filters, "SELF") || strings.Contains(filters, "HOST"))
	if known, found := index.answers[kind+filters]; found {
		s.undecided, s.late = known.undecided, known.late
		return known.matches
	}
	if asked, found := s.equality(); found {
		table := index.byValue[kind+asked.property]
		if table == nil {
			table = s.tabulate(candidates, asked)
			index.byValue[kind+asked.property] = table
		}
		candidates = slices.Concat(table[asked.wanted], table[nil])
	}
	if tryAll(candidates); !readsSource {
		index.answers[kind+filters] = answer{matches, s.undecided, s.late}
	}
	return matches
}

// tabulate lists nodes by a property. Those whose values are not compared as they are written come under nil.
func (s *search) tabulate(candidates []*node, asked equality) map[any][]*node {
	table := map[any][]*node{}
	for _, n := range candidates {
		if c, why := s.capabilityOf(n); s.try() && why == "" {
			if v := asked.read(match{n, c}); v != nil {
				table[tableKey(v)] = append(table[tableKey(v)], n)
			}
		}
	}
	return table
}

// tableKey is a value's text, since a filter of 1.x may have a number where the property has a string.
func tableKey(v any) any {
	switch v.(type) {
	case string, int64, bool:
		return fmt.Sprint(v)
	}
	return nil
}
