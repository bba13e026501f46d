package planner

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// selection is the set of instances that a workflow acts on.
type selection map[plan.InstanceID]bool

func selectIDs(ids []plan.InstanceID) selection {
	selected := make(selection, len(ids))
	for _, id := range ids {
		selected[id] = true
	}
	return selected
}

func idsOf(instances []*plan.Instance) []plan.InstanceID {
	ids := make([]plan.InstanceID, len(instances))
	for i, instance := range instances {
		ids[i] = instance.ID
	}
	return ids
}

// outermost leaves out the children of selected instances, which come and go
// with their parent.
func (b *builder) outermost(selected selection) selection {
	kept := make(selection, len(selected))
	for id := range selected {
		parent := b.topology.ParentOf(id)
		for parent != "" && !selected[parent] {
			parent = b.topology.ParentOf(parent)
		}
		if parent == "" {
			kept[id] = true
		}
	}
	return kept
}

// filter selects by type_names, node_ids and node_instance_ids, all of which
// must match. An id that names nothing is a mistake, not an empty run.
func filter(t *topology.Topology, p *parameters) (selection, error) {
	types, nodes, instances := p.list("type_names"), p.list("node_ids"), p.list("node_instance_ids")
	for _, id := range nodes {
		if t.Node(plan.NodeID(id)) == nil {
			return nil, fmt.Errorf("node_ids: the deployment has no node %q", id)
		}
	}
	named := selection{}
	for _, id := range instances {
		if t.Record(plan.InstanceID(id)) == nil {
			return nil, fmt.Errorf("node_instance_ids: the deployment has no instance %q", id)
		}
		named[plan.InstanceID(id)] = true
	}
	selected := selection{}
	for _, record := range t.Records() {
		if (len(types) == 0 || slices.ContainsFunc(types, t.Node(record.Node).Types.Is)) &&
			(len(nodes) == 0 || slices.Contains(nodes, string(record.Node))) &&
			(len(named) == 0 || named[record.ID]) {
			selected[record.ID] = true
		}
	}
	return selected, nil
}
