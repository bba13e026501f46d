package tosca

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// propertyFilter is one item of a node filter of 1.x.
type propertyFilter struct {
	// capability is a name or a type, or "" for the node's own property.
	capability, property string
	clauses              []clause
}

func (r reader) readNodeFilter(filter *yaml.Node) (all []propertyFilter) {
	n := r.Fields(yaml.Entry{Key: "node_filter", Pos: filter.Pos, Value: filter}, "properties", "capabilities")
	all = r.readPropertyFilters("", n.Find("properties"))
	for _, capability := range r.namedOrSequence(n.Find("capabilities")) {
		all = append(all, r.readPropertyFilters(capability.Key, r.Fields(capability, "properties").Find("properties"))...)
	}
	return all
}

func (r reader) readPropertyFilters(capability string, e yaml.Entry) (all []propertyFilter) {
	for _, property := range r.namedOrSequence(e) {
		all = append(all, propertyFilter{capability, property.Key, r.readTests(property)})
	}
	return all
}

// readTests reads a list of constraints, one alone, or a value to be equal to.
func (r reader) readTests(e yaml.Entry) []clause {
	if _, _, isCall := callIn(r.term(e.Value)); isCall || e.Value.Kind == yaml.Scalar {
		return []clause{{"equal", r.term(e.Value)}}
	}
	return r.readConstraints(r.namedOrSequence(e))
}

// read returns nil if the node lacks the property.
func (f propertyFilter) read(n *node, in *file) any {
	holder := n.properties
	if f.capability != "" {
		holder = nil
		of := in.find(capabilityKind, f.capability)
		for name, c := range n.capabilities.all() {
			if name == f.capability || holder == nil && of != nil && c.of.is(of) {
				holder = c.properties
			}
		}
	}
	if holder == nil || holder.declared.get(f.property) == nil {
		return nil
	}
	return value.Reveal(holder.get(f.property))
}

// verdict is what a filter says of a node.
type verdict struct {
	// why is "" if it passes.
	why             string
	undecided, late bool
}

func (v *verdict) note(result any, why func() string) {
	switch {
	case result == false && v.why == "":
		v.why = why()
	case isUnknown(result):
		v.undecided = true
	case expr.HasCall(result):
		v.late = true
	}
}

// judge tries a node against a filter of any version. What goes wrong in that only fails the node.
func (e *evaluation) judge(filter term, n *node) (v verdict) {
	trial := *e
	trial.report, trial.trial = &diag.Report{}, true
	if filter.in.version != two {
		for _, f := range filter.in.reader(e.report).readNodeFilter(filter.Node) {
			name, found := strings.TrimPrefix(f.capability+"."+f.property, "."), f.read(n, filter.in)
			v.note(found != nil, func() string { return "has no value for " + name })
			for i := 0; i < len(f.clauses) && found != nil; i++ {
				result := trial.failedOr(trial.test(f.clauses[i], found))
				v.note(result, func() string { return "fails the filter: " + name + " must " + f.clauses[i].demand() })
			}
		}
		return v
	}
	for _, part := range conjuncts(filter) {
		if written := value.SpacedJSON(part.Value()); strings.Contains(written, "$get_attribute") {
			v.late = true
		} else {
			result := value.Reveal(trial.value(part))
			v.note(trial.failedOr(result), func() string { return "fails the filter: " + value.Legible(part.Value()) })
		}
	}
	return v
}

func (e *evaluation) failedOr(result any) any {
	if e.report.Failures() > 0 {
		return false
	}
	return result
}

// conjuncts returns the conditions that must all hold for one to hold.
func conjuncts(condition term) (parts []term) {
	name, args, isCall := callIn(condition)
	if !isCall && isList(condition.Node) {
		name, args = "and", condition.Node
	}
	if name != "and" {
		return []term{condition}
	}
	for _, arg := range args.Elements() {
		parts = append(parts, conjuncts(condition.part(arg))...)
	}
	return parts
}

func (s *search) allFilters() []term {
	if own := s.written.Get("node_filter"); !own.IsNull() {
		return append([]term{s.node.scope.term(own)}, s.filters...)
	}
	return s.filters
}

// trying is where a filter is evaluated: in 2.0, in the relationship that there would be.
func (s *search) trying(m match) *evaluation {
	if s.node.scope.version != two {
		return s.node.properties.evaluation
	}
	return s.node.scope.at(place{relationship: &relationship{
		source: s.node, target: m.node, capability: m.capability, index: len(s.fulfilment.relationships),
	}})
}

// filter says which of the assignment's filters a node fails, or is "".
func (s *search) filter(m match) string {
	for _, filter := range s.allFilters() {
		v := s.trying(m).judge(filter, m.node)
		if v.why != "" {
			return v.why
		}
		s.undecided, s.late = s.undecided || v.undecided, s.late || v.late
	}
	return ""
}

// equality is a filter's demand that a property have one value.
type equality struct {
	property string
	wanted   any
	read     func(match) any
}

func (s *search) equality() (equality, bool) {
	known := func(t term) any {
		e := *s.node.properties.evaluation
		e.report = &diag.Report{}
		if strings.Contains(value.SpacedJSON(t.Value()), "SELF") && t.in.version == two {
			return nil
		}
		key := tableKey(value.Reveal(e.value(t)))
		if t.Kind == yaml.Scalar && !isText(t.Node) && key != t.Text {
			return nil // as for yes, which is one thing to a string and another to a boolean
		}
		return key
	}
	for _, filter := range s.allFilters() {
		if filter.in.version != two {
			for _, f := range filter.in.reader(s.node.scope.Report).readNodeFilter(filter.Node) {
				if len(f.clauses) == 1 && f.clauses[0].operator == "equal" && known(f.clauses[0].term) != nil {
					read := func(m match) any { return f.read(m.node, filter.in) }
					return equality{f.capability + "." + f.property, known(f.clauses[0].term), read}, true
				}
			}
			continue
		}
		for _, part := range conjuncts(filter) {
			name, args, _ := callIn(part)
			if name != "equal" || len(args.Elements()) != 2 {
				continue
			}
			left, wanted := part.part(args.Items[0]), known(part.part(args.Items[1]))
			if path := value.SpacedJSON(left.Value()); wanted != nil && strings.HasPrefix(path, `{"$get_property"`) &&
				!strings.Contains(path, "SOURCE") && strings.Count(path, "$") == 1 {
				return equality{path, wanted, func(m match) any {
					e := s.trying(m)
					e.report, e.trial = &diag.Report{}, true
					return value.Reveal(e.value(left))
				}}, true
			}
		}
	}
	return equality{}, false
}
