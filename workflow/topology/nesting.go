package topology

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
)

func (t *Topology) index(parent plan.InstanceID, p *plan.Plan) {
	for _, node := range p.Nodes {
		t.nodes[node.ID] = node
		if parent != "" {
			t.parents[node.ID] = parent
		}
	}
}

// Nested returns the plan of an instance's children, or nil.
func (t *Topology) Nested(parent plan.InstanceID) *plan.Plan {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.nested[parent]
}

// ParentOf returns the instance whose child id is, or "".
func (t *Topology) ParentOf(id plan.InstanceID) plan.InstanceID {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.parents[t.instances[id].Node]
}

// Nodes returns the nodes of the plan, and of all that its instances hold.
func (t *Topology) Nodes() []*plan.Node {
	nodes := append([]*plan.Node{}, t.Plan().Nodes...)
	for _, record := range t.Records() {
		nodes = append(nodes, orEmpty(t.Nested(record.ID)).Nodes...)
	}
	return nodes
}

// Descendants returns all that an instance holds, each parent before its children.
func (t *Topology) Descendants(parent plan.InstanceID) []*model.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.nested[parent] == nil {
		return nil
	}
	return t.appendRecords(nil, t.nested[parent])
}

func (t *Topology) appendRecords(records []*model.Instance, p *plan.Plan) []*model.Instance {
	for _, node := range p.Nodes {
		for _, instance := range t.byNode[node.ID] {
			records = append(records, t.instances[instance.ID])
			if children := t.nested[instance.ID]; children != nil {
				records = t.appendRecords(records, children)
			}
		}
	}
	return records
}

// Within returns a copy of just the children of parent, or with "" of just the
// deployment's own instances. It costs no more than what it holds.
func (t *Topology) Within(parent plan.InstanceID) *Topology {
	t.mu.RLock()
	defer t.mu.RUnlock()
	p, counts := t.plan, t.counts
	if parent != "" {
		p, counts = orEmpty(t.nested[parent]), nil
	}
	var records []*model.Instance
	for _, node := range p.Nodes {
		for _, instance := range t.byNode[node.ID] {
			records = append(records, t.instances[instance.ID])
		}
	}
	part := New(p, records, counts)
	part.parent, part.blueprint = parent, t.blueprint
	return part
}
