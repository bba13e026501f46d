package tosca

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// inputsOf returns an operation's inputs, with those of its interface.
func (e *evaluation) inputsOf(i *interfaceDefinition, o *operationDefinition, owner string) *slots {
	declared := overlay(i.inputs, o.inputs)
	for name, own := range o.inputs.all() {
		if shared := i.inputs.get(name); shared != nil && !own.given().stated() {
			valued := *own
			valued.fallback = shared.given()
			declared.set(name, &valued)
		}
	}
	return e.slots(&declared, "input", owner)
}

// operations returns those of a node or a relationship that have an implementation.
func (s *scope) operations(self place, interfaces *table[interfaceDefinition]) (all []service.Operation) {
	for name, i := range interfaces.all() {
		for _, notification := range i.notifications.all() {
			if notification.implementation.stated() {
				s.obstacle(notification.pos, "notifications are not supported")
			}
		}
		for operation, o := range i.operations.all() {
			if !o.implementation.stated() && len(o.inputs.names)+len(i.inputs.names) == 0 {
				continue
			}
			made := service.Operation{Interface: name, Name: operation, Role: i.role(name), Pos: o.pos}
			inputs := s.at(self).inputsOf(i, o, made.FullName())
			if made.Inputs = inputs.all(); !o.implementation.stated() {
				continue
			}
			for input, f := range inputs.declared.all() {
				if f.required && !f.given().stated() && made.Role != service.Other && f.schema.of != nil {
					s.obstacle(o.pos, "%s needs a value for the input %q", made.FullName(), input)
				}
			}
			s.implement(&made, o.implementation, self)
			made.Outputs = s.destinations(o, self)
			all = append(all, made)
		}
	}
	return all
}

func (s *scope) implement(o *service.Operation, implementation term, self place) {
	r, n := implementation.in.reader(s.Report), self.node
	if self.relationship != nil {
		n = self.relationship.source
	}
	primary, dependencies := r.checkImplementation(implementation.entry("implementation"))
	if !primary.Value.IsNull() {
		o.Primary = s.artifactOf(implementation.part(primary.Value), n)
	}
	for _, dependency := range dependencies {
		o.Dependencies = append(o.Dependencies, s.artifactOf(implementation.part(dependency.Value), n))
	}
	if o.Timeout, _ = r.Int(implementation.Find("timeout")); o.Timeout < 0 {
		r.Errorf(shape.At(implementation.Find("timeout")), "a timeout cannot be below 0")
	}
	host := implementation.Find("operation_host")
	hosts := []string{service.Self, hostWord, service.Source, service.Target, "ORCHESTRATOR"}
	if o.Host = r.Text(host); o.Host != "" && !slices.Contains(hosts, o.Host) {
		r.Errorf(shape.At(host), "operation_host must be one of %s", strings.Join(hosts, ", "))
	}
}

// destinations says where an operation's outputs go.
func (s *scope) destinations(o *operationDefinition, self place) map[string]service.Destination {
	all := map[string]service.Destination{}
	for name, output := range o.outputs.all() {
		if !output.mapping.stated() {
			continue
		}
		path, _ := s.at(self).value(output.mapping).([]any)
		call := invocation{s.at(self), "the output " + quoted(name), output.mapping.Pos, output.mapping.in}
		found := walk{invocation: call, noun: "attribute", whole: true, read: func(at place, name string) (any, bool) {
			properties, attributes := at.slots()
			return self.destination(at.holder(name)), declares(properties, name) || declares(attributes, name)
		}}.follow(path)
		if to, _ := found.(service.Destination); to.Of != "" {
			all[name] = to
		} else if !isUnknown(found) {
			s.obstacle(output.pos, "the output %q can go only to a whole attribute of SELF, SOURCE or TARGET", name)
		}
	}
	return all
}

// destination has no Of if the node is none of those that an operation at p is about.
func (p place) destination(n *node, property string) service.Destination {
	return service.Destination{Of: p.keywordFor(n), Property: property}
}

func (p place) keywordFor(n *node) string {
	switch r := p.relationship; {
	case n == nil:
	case p.node == n:
		return service.Self
	case r != nil && r.source == n:
		return service.Source
	case r != nil && r.target == n:
		return service.Target
	}
	return ""
}

// keepWanted adds the outputs that get_operation_output reads to their operations.
func keepWanted(operations []service.Operation, self place, wanted map[string][]string) {
	for _, o := range operations {
		for _, name := range wanted[o.FullName()] {
			o.Outputs[name] = self.destination(self.holder(service.OperationOutput(o.FullName(), name)))
		}
	}
}

// ownCalls has the calls in a value name the nodes that it is evaluated for by their keywords.
func (p place) ownCalls(ids map[plan.NodeID]*node, v any) any {
	return value.Transform(v, func(leaf any) any {
		call, isCall := leaf.(*value.Call)
		if !isCall {
			return leaf
		}
		args := p.ownCalls(ids, call.Args)
		if list, _ := args.([]any); call.Name == service.GetAttribute {
			// The fallback is evaluated for the node that is read.
			copy(list[1:], call.Args.([]any)[1:])
			if keyword := p.keywordFor(ids[plan.NodeID(value.Text(list[0]))]); keyword != "" {
				list[0] = keyword
			}
		}
		return &value.Call{Name: call.Name, Args: args, Pos: call.Pos}
	})
}
