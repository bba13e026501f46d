package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Dependent visits the parts of a node's properties whose values come from
// outside its instance at run time. A list counts as one part.
func Dependent(properties value.Map, visit func(path []string, expression any)) {
	var descend func(path []string, v any)
	descend = func(path []string, v any) {
		if mapping, ok := v.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(mapping)) {
				descend(append(slices.Clip(path), key), mapping[key])
			}
			return
		}
		hasCall := false
		value.Walk(v, func(*value.Call) { hasCall = true })
		if hasCall && !slices.Contains(dsl.Reads(v), "SELF") {
			visit(path, v)
		}
	}
	descend(nil, map[string]any(properties))
}

func readsAttribute(expression any) (reads bool) {
	value.Walk(expression, func(call *value.Call) { reads = reads || strings.HasPrefix(call.Name, "get_attr") })
	return reads
}

// PathKey is the key of a part in store.Instance.Applied.
func PathKey(path []string) string { return strings.Join(path, "\n") }

func readingsOf(node *plan.Node) (readings []reading) {
	Dependent(node.Properties, func(path []string, expression any) {
		readings = append(readings, reading{path: path, label: propertyPath(path), expression: expression, nodes: dsl.Reads(expression)})
	})
	for _, name := range formative {
		if nodes := dsl.Reads(node.Operations[name].Inputs); len(nodes) > 0 {
			readings = append(readings, reading{label: "operations." + short(name), nodes: nodes})
		}
	}
	return readings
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
func (all disturbances) reaches(reader *plan.Instance, links []plan.InstanceID, nodeOf func(plan.InstanceID) plan.NodeID, node plan.NodeID) bool {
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
