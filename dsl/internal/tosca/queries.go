package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// graphReader has the functions that read a service's nodes and relationships.
type graphReader struct{ invocation }

func (r graphReader) nodeIndex([]any) any {
	if r.self.node != nil {
		return int64(r.self.node.index)
	} else if r.self.relationship != nil && r.self.relationship.source != nil {
		return int64(r.self.relationship.source.index)
	}
	return r.fail("", "it has a meaning only in a node template")
}

func (r graphReader) relationshipIndex([]any) any {
	if r.self.relationship == nil {
		return r.fail("", "it has a meaning only in a requirement")
	}
	return int64(r.self.relationship.index)
}

func (r graphReader) property(path []any) any {
	return walk{invocation: r.invocation, read: func(at place, name string) (any, bool) {
		if properties, _ := at.slots(); declares(properties, name) {
			return properties.get(name), true
		}
		return nil, false
	}, noun: "property"}.follow(path)
}

func (r graphReader) availableAllocation(path []any) any {
	return walk{invocation: r.invocation, read: func(at place, name string) (any, bool) {
		c := at.capability
		if c == nil || !declares(c.properties, name) {
			return nil, false
		} else if taken := c.allocations[name]; taken != nil {
			return r.apply(callPrefix+"difference", []any{c.properties.get(name), taken}), true
		}
		return c.properties.get(name), true
	}, noun: "property"}.follow(path)
}

func (r graphReader) attribute(path []any) any {
	return walk{invocation: r.invocation, read: r.attributeAt, noun: "attribute"}.follow(path)
}

// holder returns the node whose runtime properties keep a place's attribute, and the key.
func (p place) holder(name string) (*node, string) {
	switch {
	case p.capability != nil:
		return p.capability.node, service.CapabilityAttribute(p.capability.name, name)
	case p.relationship != nil:
		return p.relationship.source, service.RelationshipAttribute(p.relationship.label(), name)
	}
	return p.node, name
}

// label tells apart the relationships of one node.
func (r *relationship) label() string {
	if r.index == 0 {
		return r.requirement
	}
	return r.requirement + "." + value.Text(int64(r.index))
}

// attributeAt also reads a property, as each is an attribute too.
func (r graphReader) attributeAt(at place, name string) (any, bool) {
	properties, attributes := at.slots()
	if !declares(properties, name) && !declares(attributes, name) {
		return nil, false
	}
	var initial any
	for _, holder := range []*slots{attributes, properties} {
		if initial == nil && declares(holder, name) {
			initial = holder.get(name)
		}
	}
	n, key := at.holder(name)
	if n == nil {
		return initial, true
	} else if mapped, isMapped := n.mappedAttribute(at, name); isMapped {
		return mapped, true
	}
	switch {
	case !declares(attributes, name) || attributes.declared.get(name).pos.File != simpleProfile().at.String():
	case name == "tosca_name" && at.node != nil:
		return n.entry.Key, true
	case name == "tosca_name":
		return at.relationship.requirement, true
	case name == "state" && initial == nil:
		initial = "initial"
	case name == "ip_address" && at.capability != nil && initial == nil:
		initial = r.endpointAddress(at.capability)
	}
	read := &value.Call{Name: service.GetAttribute, Args: []any{string(n.id), key, initial}, Pos: r.pos}
	if declares(attributes, name) {
		f := attributes.declared.get(name)
		return f.conceal(r.yielding(read, f.schema.of)), true
	}
	return r.yielding(read, properties.declared.get(name).schema.of), true
}

// endpointAddress is that of the machine that an endpoint is on, or nil if it is on none.
func (r graphReader) endpointAddress(c *capability) any {
	name := "private_address"
	if value.Reveal(c.properties.get("network_name")) == "PUBLIC" {
		name = "public_address"
	}
	for _, n := range append([]*node{c.node}, c.node.hosts()...) {
		if address, found := r.attributeAt(place{node: n}, name); found {
			return address
		}
	}
	return nil
}

// entity follows a path to its end.
func (r graphReader) entity(path []any, use func(at place) any) any {
	return walk{invocation: r.invocation, read: func(at place, name string) (any, bool) {
		if name != "" {
			return nil, false
		}
		return use(at), true
	}, noun: "node"}.follow(path)
}

func (r graphReader) artifact(args []any) any {
	if len(args) < 2 || len(args) > 4 || expr.HasCall(args[1]) {
		return r.fail("", "the arguments must be a node, the name of its artifact, and perhaps a location and a boolean")
	}
	name := value.Text(args[1])
	find := func(n *node) any {
		artifact := r.scope.artifactOf(*n.artifacts.get(name), n)
		wanted := []any{artifact.File}
		if len(args) > 2 && args[2] != "LOCAL_FILE" {
			wanted = append(wanted, args[2])
		}
		if artifact.Missing {
			service.Obstacle(r.report, artifact.Pos, "there is no file %q", artifact.File)
		}
		return &value.Call{Name: service.GetArtifact, Args: wanted, Pos: r.pos}
	}
	if args[0] == hostWord && r.self.node != nil {
		hosts := r.self.node.hosts()
		if i := slices.IndexFunc(hosts, func(n *node) bool { return n.artifacts.get(name) != nil }); i >= 0 {
			return find(hosts[i])
		}
		return r.fail("", "no host of %q has an artifact %q", r.self.node.id, name)
	}
	return r.entity(args[:1], func(at place) any {
		if at.node == nil {
			return r.fail("", "only a node has artifacts")
		} else if at.node.artifacts.get(name) == nil {
			return r.fail(hint(r.report, name, at.node.artifacts.names), "%q has no artifact %q", at.node.id, name)
		}
		return find(at.node)
	})
}

func (r graphReader) operationOutput(args []any) any {
	texts, err := each[string](args)
	if err != nil || len(texts) != 4 {
		return r.fail("", "the arguments must be a node, an interface, an operation and the name of an output")
	}
	return r.entity(args[:1], func(at place) any {
		var interfaces *table[interfaceDefinition]
		var wanted *map[string][]string
		switch {
		case at.node != nil:
			interfaces, wanted = &at.node.interfaces, &at.node.wantedOutputs
		case at.relationship != nil && at.relationship.source != nil:
			interfaces, wanted = &at.relationship.interfaces, &at.relationship.wantedOutputs
		default:
			return unknown
		}
		name, found := interfaceNamed(interfaces, texts[1], r.in)
		if found == nil {
			return r.fail(hint(r.report, name, interfaces.names), "there is no interface %q", name)
		} else if found.operations.get(texts[2]) == nil {
			return r.fail(hint(r.report, texts[2], found.operations.names), "%q has no operation %q", name, texts[2])
		}
		operation, o := name+"."+texts[2], found.operations.get(texts[2])
		if output := o.outputs.get(texts[3]); output != nil && output.mapping.stated() {
			kept := r.invocation
			kept.evaluation = r.scope.at(at)
			return graphReader{kept}.attribute(expr.AsList(kept.value(output.mapping)))
		} else if !o.implementation.stated() {
			service.Obstacle(r.report, r.pos, "get_operation_output: %s has no implementation", operation)
		}
		if *wanted == nil {
			*wanted = map[string][]string{}
		}
		(*wanted)[operation] = append((*wanted)[operation], texts[3])
		n, key := at.holder(service.OperationOutput(operation, texts[3]))
		return &value.Call{Name: service.GetAttribute, Args: []any{string(n.id), key, nil}, Pos: r.pos}
	})
}

func (r graphReader) nodesOfType(args []any) any {
	names, err := each[string](args)
	if err != nil || len(names) != 1 {
		return r.fail("", "the argument must be the name of a node type")
	}
	of := r.in.find(nodeKind, names[0])
	if of == nil {
		return r.fail(hint(r.report, names[0], r.in.typeNames(nodeKind)), "there is no node type %q", names[0])
	}
	ids := []any{}
	for _, n := range r.scope.indexed().byType[of.name] {
		if n.of.is(of) {
			ids = append(ids, string(n.id))
		}
	}
	return ids
}
