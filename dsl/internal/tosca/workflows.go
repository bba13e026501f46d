package tosca

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// workflowReader reads one imperative workflow.
type workflowReader struct {
	*scope
	parameters fields
}

func (s *scope) workflows() map[string]service.Workflow {
	all, section := map[string]service.Workflow{}, s.section.Value.Find("workflows")
	var names []string
	for _, e := range s.named(section) {
		n := s.keys(e, []string{"inputs", "precondition", "steps", "implementation", "outputs"}, "preconditions")
		r := workflowReader{s, s.readFields(n.Find("inputs"), fields{}, asParameter)}
		if external := either(n, "implementation", "outputs"); external.Value != nil {
			s.obstacle(external.Pos, "a workflow can have steps, but %q is not supported", external.Key)
		}
		w := service.Workflow{Preconditions: r.preconditions(n), Steps: r.steps(n.Find("steps")), Pos: e.Pos}
		w.Parameters, w.Defaults = r.declare()
		names, all[e.Key] = append(names, e.Key), w
	}
	shape.Sort(names, func(name string) (inlined []string) {
		for _, step := range all[name].Steps {
			for _, target := range step.Targets {
				for _, activity := range target.Activities {
					if other, known := all[activity.Name]; known && activity.Kind == service.Inline {
						s.checkArguments(activity, other.Parameters)
						inlined = append(inlined, activity.Name)
					}
				}
			}
		}
		return inlined
	}, func(from, _, loop string) {
		s.obstacle(section.Value.Find(from).Pos, "the workflow %q would never end, as it is inlined in itself: %s",
			from, loop)
	})
	return all
}

// checkArguments compares the inputs that an activity gives with those of the workflow that it inlines.
func (s *scope) checkArguments(a service.Activity, declared map[string]plan.Parameter) {
	names := slices.Sorted(maps.Keys(declared))
	for _, name := range slices.Sorted(maps.Keys(a.Inputs)) {
		if _, known := declared[name]; !known {
			s.obstacle(a.Pos, "the workflow %q has no input %q", a.Name, name).Hint = hint(s.Report, name, names)
		}
	}
	for _, name := range names {
		if _, given := a.Inputs[name]; !given && declared[name].Required() {
			s.obstacle(a.Pos, "the workflow %q needs the input %q", a.Name, name)
		}
	}
}

// declare returns the workflow's parameters, and apart from them the defaults that are no plain values.
func (r workflowReader) declare() (map[string]plan.Parameter, value.Map) {
	parameters, defaults := r.describeAll(&r.parameters), value.Map{}
	for name, f := range r.parameters.all() {
		if !f.given().stated() || f.given().IsNull() {
			continue
		}
		p, v := parameters[name], plain(r.at(place{}).fit(f.given(), f.schema, "the input "+quoted(name)))
		if p.Default.V = v; expr.HasCall(v) || value.HasSecret(v) {
			p.Default.V, p.HasDefault, p.Optional, defaults[name] = nil, false, true, v
		}
		parameters[name] = p
	}
	return parameters, defaults
}

func (r workflowReader) in(self place) *evaluation {
	e := r.at(self)
	e.parameters = &r.parameters
	return e
}

func (r workflowReader) steps(section yaml.Entry) (steps []service.Step) {
	names := slices.Collect(section.Value.Keys())
	byName, before := map[string]service.Step{}, map[string][]string{}
	following := func(e yaml.Entry) (found []string) {
		for _, item := range r.texts(e) {
			if name := textOf(item.Value); section.Value.Get(name) == nil {
				r.Errorf(item.Pos, "the workflow has no step %q", name).Hint = hint(r.Report, name, names)
			} else {
				found = append(found, name)
			}
		}
		return found
	}
	for _, e := range r.named(section) {
		n := r.keys(e, []string{"target", "target_relationship", "filter", "activities", "on_success", "on_failure"},
			"operation_host")
		step := service.Step{
			Name: e.Key, OnSuccess: following(n.Find("on_success")), OnFailure: following(n.Find("on_failure")),
		}
		activities := r.sequence(r.Require(e, "activities"))
		for _, self := range r.subjects(e) {
			target := service.StepTarget{Node: self.node.idOr(self.relationship), Host: r.Text(n.Find("operation_host"))}
			if self.relationship != nil {
				target.Toward, target.Requirement = self.relationship.target.id, self.relationship.requirement
			}
			if filter := n.Get("filter"); !filter.IsNull() {
				target.Filter = r.own(self, r.condition(filter, self))
			}
			for _, activity := range activities {
				target.Activities = append(target.Activities, r.activity(activity, self))
			}
			step.Targets = append(step.Targets, target)
		}
		byName[e.Key] = step
		for _, next := range slices.Concat(step.OnSuccess, step.OnFailure) {
			before[next] = append(before[next], e.Key)
		}
	}
	ordered := shape.Sort(names, func(name string) []string { return before[name] }, func(from, _, loop string) {
		r.Errorf(section.Value.Find(from).Pos, "the steps follow each other in a loop: %s", loop)
	})
	for _, name := range ordered {
		steps = append(steps, byName[name])
	}
	return steps
}

func (n *node) idOr(r *relationship) plan.NodeID {
	if n == nil {
		return r.source.id
	}
	return n.id
}

// subjects returns the nodes or the relationships that a step or a precondition is about.
func (r workflowReader) subjects(e yaml.Entry) (all []place) {
	requirement := e.Value.Find("target_relationship")
	for _, t := range r.targets(r.Require(e, "target"), nil, true) {
		for _, n := range t.copies() {
			switch name := r.Text(requirement); {
			case t.flawed:
			case name == "":
				all = append(all, place{node: n})
			case t.of.requirements.get(name) == nil:
				r.Errorf(shape.At(requirement), "%q has no requirement %q", t.entry.Key, name).Hint = hint(r.Report, name,
					t.of.requirements.names)
			default:
				all = append(all, placesOf(n.fulfil(name).relationships)...)
			}
		}
	}
	return all
}

func (r workflowReader) preconditions(n *yaml.Node) (all []plan.Condition) {
	if stated := n.Find("precondition"); !stated.Value.IsNull() {
		all = append(all, plan.Condition{Test: value.Box{V: plain(r.condition(stated.Value, place{}))}, Pos: stated.Pos})
	}
	for _, item := range r.Items(n.Find("preconditions")) {
		condition := r.Fields(item, "target", "target_relationship", "condition").Get("condition")
		for _, self := range r.subjects(item) {
			if self.node == nil {
				r.obstacle(item.Pos, "a precondition on a relationship is not supported")
			} else if !condition.IsNull() {
				test := r.own(self, r.condition(condition, self))
				all = append(all, plan.Condition{Node: self.node.id, Test: value.Box{V: test}, Pos: item.Pos})
			}
		}
	}
	return all
}

// condition reads one of either grammar. A list of them holds if each does.
func (r workflowReader) condition(n *yaml.Node, self place) any {
	e := r.in(self)
	call := invocation{e, "the condition", n.Pos, r.file}
	parts := func(n *yaml.Node) (all []any) {
		for _, item := range n.Elements() {
			all = append(all, r.condition(item, self))
		}
		return all
	}
	if isList(n) {
		return call.apply(callPrefix+"and", append(parts(n), true))
	} else if r.version == two {
		return e.fit(r.term(n), &schema{of: primitives()["boolean"]}, "a condition")
	}
	tests := []any{true}
	for _, entry := range r.Entries(yaml.Entry{Key: "condition", Pos: n.Pos, Value: n}) {
		switch entry.Key {
		case "and", "assert":
			tests = append(tests, r.condition(entry.Value, self))
		case "or":
			tests = append(tests, call.apply(callPrefix+"or", append(parts(entry.Value), false)))
		case "not":
			some := call.apply(callPrefix+"or", append(parts(entry.Value), false))
			tests = append(tests, call.apply(callPrefix+"not", []any{some}))
		default:
			v := graphReader{invocation{e, "the condition", entry.Pos, r.file}}.attribute([]any{service.Self, entry.Key})
			for _, c := range r.readTests(entry) {
				tests = append(tests, e.test(c, v))
			}
		}
	}
	return call.apply(callPrefix+"and", tests)
}

func (r workflowReader) activity(e yaml.Entry, self place) service.Activity {
	kind := service.ActivityKind(e.Key)
	key, known := map[service.ActivityKind]string{
		service.CallOperation: "operation", service.SetState: "state",
		service.Delegate: "workflow", service.Inline: "workflow",
	}[kind]
	if !known {
		r.Errorf(e.Pos, "there is no activity %q", e.Key).Hint = "use call_operation, set_state, delegate or inline"
		return service.Activity{}
	}
	e = longForm(e, key)
	inputs, name := r.Fields(e, key, "inputs").Find("inputs"), r.Require(e, key)
	a := service.Activity{Kind: kind, Name: r.Text(name), Pos: e.Pos}
	workflows := r.section.Value.Get("workflows")
	switch {
	case a.Name == "":
	case kind == service.CallOperation:
		r.callOperation(&a, name, inputs, self)
		return a
	case kind == service.Inline && workflows.Get(a.Name) == nil:
		r.Errorf(shape.At(name), "there is no workflow %q", a.Name).
			Hint = hint(r.Report, a.Name, slices.Collect(workflows.Keys()))
	}
	// An inlined workflow has its own SELF, so the nodes that these read keep their names.
	a.Inputs, _ = plain(r.in(self).value(r.term(inputs.Value))).(map[string]any)
	return a
}

// callOperation gives an activity the full name of its operation, and the inputs for it.
func (r workflowReader) callOperation(a *service.Activity, name, given yaml.Entry, self place) {
	written, interfaces := textOf(name.Value), &table[interfaceDefinition]{}
	if self.node != nil {
		interfaces = &self.node.interfaces
	} else {
		interfaces = &self.relationship.interfaces
	}
	dot := max(strings.LastIndex(written, "."), 0)
	interfaceName, i := interfaceNamed(interfaces, written[:dot], r.file)
	if i == nil || i.operations.get(written[dot+1:]) == nil {
		var known []string
		for name, i := range interfaces.all() {
			for _, operation := range i.operations.names {
				known = append(known, name+"."+operation)
			}
		}
		r.Errorf(shape.At(name), "%q has no operation %q", self.node.idOr(self.relationship), written).Hint = hint(r.Report,
			written, known)
		return
	}
	inputs := r.in(self).inputsOf(i, i.operations.get(written[dot+1:]), written)
	if r.version != two {
		for _, e := range r.named(given) {
			if !declares(inputs, e.Key) {
				inputs.declared.set(e.Key, &field{name: e.Key, schema: &schema{}})
			}
		}
	}
	if inputs.assign(r.reader, given); r.version == two {
		inputs.require(name.Pos)
	}
	values := value.Map{}
	for input, t := range inputs.assigned {
		r.checkParameterFits(inputs.get(input), inputs.declared.get(input), t)
		values[input] = r.own(self, inputs.get(input))
	}
	a.Name, a.Role, a.Inputs = interfaceName+written[dot:], i.role(interfaceName), values
}

// checkParameterFits compares the definitions, where an operation's input is one of the workflow's.
func (r workflowReader) checkParameterFits(v any, input *field, at term) {
	call, isCall := v.(*value.Call)
	if !isCall || call.Name != plan.ParameterCall {
		return
	}
	parameter := r.parameters.get(value.Text(call.Args))
	if from, to := parameter.schema.of, input.schema.of; !from.is(to) && from.primitive != to.primitive &&
		(from.primitive != "integer" || to.primitive != "float") {
		r.Errorf(at.Pos, "the input %q must be of type %s, but the workflow's %q is of type %s",
			input.name, to, parameter.name, from)
	} else if input.required && !input.given().stated() && !parameter.required && !parameter.given().stated() {
		r.Errorf(at.Pos, "the input %q is required, but the workflow's %q is not", input.name, parameter.name)
	}
}
