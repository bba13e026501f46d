package tosca

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

func (s *scope) describeAll(declared *fields) map[string]plan.Parameter {
	all := map[string]plan.Parameter{}
	for name, f := range declared.all() {
		all[name] = s.describe(f)
	}
	return all
}

// describe words an input for forms and for the reading of text. It is judged by its field, and not by this.
func (s *scope) describe(f *field) plan.Parameter {
	p := plan.Parameter{Description: f.description, Optional: !f.required, Hidden: f.holdsSecret()}
	e := &evaluation{report: &diag.Report{}, run: &run{}}
	if given := f.given(); given.stated() {
		if p.HasDefault = true; !given.IsNull() {
			p.Default.V = value.Reveal(plain(e.fit(given, f.schema, "")))
		}
		if expr.HasCall(p.Default.V) {
			p.Default.V = given.Value()
		}
	}
	of := f.schema.of
	if of == nil {
		return p
	}
	switch p.Type = of.primitive; p.Type {
	case "integer", "float", "boolean", "list", "string":
	case "", "map":
		p.Type = "dict"
	case "range":
		p.Type = "list"
	default:
		p.Type = "string"
	}
	for _, c := range slices.Concat(of.shape.clauses, f.schema.clauses) {
		p.Constraints = append(p.Constraints, c.described(p.Type, of)...)
	}
	return p
}

// described returns the parts of a clause that a form can show in a field of some type. If that is
// not the value's own, as for a scalar, the form would compare wrongly, so it only offers choices.
func (c clause) described(shownAs string, of *entityType) (constraints []value.Map) {
	add := func(name string, operand *yaml.Node) {
		arg := operand.Value()
		if name == "valid_values" && shownAs == "string" && isList(operand) {
			arg = writtenItems(operand)
		} else if shownAs != of.primitive {
			return
		}
		if operator, known := param.LookupOperator(name); known && name != "pattern" && operator.Accepts(arg) {
			constraints = append(constraints, value.Map{name: arg})
		}
	}
	if c.operator != "" {
		add(c.operator, c.Node)
		return constraints
	}
	for _, part := range conjuncts(c.term) {
		if name, args, _ := callIn(part); len(args.Elements()) == 2 && textOf(args.Items[0]) == "$value" {
			add(name, args.Items[1])
		}
	}
	return constraints
}

// writtenItems keeps 16.10 from becoming 16.1.
func writtenItems(list *yaml.Node) []any {
	items := make([]any, len(list.Items))
	for i, item := range list.Items {
		if items[i] = item.Value(); item.Kind == yaml.Scalar {
			items[i] = item.Text
		}
	}
	return items
}

// arguments are the values that an operator has given for the inputs.
type arguments struct {
	values value.Map
	texts  map[string]string
}

// read returns the value for one input, if there is one. A reference to a secret becomes a call.
func (a arguments) read(name string, p plan.Parameter) (v any, given bool, err error) {
	v, given = a.values[name]
	if text, isText := a.texts[name]; isText {
		if v, err = param.FromText(plan.Parameter{Type: "dict"}, text); err != nil || !expr.IsCall(withSecretCalls(v)) {
			v, err = param.FromText(p, text)
		}
		given = true
	}
	return withSecretCalls(v), given, err
}

func withSecretCalls(v any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withSecretCalls(item)
		}
		return items
	case map[string]any:
		mapping := make(map[string]any, len(v))
		for key, item := range v {
			if strings.TrimPrefix(key, "$") == "get_secret" && len(v) == 1 {
				return &value.Call{Name: "get_secret", Args: item}
			}
			mapping[key] = withSecretCalls(item)
		}
		return mapping
	}
	return v
}

// bindInputs gives the main template its inputs, and notes them in the plan. Those that are not the
// template's own are returned.
func (s *scope) bindInputs(given arguments, described map[string]plan.Parameter, p *plan.Plan) (settings value.Map) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(given.values)), slices.Collect(maps.Keys(given.texts))) {
		if _, declared := described[name]; !declared && !s.Full() {
			d := s.Errorf(diag.Pos{}, "the template has no input %q", name)
			d.Code, d.Hint = diag.UnknownInput, diag.Suggest(name, maps.Keys(described))
		}
	}
	inputs := s.at(place{}).slots(&s.declared, "input", "the template")
	inputs.values, settings, p.Inputs = map[string]any{}, value.Map{}, value.Map{}
	s.input = func(name string) any {
		if described[name].Hidden {
			return (&field{hidden: true}).conceal(inputs.get(name))
		}
		return inputs.get(name)
	}
	for _, name := range slices.Sorted(maps.Keys(described)) {
		v, isGiven := s.argument(name, given, described[name])
		if !isGiven {
			p.FloatingInputs = append(p.FloatingInputs, name)
		} else if s.declared.get(name) != nil {
			inputs.values[name] = v
		} else if settings[name] = v; described[name].Hidden {
			settings[name] = value.Hide(v, nil)
		}
		if described[name].Hidden {
			p.HiddenInputs = append(p.HiddenInputs, name)
		}
	}
	for name := range described {
		v := settings[name]
		if s.declared.get(name) != nil {
			v = inputs.get(name)
		}
		if v != nil && !isUnknown(v) {
			p.Inputs[name] = value.Reveal(plain(v))
		}
		if marked := given.values[name]; value.HasSecret(marked) && !described[name].Hidden {
			p.Inputs[name] = plain(v)
		}
	}
	return settings
}

// argument returns the checked value that is given for an input. One that is wrong or missing is unknown.
func (s *scope) argument(name string, given arguments, p plan.Parameter) (v any, isGiven bool) {
	f, flaws, what := s.declared.get(name), &diag.Report{}, "the value given for the input "+quoted(name)
	pos := s.section.Pos
	if f != nil {
		pos = f.pos
	}
	v, isGiven, err := given.read(name, p)
	value.Walk(v, func(call *value.Call) {
		if path := expr.AsList(call.Args); call.Name == "get_secret" && len(path) > 0 {
			s.secrets = append(s.secrets, value.Text(path[0]))
		}
	})
	switch e := (evaluation{report: flaws, run: &s.run}); {
	case err != nil:
		flaws.Errorf(pos, "%s must be of type %s", what, p.Type)
	case v == nil && p.Required():
		d := s.Errorf(pos, "the input %q needs a value", name)
		d.Code, d.Hint = diag.MissingInput, "give it with -i "+name+"=VALUE"
		return unknown, true
	case v == nil:
		return nil, false
	case f == nil:
		param.Check(what, p, value.Reveal(v), pos, flaws)
	case f.fixed.stated() && s.version == two && !value.Equal(v, p.Default.V):
		flaws.Errorf(pos, "the input %q has a fixed value", name)
	default:
		v = fitter{&e, s.version != two}.fit(literal(v, pos), f.schema, what)
	}
	for _, flaw := range flaws.List() {
		s.Add(param.OfArgument(flaw, pos))
		v = unknown
	}
	return v, isGiven
}
