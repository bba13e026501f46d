package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Dependent visits the parts of a mapping whose values come from outside the
// instance at run time. A list counts as one part.
func Dependent(mapping value.Map, visit func(path []string, expression any)) {
	var descend func(path []string, v any)
	descend = func(path []string, v any) {
		if mapping, ok := v.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(mapping)) {
				descend(append(slices.Clip(path), key), mapping[key])
			}
		} else if isDependent(v) {
			visit(path, v)
		}
	}
	descend(nil, map[string]any(mapping))
}

func isDependent(v any) bool { return hasCall(v) && !readsOwn(v) }

// readsOwn tells whether an expression reads the instance that it is evaluated for.
func readsOwn(v any) bool {
	return slices.ContainsFunc(dsl.References(v), func(reference plan.Reference) bool { return reference.Own })
}

func hasCall(v any) (found bool) {
	value.Walk(v, func(*value.Call) { found = true })
	return found
}

// Reads returns the nodes whose resources an expression names, and those whose
// attributes it reads. An update in place may change only the latter.
func Reads(expression any) (ids, attributes []plan.NodeID) {
	for _, reference := range dsl.References(expression) {
		if node, known := reference.Node(); known && reference.Referent == plan.Identity {
			ids = append(ids, node)
		} else if known {
			attributes = append(attributes, node)
		}
	}
	return ids, attributes
}

// place is where a value stands in a node: among its properties, or with an
// operation, among that one's inputs.
type place struct {
	operation string
	path      []string
}

// key is the place's in model.Instance.Values.
func (p place) key() string {
	if p.operation != "" {
		return "\n" + short(p.operation) + "\n" + strings.Join(p.path, "\n")
	}
	return strings.Join(p.path, "\n")
}

// sourcesPath stands for all of plan.ChildrenProperty, which no user wrote and none could read.
const sourcesPath = "contents"

func (p place) String() string {
	switch {
	case p.operation != "":
		return strings.Join(slices.Concat([]string{"operations", short(p.operation), "inputs"}, p.path), ".")
	case len(p.path) > 0 && p.path[0] == plan.ChildrenProperty:
		return sourcesPath
	}
	return "properties." + strings.Join(p.path, ".")
}

// overlaps tells whether one of two places lies within the other.
func (p place) overlaps(other place) bool {
	shared := min(len(p.path), len(other.path))
	return p.operation == other.operation && slices.Equal(p.path[:shared], other.path[:shared])
}

// outsideSecrets ends the place at a secret that it lies within, whose keys are secret too.
func (p place) outsideSecrets(node *plan.Node) place {
	for end := range p.path {
		outer := place{p.operation, p.path[:end]}
		if _, isSecret := value.AsSecret(outer.in(node)); isSecret {
			return outer
		}
	}
	return p
}

// in returns what a node has at the place, or the call or list that it lies within.
func (p place) in(node *plan.Node) any {
	v := any(map[string]any(node.Properties))
	if p.operation != "" {
		v = map[string]any(node.Operations[p.operation].Inputs)
	}
	for _, key := range p.path {
		mapping, isMapping := v.(map[string]any)
		if !isMapping {
			break
		}
		v = mapping[key]
	}
	return v
}

// reading is a part of a node whose value depends on what is outside it.
type reading struct {
	place
	expression any
	nodes      []plan.NodeID
}

func readingsOf(node *plan.Node) (readings []reading) {
	add := func(operation string, mapping value.Map) {
		Dependent(mapping, func(path []string, expression any) {
			readings = append(readings, reading{place{operation, path}, expression, dsl.Reads(expression)})
		})
	}
	add("", node.Properties)
	for _, name := range formative {
		// An input that also reads its own instance has no value to compare, and still depends on others.
		if inputs := node.Operations[name].Inputs; readsOwn(inputs) {
			readings = append(readings, reading{place{name, nil}, map[string]any(inputs), dsl.Reads(inputs)})
		} else {
			add(name, inputs)
		}
	}
	return readings
}

func (r reading) cause(node plan.NodeID) graph.Cause {
	return graph.Cause{Path: r.String(), Note: fmt.Sprintf("it reads %s, which is known only later", node)}
}

// disturbance is the instances of one node that come, go or are replaced.
type disturbance struct {
	ids selection
	// groups and copies are the scaling groups, and their copies, that hold any of them.
	groups, copies map[string]bool
	// replaced tells that any of them stops existing.
	replaced bool
}

type disturbances map[plan.NodeID]*disturbance

func (all disturbances) note(instance *plan.Instance, replaced bool) {
	d := all[instance.Node]
	if d == nil {
		d = &disturbance{ids: selection{}, groups: map[string]bool{}, copies: map[string]bool{}}
		all[instance.Node] = d
	}
	d.ids[instance.ID], d.replaced = true, d.replaced || replaced
	for _, group := range instance.Groups {
		d.groups[group.Name], d.copies[group.ID] = true, true
	}
}

// reaches tells whether an instance that reads node may see a disturbed copy of
// it: one that it is linked to, or else one in its own copy of a group that
// they share, or else any. links holds its links from before and after.
func (all disturbances) reaches(
	reader *plan.Instance, links []plan.InstanceID, nodeOf func(plan.InstanceID) plan.NodeID, node plan.NodeID,
) bool {
	d := all[node]
	if d == nil || node == reader.Node {
		return false
	}
	linked := false
	for _, id := range append(links, reader.Host) {
		if d.ids[id] {
			return true
		}
		linked = linked || nodeOf(id) == node
	}
	if linked {
		return false
	}
	for _, group := range reader.Groups {
		if d.groups[group.Name] {
			return d.copies[group.ID]
		}
	}
	return true
}
