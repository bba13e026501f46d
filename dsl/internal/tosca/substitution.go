package tosca

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// maxSubstitutions bounds how deep templates are substituted in each other.
const maxSubstitutions = 20

// substitution is what stands for a node. Its inner scope is nil if nothing does.
type substitution struct {
	sought bool
	inner  *scope
}

// inner returns the service that is substituted for the node, or nil.
func (n *node) inner() *scope {
	if n.substitution.sought {
		return n.substitution.inner
	}
	n.substitution.sought = true
	if f := n.substitute(); f != nil {
		inner := n.scope.newScope(f, n)
		inner.input = inner.mappedInputs().get
		n.substitution.inner = inner
	}
	return n.substitution.inner
}

// substitute finds the one template that implements the node. In 1.x, importing one is enough to have it used.
func (n *node) substitute() *file {
	s, directed := n.scope, n.directed("substitute", "substitutable")
	if n.flawed || n.isSelected() || !directed && (s.version == two || n.directed("create")) {
		return nil
	}
	var found []*file
	var reasons []string
	for _, f := range s.substitutes() {
		mappings := f.template().Value.Get("substitution_mappings")
		of := f.find(nodeKind, textOf(mappings.Get("node_type")))
		if of == nil || !of.is(n.of) || !directed && of.name != n.of.name || s.isWithin(f) {
			continue
		}
		var v verdict
		if filter := mappings.Get("substitution_filter"); !filter.IsNull() {
			v = n.properties.judge(term{filter, f}, n)
		}
		if v.undecided {
			s.vague = true
			return nil
		} else if v.late {
			v.why = "has a filter that reads what is known only at run time"
		}
		if v.why == "" {
			found, v.why = append(found, f), "suits it"
		}
		reasons = append(reasons, fmt.Sprintf("%s: %s", f.at, v.why))
	}
	switch {
	case len(found) == 1 && s.nesting() >= maxSubstitutions:
		s.Errorf(n.entry.Pos, "templates are substituted in each other past the limit of %d levels", maxSubstitutions)
	case len(found) == 1:
		return found[0]
	case len(found) > 1:
		s.obstacle(n.entry.Pos, "several templates can be substituted for %q", n.entry.Key).Hint = listed(reasons, 0)
	case directed && !n.directed("create") || len(reasons) > 0:
		s.obstacle(n.entry.Pos, "%q is abstract, and no template can be substituted for it", n.entry.Key).Hint = listed(
			append(reasons, "import one whose substitution_mappings have the node_type "+n.of.name), 0)
	}
	return nil
}

// substitutes returns the files whose templates may stand for nodes.
func (c *composition) substitutes() []*file {
	if c.substituting == nil {
		c.substituting = slices.DeleteFunc(slices.Clone(c.main.loaded), func(f *file) bool {
			return f.template().Value.Get("substitution_mappings") == nil
		})
	}
	return c.substituting
}

func (s *scope) isWithin(f *file) bool {
	return s.file == f || s.outer != nil && s.outer.scope.isWithin(f)
}

// nesting counts the substitutions that have led to the scope.
func (s *scope) nesting() int {
	if s.outer == nil {
		return 0
	}
	return s.outer.scope.nesting() + 1
}

// mappedInputs are the inputs of a substituted template, which come from its node's properties.
func (s *scope) mappedInputs() *slots {
	inputs := s.at(place{}).slots(&s.declared, "input", s.file.at.String())
	give := func(input string, v any) {
		if v != nil {
			inputs.set(input, literal(v, s.outer.entry.Pos))
		}
	}
	if s.version != two {
		for name := range s.outer.properties.declared.all() {
			if s.declared.get(name) != nil {
				give(name, s.outer.properties.get(name))
			}
		}
	}
	for _, m := range s.mappings.properties {
		call := invocation{s.outer.properties.evaluation, "substitution_mappings", m.pos, s.file}
		give(m.name, graphReader{call}.property(append([]any{"SELF"}, m.path...)))
	}
	for name, f := range s.declared.all() {
		if _, found := inputs.source(f); !found && f.required {
			s.obstacle(s.outer.entry.Pos, "%q gives no value to the input %q of %s", s.outer.entry.Key, name, s.file.at)
			give(name, unknown)
		}
	}
	return inputs
}

// mappedAttribute returns an attribute of a substituted node, if that is an output of what stands for it.
func (n *node) mappedAttribute(at place, name string) (v any, isMapped bool) {
	inner, path := n.inner(), []any{name}
	if inner == nil {
		return nil, false
	} else if at.capability != nil {
		path = []any{capabilityWord, at.capability.name, name}
	}
	for _, m := range inner.mappings.attributes {
		if value.Equal(m.path, path) {
			return inner.outputs.get(m.name), true
		}
	}
	if inner.version != two && at.node != nil && declares(inner.outputs, name) {
		return inner.outputs.get(name), true
	} else if at.capability != nil {
		if _, c := n.endOf(at.capability); c != nil && c != at.capability {
			return graphReader{invocation{inner.at(place{}), "get_attribute", n.entry.Pos, inner.file}}.attributeAt(
				place{capability: c}, name)
		}
	}
	return nil, false
}

// endOf returns where a relationship to one of the node's capabilities really ends.
func (n *node) endOf(c *capability) (*node, *capability) {
	if inner := n.inner(); inner != nil && c != nil {
		if m, isMapped := inner.mappings.capabilities[c.name]; isMapped && len(m.template.copies()) > 0 {
			target := m.template.copies()[0].standIn()
			return target.endOf(target.capabilities.get(m.name))
		}
	}
	return n, c
}

// shareOf returns the relationships of the substituted node that one of its mappings passes on.
// The last mapping of a name takes all that are left.
func (s *scope) shareOf(mapping int) (share []*relationship, open bool) {
	all := s.mappings.requirements
	f := s.outer.fulfil(all[mapping].requirement)
	share = f.relationships
	for i, m := range all {
		switch count := int(min(m.count, int64(len(share)))); {
		case m.requirement != all[mapping].requirement:
		case i < mapping:
			share = share[count:]
		case i > mapping:
			return share[:min(all[mapping].count, int64(len(share)))], f.open
		}
	}
	return share, f.open
}

// inherit fulfils an inner node's requirement with the targets of the substituted node, if it is mapped to those.
func (s *scope) inherit(n *node, name string, assignments []*assignment, f *fulfilment) (inherited bool) {
	if s.outer == nil {
		return false
	}
	a := n.of.requirements.get(name).assignment(name, n.entry.Pos)
	if len(assignments) > 0 && s.bind(assignments[0]) {
		a = assignments[0]
	}
	for i, m := range s.mappings.requirements {
		if !slices.Contains(m.ends, end{n.nodeTemplate, name}) {
			continue
		}
		share, open := s.shareOf(i)
		for _, r := range share {
			n.relate(a, r.target, r.capability, f)
		}
		f.open, inherited = f.open || open, inherited || open || len(share) > 0
	}
	return inherited
}

// standIn returns the node itself, or for a selected one the target that the substituted node has for it.
func (n *node) standIn() *node {
	if s := n.scope; s.outer != nil && n.isSelected() {
		for i, m := range s.mappings.requirements {
			if !slices.Contains(m.ends, end{template: n.nodeTemplate}) {
				continue
			} else if share, _ := s.shareOf(i); n.index < len(share) {
				return share[n.index].target
			}
		}
	}
	return n
}
