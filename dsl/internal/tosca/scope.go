package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// The limits on one service, with its counts and substitutions.
const (
	maxNodes         = 100_000
	maxRelationships = 500_000
)

// composition is the making of one service from a template and its inputs.
type composition struct {
	run
	definitions *definer
	layout      layout
	main        *file
	// substituting is nil until substitutes has been called.
	substituting []*file
	ids          map[plan.NodeID]*node
	used         usage
	// relationships and trials count those that were made, and the nodes that were tried for requirements.
	relationships, trials int
}

// scope is one service template in use: the main one, or one that stands for a node.
type scope struct {
	*composition
	definitionReader
	section yaml.Entry
	// outer is the node that it is substituted for, or nil.
	outer *node

	declared fields
	// input returns the value of one that is declared.
	input func(name string) any

	templates             table[nodeTemplate]
	relationshipTemplates table[yaml.Entry]
	groups                table[group]
	outputs               *slots
	mappings              mappings
	index                 *nodeIndex
	// related tells that relateAll has begun.
	related bool
	// vague tells that a count is unknown, so that a lack of nodes proves nothing.
	vague bool
}

func (c *composition) newScope(f *file, outer *node) *scope {
	s := &scope{composition: c, definitionReader: c.definitions.in(f), section: f.template(), outer: outer}
	n := s.keys(s.section, []string{
		"inputs", "outputs", "node_templates", "relationship_templates", "groups", "policies", "workflows",
		"substitution_mappings",
	})
	s.filled(n)
	if isMapping(n) && f.version == two && n.Get("node_templates") == nil {
		s.Errorf(s.section.Pos, "a service template needs node_templates")
	}
	s.declared = s.readFields(n.Find("inputs"), fields{}, asParameter)
	for _, e := range s.withCopies(s.named(n.Find("node_templates"))) {
		s.templates.set(e.Key, s.readNodeTemplate(e))
	}
	for _, e := range s.withCopies(s.named(n.Find("relationship_templates"))) {
		s.keys(e, []string{"type", "properties", "attributes", "interfaces", "copy"})
		s.Require(e, "type")
		s.relationshipTemplates.set(e.Key, &e)
	}
	declared := s.readOutputDefinitions(n.Find("outputs"))
	s.outputs = s.at(place{}).slots(&declared, "output", "the template")
	s.mappings = s.readMappings(n.Find("substitution_mappings"))
	return s
}

func (s *scope) at(self place) *evaluation {
	return &evaluation{report: s.Report, run: &s.run, scope: s, self: self}
}

// readOutputDefinitions takes a mapping for the value that it is.
func (s *scope) readOutputDefinitions(e yaml.Entry) fields {
	outputs := s.readFields(e, fields{}, asOperand)
	for name, output := range outputs.all() {
		if mapping := output.mapping; isList(mapping.Node) {
			function := "get_attribute"
			if s.version == two {
				function = "$" + function
			}
			output.fixed = mapping.part(longForm(mapping.entry(name), function).Value)
		} else if !output.given().stated() {
			s.Errorf(output.pos, "the output %q needs a value", name)
		}
	}
	return outputs
}

// copyDepth reaches the inputs of an operation.
const copyDepth = 6

// withCopies gives each template that copies another one all that it does not say itself.
func (r reader) withCopies(templates []yaml.Entry) []yaml.Entry {
	var byName table[yaml.Node]
	for _, e := range templates {
		byName.set(e.Key, first(e.Value, &yaml.Node{}))
	}
	for i, e := range templates {
		copied := e.Value.Find("copy")
		name := r.Text(copied)
		switch original := byName.get(name); {
		case name == "":
		case original == nil:
			r.Errorf(shape.At(copied), "there is no template %q to copy", name).Hint = hint(r.Report, name, byName.names)
		case original.Get("copy") != nil:
			r.Errorf(shape.At(copied), "%q is a copy itself, so it cannot be copied", name)
		default:
			templates[i].Value = laidOver(original, e.Value, copyDepth)
		}
	}
	return templates
}

// laidOver merges mappings down to some depth. Below that, and for anything else, above wins.
func laidOver(below, above *yaml.Node, depth int) *yaml.Node {
	if !isMapping(below) || !isMapping(above) || depth == 0 {
		return above
	}
	merged := &yaml.Node{Kind: yaml.Mapping, Pos: above.Pos}
	for _, e := range below.Entries {
		if above.Get(e.Key) == nil {
			merged.Entries = append(merged.Entries, e)
		}
	}
	for _, e := range above.Entries {
		// The value of a property is replaced whole.
		if slices.Contains([]string{"properties", "attributes", "inputs"}, e.Key) {
			e.Value = laidOver(below.Get(e.Key), e.Value, 1)
		} else {
			e.Value = laidOver(below.Get(e.Key), e.Value, depth-1)
		}
		merged.Entries = append(merged.Entries, e)
	}
	return merged
}

// nodes returns all that the scope's own templates make.
func (s *scope) nodes() (nodes []*node) {
	for _, t := range s.templates.all() {
		nodes = append(nodes, t.copies()...)
	}
	return nodes
}

// overLimit reports, once, that the service has too many of something.
func (c *composition) overLimit(count, limit int, what string, pos diag.Pos) bool {
	if count > limit && !c.exhausted {
		c.exhausted = true
		c.definitions.report.Errorf(pos, "the service passes the limit of %d %s", limit, what)
	}
	return c.exhausted
}
