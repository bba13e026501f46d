package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// mappings say how a template stands for a node.
type mappings struct {
	properties, attributes []valueMapping
	capabilities           map[string]end
	requirements           []requirementMapping
}

// valueMapping ties a path from the substituted node to the input or the output of some name.
type valueMapping struct {
	path []any
	name string
	pos  diag.Pos
}

// end is a capability or a requirement of a template, or with no name the template itself.
type end struct {
	template *nodeTemplate
	name     string
}

type requirementMapping struct {
	requirement string
	count       int64
	ends        []end
}

// leavesOpen tells whether a requirement is meant to be fulfilled from outside the template.
func (m mappings) leavesOpen(n *node, name string) bool {
	return slices.ContainsFunc(m.requirements, func(m requirementMapping) bool {
		return slices.Contains(m.ends, end{n.nodeTemplate, name})
	})
}

// passesOn tells whether a requirement of the substituted node is mapped.
func (m mappings) passesOn(name string) bool {
	return slices.ContainsFunc(m.requirements, func(m requirementMapping) bool { return m.requirement == name })
}

// mappingReader checks a template's substitution_mappings against the type that they are for.
type mappingReader struct {
	*scope
	of *entityType
}

func (s *scope) readMappings(e yaml.Entry) (m mappings) {
	if e.Value.IsNull() {
		return m
	}
	n := s.keys(e, []string{
		"node_type", "substitution_filter", "properties", "attributes", "capabilities", "requirements", "interfaces",
	})
	r := mappingReader{s, s.typeOf(nodeKind, s.Require(e, "node_type"))}
	if r.of == nil {
		return m
	}
	s.checkCalls(s.term(n.Get("substitution_filter")))
	m.properties = r.readValues(n.Find("properties"), "input", &s.declared)
	m.attributes = r.readValues(n.Find("attributes"), "output", s.outputs.declared)
	m.capabilities = map[string]end{}
	for _, entry := range s.namedOrSequence(n.Find("capabilities")) {
		if r.has(entry, entry.Key, "capability", r.of.capabilities.names) {
			for _, found := range r.readEnds(entry, "capability") {
				m.capabilities[entry.Key] = found
			}
		}
	}
	for _, entry := range s.namedOrSequence(n.Find("requirements")) {
		mapping := requirementMapping{requirement: entry.Key, count: 1}
		if pair := entry.Written.Elements(); len(pair) == 2 {
			_, mapping.count, _ = bounds([]any{int64(0), pair[1].Scalar})
			mapping.requirement = pair[0].Text
		}
		if r.has(entry, mapping.requirement, "requirement", r.of.requirements.names) {
			mapping.ends = r.readEnds(entry, "requirement")
			m.requirements = append(m.requirements, mapping)
		}
	}
	if interfaces := n.Find("interfaces"); s.outer != nil && len(interfaces.Value.Pairs()) > 0 {
		s.obstacle(interfaces.Pos, "the mapping of interfaces to workflows is not supported")
	}
	return m
}

func (r mappingReader) has(e yaml.Entry, name, noun string, known []string) bool {
	if !slices.Contains(known, name) {
		r.version.fault(r.Report, e.Pos, "the type %s has no %s %q", r.of, noun, name).Hint = hint(r.Report, name, known)
	}
	return slices.Contains(known, name)
}

// unwrapped returns the value of a mapping that is written at length.
func unwrapped(e yaml.Entry) yaml.Entry {
	if long := e.Value.Find("mapping"); long.Value != nil {
		e.Value = long.Value
	}
	return e
}

func (r mappingReader) readValues(section yaml.Entry, noun string, declared *fields) (all []valueMapping) {
	for _, e := range r.Entries(section) {
		path := []any{e.Key}
		if isList(e.Written) {
			path = expr.AsList(e.Written.Value())
		} else if !r.has(e, e.Key, "property or attribute", slices.Concat(r.of.properties.names, r.of.attributes.names)) {
			continue
		}
		name := unwrapped(e).Value
		if items := name.Elements(); len(items) == 1 {
			name = items[0]
		}
		switch {
		case declared.get(textOf(name)) != nil:
			all = append(all, valueMapping{path, textOf(name), e.Pos})
		case r.version == two:
			r.Errorf(shape.At(e), "the template has no %s %q", noun, name.Text).Hint = hint(r.Report, name.Text, declared.names)
		case r.outer != nil && declared.get(e.Key) == nil && name.Kind != yaml.Scalar:
			// Before 1.3 a constant stood for a filter, and a mapping could lead straight into a node.
			r.obstacle(e.Pos, "%q can be mapped only to an %s", e.Key, noun)
		}
	}
	return all
}

// readEnds reads [template, name], a list of those, or a selected template alone.
func (r mappingReader) readEnds(e yaml.Entry, noun string) (ends []end) {
	e = unwrapped(e)
	pairs := []*yaml.Node{e.Value}
	if items := e.Value.Elements(); len(items) > 0 && isList(items[0]) {
		pairs = items
	} else if r.version != two && (isMapping(e.Value) || isList(e.Value) && len(items) == 0) {
		return nil // it leads nowhere, or only gives values to the capability's properties
	}
	for _, pair := range pairs {
		name, part := textOf(pair), ""
		if len(pair.Elements()) == 2 {
			name, part = textOf(pair.Items[0]), textOf(pair.Items[1])
		} else if name == "" || noun == "capability" {
			r.Errorf(e.Pos, "%q must be mapped to a node template and its %s", e.Key, noun)
			continue
		}
		t := r.templates.get(name)
		if t == nil {
			r.Errorf(pair.Pos, "there is no node template %q", name).Hint = hint(r.Report, name, r.templates.names)
			continue
		}
		known := map[string][]string{"capability": t.of.capabilities.names, "requirement": t.of.requirements.names}[noun]
		if part == "" && !t.isSelected() {
			r.Errorf(pair.Pos, "a requirement can be mapped to %q itself only if that has the directive select", name)
		} else if t.flawed || part == "" || (mappingReader{r.scope, t.of}).has(yaml.Entry{Pos: pair.Pos}, part, noun, known) {
			ends = append(ends, end{t, part})
		}
	}
	return ends
}
