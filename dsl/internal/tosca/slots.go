package tosca

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// slots are the properties, the attributes or the inputs of one entity. Each is evaluated when it is first asked
// for, since they may refer to each other in any order.
type slots struct {
	*evaluation
	declared *fields
	// noun and owner word them, as in: the property "port" of "web".
	noun, owner string
	assigned    map[string]term
	values      map[string]any
}

// pending marks a value that is being evaluated.
type pending struct{}

func (e *evaluation) slots(declared *fields, noun, owner string) *slots {
	return &slots{evaluation: e, declared: declared, noun: noun, owner: owner}
}

func (s *slots) what(name string) string {
	return "the " + s.noun + " " + quoted(name) + " of " + s.owner
}

// assign takes the values in a section of a template.
func (s *slots) assign(r reader, section yaml.Entry) *slots {
	for _, e := range r.named(section) {
		f := s.declared.get(e.Key)
		if f != nil {
			f.withhold(r.term(e.Value), r.Report)
		}
		switch {
		case f == nil:
			withholdMisspelt(e, s.declared, r.Report)
			r.Errorf(e.Pos, "%s has no %s %q", s.owner, s.noun, e.Key).Hint = hint(r.Report, e.Key, s.declared.names)
		case f.fixed.stated() && !value.Equal(f.fixed.Value(), e.Value.Value()):
			r.Errorf(e.Pos, "%s has a fixed value, given at %s, which cannot be changed", s.what(e.Key), f.fixed.Pos)
		case s.noun == "attribute" && hasOnly(e.Value, "description", "value") && !f.schema.takesMapping():
			s.set(e.Key, r.term(e.Value.Get("value")))
		default:
			s.set(e.Key, r.term(e.Value))
		}
	}
	return s
}

func (s *slots) set(name string, t term) {
	if s.assigned == nil {
		s.assigned = map[string]term{}
	}
	s.assigned[name] = t
}

// source returns the term that gives a slot its value. A null is as good as none, but for the type nil.
func (s *slots) source(f *field) (t term, found bool) {
	for _, t := range []term{s.assigned[f.name], f.given()} {
		if !t.IsNull() || f.takesNull(t) {
			return t, true
		}
	}
	return term{}, false
}

// get returns the value of a slot that is declared, or nil if it has none.
func (s *slots) get(name string) any {
	f := s.declared.get(name)
	t, found := s.source(f)
	switch v, known := s.values[name]; {
	case v == (pending{}):
		s.report.Errorf(t.Pos, "%s depends on itself", s.what(name))
		return unknown
	case known || !found:
		return v
	case s.values == nil:
		s.values = map[string]any{}
	}
	s.values[name] = pending{}
	// A clause may read the very property that it is about, so the clauses of this one wait until it is there.
	what := s.what(name)
	ofOperation := s.noun == "input" && s.declared != &s.scope.declared
	if t != s.assigned[name] && !ofOperation && s.noun != "output" {
		what = "the default of " + quoted(name) // so that a mistake in it is told once
	}
	v := s.fill(f, t, func(t term) any {
		return s.fit(t, &schema{of: f.schema.of, keys: f.schema.keys, entries: f.schema.entries}, what)
	})
	if v == nil && f.required && !f.takesNull(t) && s.noun == "property" {
		s.lacks(t, what)
	}
	s.values[name] = f.conceal(v)
	if v != nil && !isUnknown(v) {
		s.validate(v, f.schema.clauses, what, t.Pos)
	}
	return s.values[name]
}

// fill gives a field the value of t. If that is a call that gives nothing, as for an optional input, the default holds.
func (e *evaluation) fill(f *field, t term, fit func(term) any) any {
	e.hideInput(f, t)
	v := fit(t)
	if fallback := f.given(); v == nil && t != fallback && !fallback.IsNull() {
		return e.fill(f, fallback, fit)
	}
	return v
}

// lacks is no error, as other inputs may give the call a value.
func (e *evaluation) lacks(call term, what string) {
	service.Obstacle(e.report, call.Pos, "%s is required, and this gives it no value", what)
}

// require reports the required slots that have no value.
func (s *slots) require(pos diag.Pos) {
	for name, f := range s.declared.all() {
		if _, found := s.source(f); found || !f.required {
			continue
		} else if null := s.assigned[name]; null.stated() {
			s.report.Errorf(null.Pos, "%s is required, so it cannot be null", s.what(name))
		} else if !f.fallback.stated() {
			s.report.Errorf(pos, "%s needs a value for the %s %q", s.owner, s.noun, name)
		}
	}
}

// all returns those that have values, as a plan has them.
func (s *slots) all() value.Map {
	values := value.Map{}
	for name := range s.declared.all() {
		if v := s.get(name); v != nil {
			values[name] = plain(v)
		}
	}
	return values
}
