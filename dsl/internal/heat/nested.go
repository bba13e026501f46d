package heat

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// nest builds the template that r stands for.
func (s *stack) nest(r *resource, properties map[string]any) *resource {
	d, named := s.documents[r.file]
	if d == nil {
		// One that its own template names has been reported already.
		if !named || !slices.Contains(s.template.names, r.file) {
			s.Errorf(r.typePos, "the template %s is not among the stack's files", r.file)
		}
		return unresolved
	}
	if r.externalID != nil {
		s.Errorf(r.pos, "%q is a nested template, so it cannot have an external_id", r.name)
		return unresolved
	}
	t := s.compilation.template(d)
	if t == nil || !s.open(r, t) {
		return unresolved
	}
	f := fitter{pos: r.pos}
	for name := range properties {
		if t.parameters[name] == nil {
			f.reject([]string{name}, diag.Suggest(name, maps.Keys(t.parameters)), "is no parameter of %s", d.location)
		}
	}
	r.inner.parameters = make(map[string]any, len(t.parameters))
	for name, p := range t.parameters {
		v, given := properties[name]
		r.inner.parameters[name] = f.pass(p, v, given, r.member, s.checking)
		if v := r.inner.parameters[name]; p.immutable && !hasCall(v) && !hasUnknown(v) {
			s.immutable[string(r.node.ID)+"/"+name] = v
		}
		if p.Hidden {
			r.inner.parameters[name] = s.hidePassed(r.inner.parameters[name], given)
		}
	}
	s.reportProblems(r, f.problems)
	first := len(s.nodes)
	r.complete = true
	r.inner.build()
	inside := make([]*resource, len(t.declared))
	for i, entry := range t.declared {
		inside[i] = r.inner.resources[entry.Key]
	}
	return s.close(r, first, inside)
}

// pass returns the value of a nested template's parameter.
func (f *fitter) pass(p *parameter, v any, given, member, checking bool) any {
	var err error
	switch {
	case p.Type == "", hasUnknown(v):
		return unknown
	case !given && checking:
		return unknown // a later environment may give it another default
	case !given && !p.HasDefault:
		return f.reject([]string{p.name}, "", "needs a value")
	case !given && p.Default.V == unknown:
		return unknown
	case !given:
		v = p.Default.V
	case !hasCall(v):
		v, err = derive(v, func(plain any) (any, error) { return passDown(p.Type, plain) })
	case p.Type == "json" && !expr.IsCall(v) && len(p.Constraints) == 0:
		return v // so that its known parts stay known
	default:
		constraints := make([]any, len(p.Constraints))
		for i, constraint := range p.Constraints {
			constraints[i] = map[string]any(constraint)
		}
		args := []any{p.name, p.Type, constraints, v}
		if member && p.HasDefault {
			args = append(args, p.Default.V)
		}
		return &value.Call{Name: "as_parameter", Args: args, Pos: f.pos}
	}
	if err == nil {
		v, err = p.accept(v)
	}
	if err != nil {
		return f.reject([]string{p.name}, "", "%v", err)
	}
	return v
}
