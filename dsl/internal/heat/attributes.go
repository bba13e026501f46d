package heat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// attributeReader evaluates references to resources and their attributes, as far as they are known.
type attributeReader struct{ *evaluator }

func (e *evaluator) attributeReader() attributeReader { return attributeReader{e} }

// reference returns what get_resource gives for r.
func (e attributeReader) reference(r *resource) any {
	switch {
	case r == unresolved:
		return unknown
	case r.dynamic:
		return &value.Call{Name: "get_resource", Args: string(r.node.ID), Pos: e.at}
	case r.kind == nil:
		if _, chosen := r.inner.outputs["OS::stack_id"]; chosen {
			return e.output(r, "OS::stack_id")
		}
		return stackReference(r.node.ID)
	case r.is(launchConfigType):
		return r.launchName()
	case r.node.Operations == nil:
		return physicalID(r.node.ID)
	}
	return &value.Call{Name: "get_resource", Args: string(r.node.ID), Pos: e.at}
}

func (e attributeReader) output(r *resource, name string) any {
	o, declared := r.inner.outputs[name]
	if !declared {
		e.fail("%s has no output %q", r.typeName, name).Hint = diag.Suggest(name, maps.Keys(r.inner.outputs))
		return unknown
	}
	if o.failure != nil {
		d := e.failAt(o.failure.Pos, "%s", o.failure.Message)
		d.Hint = o.failure.Hint
		d.Upstream = fmt.Sprintf("Error in %s output %s: %s", r.name, name, cmp.Or(o.failure.Upstream, o.failure.Message))
		return unknown
	}
	return o.value
}

// allAttributes returns what get_attr gives for a resource's name alone.
func (e attributeReader) allAttributes(r *resource) any {
	if r == unresolved {
		return unknown
	}
	names := []any{}
	if r.kind == nil {
		names = value.List(slices.Collect(maps.Keys(r.inner.outputs)))
	} else {
		names = append(names, r.kind.attributes...)
	}
	all := map[string]any{}
	for _, name := range names {
		if name != "attributes" || r.inner == nil {
			all[value.Text(name)] = e.attribute(r, []any{name})
		}
	}
	return all
}

// attribute returns the part of r's attributes at a path that starts with a name.
func (e attributeReader) attribute(r *resource, path []any) any {
	path[0] = e.static(path[0], e.at)
	if r == unresolved || path[0] == unknown {
		return unknown
	}
	if !r.dynamic {
		return e.knownAttribute(r, path)
	}
	if r.complete {
		e.knownAttribute(r, path) // for its mistakes
	}
	return e.want(r, path)
}

func (e attributeReader) knownAttribute(r *resource, path []any) any {
	name := value.Text(path[0])
	switch {
	case r.is(noneType):
		return nil
	case r.inner != nil && strings.HasPrefix(name, "resource."):
		return e.inside(r, name, path[1:])
	case r.kind == nil:
		// An AWS::CloudFormation::Stack puts a prefix before its outputs.
		return e.pick("get_path", e.output(r, strings.TrimPrefix(name, "Outputs.")), path[1:])
	case r.inner != nil:
		return e.groupAttribute(r, name, path[1:])
	case !r.kind.open && name != "show" && !among(r.kind.attributes, name):
		e.reject("the type %s has no attribute %q", r.kind.name, name).Hint = diag.Suggest(name,
			slices.Values(value.Strings(r.kind.attributes)))
		return unknown
	case r.kind.open && name != "show" && !among(r.kind.attributes, name) && r.lacksOutput(name):
		e.fail("%q has no attribute %q, as its config declares no such output", r.name, name)
		return unknown
	case r.kind.name == valueType && name == "value" && r.externalID == nil:
		// A late value is worth repeating only while it is small.
		const small = 1000
		if v := r.properties.(map[string]any)["value"]; !hasCall(v) || hasUnknown(v) || len(value.SpacedJSON(v)) < small {
			return e.pick("get_path", v, path[1:])
		}
	}
	if hasUnknown(path) {
		return unknown
	}
	return &value.Call{Name: "get_attr", Args: slices.Concat([]any{string(r.node.ID)}, path), Pos: e.at}
}

// inside follows resource.NAME and resource.NAME.ATTRIBUTE.
func (e attributeReader) inside(r *resource, name string, path []any) any {
	parts := strings.SplitN(name, ".", 3)
	inner := r.inner.resources[parts[1]]
	if r.kind != nil && r.kind.name == autoScalingType { // whose members are counted from the oldest, and not named
		inner = nil
		if place, err := strconv.Atoi(parts[1]); err == nil && place >= 0 && place < len(r.members) {
			inner = r.members[place]
		}
	}
	if inner == nil && r.isScalable() && r.dynamic {
		return unknown // it may come with a later size
	} else if inner == nil {
		e.fail("%q has no resource %q in it", r.name, parts[1])
		return unknown
	}
	path = slices.Concat(value.List(parts[2:]), path)
	if len(path) == 0 {
		return e.reference(inner)
	}
	return e.attribute(inner, path)
}

func (e attributeReader) groupAttribute(r *resource, name string, path []any) any {
	each := func(path []any) (list []any, byName map[string]any) {
		list, byName = make([]any, len(r.members)), make(map[string]any, len(r.members))
		for i, member := range r.members {
			if len(path) == 0 {
				list[i] = e.reference(member)
			} else {
				list[i] = e.attribute(member, slices.Clone(path))
			}
			byName[member.name] = list[i]
		}
		return list, byName
	}
	list := func(path []any) any { list, _ := each(path); return list }
	byName := func(path []any) any { _, byName := each(path); return byName }
	scaling := r.kind.name == autoScalingType
	switch {
	case strings.Contains(r.kind.name, "Deployment"):
		if among(r.kind.attributes, name) {
			name = strings.TrimSuffix(name, "s")
		}
		return e.pick("get_path", byName([]any{name}), path)
	case name == "refs":
		return e.pick("get_path", list(nil), path)
	case name == "refs_map":
		return e.pick("get_path", byName(nil), path)
	case name == "removed_rsrc_list":
		skipped, _ := r.inner.groupBuilder().removedNames(r.properties.(map[string]any))
		return value.List(slices.Sorted(maps.Keys(skipped)))
	case scaling && name == "InstanceList":
		return &value.Call{Name: "Fn::Join", Args: []any{",", list([]any{"PublicIp"})}, Pos: e.at}
	case scaling && name == "current_size":
		return int64(len(r.members))
	case !scaling && name != "attributes":
		return list(slices.Concat([]any{name}, path))
	case len(path) > 0 && name == "outputs_list":
		return list(path)
	case len(path) > 0 && (name == "outputs" || !scaling):
		return byName(path)
	}
	e.fail("a group has no attribute %q, or needs a member's attribute after it", name)
	return unknown
}
