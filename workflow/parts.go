package workflow

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// Some attributes list the parts that other resources have added, such as a
// network's subnets. A part is replaced while the resource that lists it stays, and
// until the update ends the cloud lists both generations. These functions have
// a reader of such a list follow the parts on which it depends.

// partID returns the id in an item of a list of parts, or "".
func partID(item any) string {
	if reference, isMapping := item.(map[string]any); isMapping {
		item = reference["id"]
	}
	id, _ := item.(string)
	return id
}

// resourceID returns the id of a node's present resource, or "".
func (s scope) resourceID(node plan.NodeID) (id string) {
	for _, instance := range s.InstancesOf(node) {
		id, _ = s.RuntimeProperties(instance.ID)[plan.ResourceID].(string)
	}
	return id
}

// putSuccessorsInPlace lists each successor where the generation that it has retired is listed, and there alone.
func (s scope) putSuccessorsInPlace(answers findings) {
	for _, retired := range s.Retired() {
		old, _ := retired.Runtime[plan.ResourceID].(string)
		successor := s.resourceID(retired.Node)
		if old == "" || successor == "" || old == successor {
			continue
		}
		for source, attributes := range answers {
			for name, attribute := range attributes {
				parts, _ := attribute.([]any)
				from := slices.IndexFunc(parts, func(part any) bool { return partID(part) == successor })
				to := slices.IndexFunc(parts, func(part any) bool { return partID(part) == old })
				if from >= 0 && to >= 0 {
					parts = slices.Clone(parts)
					parts[to] = parts[from]
					answers[source] = value.CloneMap(answers[source]) // other readers share it
					answers[source][name] = slices.Delete(parts, from, from+1)
				}
			}
		}
	}
}

// following returns a reading that names the parts in it on which reader depends, at any remove.
func (s liveScope) following(reading model.Reading, call *value.Call, reader *model.Instance) model.Reading {
	path, _ := call.Args.([]any)
	whole, _ := dsl.Evaluate(&value.Call{Name: call.Name, Args: path[:min(2, len(path))]}, plan.Subject{}, s)
	parts, _ := whole.([]any)
	if len(parts) == 0 {
		return reading
	}
	now, _ := dsl.Evaluate(call, plan.Subject{}, s)
	read := value.Strings(now)
	listed := func(id string) bool {
		return slices.Contains(read, id) && slices.ContainsFunc(parts, func(part any) bool { return partID(part) == id })
	}
	followed, seen := map[string]plan.NodeID{}, map[plan.InstanceID]bool{}
	for queue := slices.Clone(reader.Links); len(queue) > 0; queue = queue[1:] {
		target := s.Record(queue[0].Target)
		if target == nil || seen[target.ID] {
			continue
		}
		seen[target.ID], queue = true, append(queue, target.Links...)
		if id, _ := target.Runtime[plan.ResourceID].(string); id != "" && listed(id) {
			followed[id] = target.Node
		}
	}
	if len(followed) > 0 {
		published, _ := dsl.Evaluate(call, plan.Subject{}, s.scope)
		reading.Parts, reading.Basis, reading.Value = followed, s.basis(path, published), value.Box{V: now}
	}
	return reading
}

// withPresentParts returns v with the id that each of a reading's parts now has.
func (s scope) withPresentParts(reading model.Reading, v any) any {
	if len(reading.Parts) == 0 {
		return v
	}
	return value.Transform(v, func(leaf any) any {
		if id, _ := leaf.(string); reading.Parts[id] != "" && s.resourceID(reading.Parts[id]) != "" {
			return s.resourceID(reading.Parts[id])
		}
		return leaf
	})
}

// movedWithParts returns an earlier reading as it is now, if it still stands and a part of it
// has been replaced. The cloud is not asked again then, as it lists parts in no fixed order.
func (s scope) movedWithParts(earlier model.Reading, call *value.Call) (model.Reading, bool) {
	now := s.withPresentParts(earlier, earlier.Value.V)
	if value.Equal(now, earlier.Value.V) {
		return earlier, false
	}
	moved := model.Reading{
		Task: earlier.Task, Basis: earlier.Basis, Value: value.Box{V: now}, Parts: map[string]plan.NodeID{},
	}
	for id, node := range earlier.Parts {
		moved.Parts[cmp.Or(s.resourceID(node), id)] = node
	}
	published, err := dsl.Evaluate(call, plan.Subject{}, s)
	return moved, err == nil && earlier.Basis == s.basis(call.Args.([]any), published)
}

func sameReading(a, b model.Reading) bool { return a.Task == b.Task && maps.Equal(a.Parts, b.Parts) }
