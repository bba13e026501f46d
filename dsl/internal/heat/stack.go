package heat

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// stack is one use of a template, or the members of one group.
type stack struct {
	*compilation
	template *template
	registry *registry
	// parent is the resource that the stack stands for, and outer the stack that has it. Both are nil at the top.
	outer      *stack
	parent     *resource
	parameters map[string]any

	// resources has a nil for one that its condition removes.
	resources  map[string]*resource
	conditions map[string]any
	outputs    map[string]output
	// building and deciding are the resources and conditions that are being
	// worked out, to name a loop.
	building, deciding []string
}

type output struct {
	value any
	// failure is a mistake that counts only if the output is read.
	failure *diag.Diagnostic
}

func (s *stack) id() plan.NodeID {
	if s.parent == nil {
		return ""
	}
	return s.parent.node.ID
}

func (s *stack) build() {
	s.resources, s.conditions, s.outputs = map[string]*resource{}, map[string]any{}, map[string]output{}
	for _, name := range slices.Sorted(maps.Keys(s.template.conditions)) {
		if !s.template.version.hasConditions() {
			break
		}
		(&evaluator{stack: s, speculative: true}).conditionReader().namedCondition(name, s.template.conditions[name].Pos)
	}
	for _, entry := range s.template.declared {
		s.resource(entry.Key, entry.Pos)
	}
	s.addImplicitDependencies()
	for _, entry := range s.template.outputs {
		e := &evaluator{stack: s, owner: "the output " + strconv.Quote(entry.Key), inOutput: true, tolerant: true}
		var v any
		switch enabled := e.conditionReader().enabled(entry); enabled {
		case true:
			v = e.value(s.template.field(entry.Value, "value").Value)
		case unknown:
			v = unknown
		}
		s.outputs[entry.Key] = output{v, e.failure}
	}
	s.describe()
}

// resource builds one of the template's resources when it is first needed.
func (s *stack) resource(name string, neededAt diag.Pos) *resource {
	r, known := s.resources[name]
	switch {
	case r == inProgress:
		s.Errorf(neededAt, "resources depend on each other in a loop: %s", shape.Loop(s.building, name))
		return unresolved
	case known:
		return r
	}
	s.resources[name], s.building = inProgress, append(s.building, name)
	entry := s.template.resources[name]
	switch e := (&evaluator{stack: s, owner: strconv.Quote(name)}); e.conditionReader().enabled(entry) {
	case true:
		r = s.define(e, entry)
	case unknown:
		r = unresolved
	}
	s.resources[name], s.building = r, s.building[:len(s.building)-1]
	return r
}

var (
	// unresolved stands for a resource that is broken, or that may not exist.
	unresolved = &resource{}
	inProgress = &resource{}
)

func (s *stack) define(e *evaluator, entry yaml.Entry) *resource {
	t := s.template
	typeField := t.field(entry.Value, "type")
	typeName, isText := typeField.Value.AsString()
	if !isText {
		return unresolved
	}
	d := definition{
		name:     entry.Key,
		pos:      entry.Pos,
		typeName: typeName,
		typePos:  shape.At(typeField),
		written:  t.field(entry.Value, "properties"),
	}
	resolved, found := s.resolveType(d)
	d.deletionPolicy = s.deletionPolicy(e, t.field(entry.Value, "deletion_policy"))
	d.externalID = e.value(entry.Value.Get("external_id"))
	if s.static(d.externalID, entry.Pos) == unknown {
		d.externalID = unknown
	}
	// Heat looks at the properties of these only for what they refer to.
	e.tolerant = d.externalID != nil || (resolved.kind != nil && resolved.kind.name == noneType)
	e.properties = d.written
	d.properties, e.properties = open(e.section(d.written)), yaml.Entry{}
	if expr.IsCall(d.properties) {
		d.properties = s.static(d.properties, d.written.Pos)
	}
	// Heat evaluates metadata when it is read, which may be never.
	e.tolerant, e.failure = true, nil
	d.metadata, d.updatePolicy = e.section(t.field(entry.Value, "metadata")), e.section(
		t.field(entry.Value, "update_policy"),
	)
	if e.failure != nil {
		s.Warnf(e.failure.Pos, "the metadata is left out: %s", e.failure.Message)
		d.metadata = map[string]any{}
	}
	dependencies := t.field(entry.Value, "depends_on")
	for _, item := range s.oneOrMany(dependencies) {
		if name := s.Text(item); s.template.resources[name].Value != nil {
			e.require(s.resource(name, item.Pos))
		} else if name != "" && !s.Full() {
			s.Errorf(item.Pos, "there is no resource %q", name).Hint = diag.Suggest(name, maps.Keys(s.template.resources))
		}
	}
	if d.externalID != nil && len(s.oneOrMany(dependencies)) > 0 {
		s.Errorf(dependencies.Pos, "%q has an external_id, so it cannot have depends_on", entry.Key)
	}
	if d.externalID == nil {
		d.requires = e.required
	}
	if !found {
		return unresolved
	}
	return s.instantiate(d, resolved)
}

func (s *stack) oneOrMany(field yaml.Entry) []yaml.Entry {
	if _, isText := field.Value.AsString(); isText {
		field.Pos = field.Value.Pos
		return []yaml.Entry{field}
	}
	return s.Items(field)
}

func (s *stack) deletionPolicy(e *evaluator, field yaml.Entry) string {
	stated := s.static(e.value(field.Value), field.Pos)
	if stated == nil || stated == unknown {
		return "Delete"
	}
	for _, policy := range []string{"Delete", "Retain", "Snapshot"} {
		if stated == policy || (stated == strings.ToLower(policy) && s.template.version >= newton) {
			return policy
		}
	}
	s.Errorf(shape.At(field), "%s must be Delete, Retain or Snapshot, not %s", field.Key, value.Legible(stated))
	return "Delete"
}

// static returns the value of something that shapes the stack, which shows it
// even if it is a secret. If only run time can tell, the stack's parent becomes dynamic.
func (s *stack) static(v any, pos diag.Pos) any {
	switch {
	case !hasCall(v):
		return value.Reveal(v)
	case hasUnknown(v):
	case s.parent == nil || s.expansion.is(s.parent):
		s.Errorf(pos, "this must be known before anything is created, so it can depend only on parameters")
	default:
		s.parent.dynamic = true
	}
	return unknown
}
