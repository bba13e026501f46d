package topology

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

func (t *Topology) index(holder plan.InstanceID, p *plan.Plan) {
	for _, node := range p.Nodes {
		if t.nodes[node.ID] = node; holder != "" {
			t.holders[node.ID] = holder
		}
	}
}

// Nested returns the plan of an instance's children, or nil.
func (t *Topology) Nested(holder plan.InstanceID) *plan.Plan {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.nested[holder]
}

// HolderOf returns the instance whose child id is, or "".
func (t *Topology) HolderOf(id plan.InstanceID) plan.InstanceID {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.holders[t.instances[id].Node]
}

// Nodes returns the nodes of the plan, and of all that its instances hold.
func (t *Topology) Nodes() []*plan.Node {
	nodes := append([]*plan.Node{}, t.Plan().Nodes...)
	for _, record := range t.Records() {
		nodes = append(nodes, orEmpty(t.Nested(record.ID)).Nodes...)
	}
	return nodes
}

// Descendants returns all that an instance holds, each holder before its children.
func (t *Topology) Descendants(holder plan.InstanceID) []*store.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.nested[holder] == nil {
		return nil
	}
	return t.appendRecords(nil, t.nested[holder])
}

func (t *Topology) appendRecords(records []*store.Instance, p *plan.Plan) []*store.Instance {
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

// Within returns a copy of just the children of holder, or with "" of just the
// deployment's own instances. It costs no more than what it holds.
func (t *Topology) Within(holder plan.InstanceID) *Topology {
	t.mu.RLock()
	defer t.mu.RUnlock()
	p, counts := t.plan, t.counts
	if holder != "" {
		p, counts = orEmpty(t.nested[holder]), nil
	}
	var records []*store.Instance
	for _, node := range p.Nodes {
		for _, instance := range t.byNode[node.ID] {
			records = append(records, t.instances[instance.ID])
		}
	}
	part := New(p, records, counts)
	part.holder, part.blueprint = holder, t.blueprint
	return part
}
