package topology

import (
	"iter"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Update replaces an instance's record with a copy that change has altered.
// The copy shares its maps with the old record: change must replace them.
func (t *Topology) Update(id plan.InstanceID, change func(*model.Instance)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.update(id, change)
}

// SetSetback leaves the instance's version as it is, since no operation can read or write that field.
func (t *Topology) SetSetback(id plan.InstanceID, setback *model.Setback) {
	t.mu.Lock()
	defer t.mu.Unlock()
	record := *t.instances[id]
	record.Setback = setback
	t.instances[id] = &record
}

func (t *Topology) update(id plan.InstanceID, change func(*model.Instance)) {
	record := *t.instances[id]
	change(&record)
	record.Version++
	t.instances[id] = &record
}

// Touched is what an edit changed or removed.
type Touched struct {
	Instances []plan.InstanceID
	// Parents are the instances whose children's plan changed.
	Parents []plan.InstanceID
}

// editor carries out one edit.
type editor struct {
	*Topology
	Touched
	// members gathers the instances of each node whose index must be rebuilt.
	members map[plan.NodeID][]*plan.Instance
}

// Apply carries out an edit.
func (t *Topology) Apply(edit *graph.Edit) Touched {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := &editor{Topology: t, members: map[plan.NodeID][]*plan.Instance{}}
	for id, basis := range edit.Rebase {
		e.change(id, func(record *model.Instance) { record.Basis = basis })
	}
	e.retire(edit.Retire)
	for _, id := range edit.Remove {
		e.remove(id)
	}
	if edit.Switch != nil {
		e.switchPlan(edit.Switch)
	}
	maps.Copy(t.counts, edit.Counts)
	for _, instance := range edit.Relink {
		e.change(instance.ID, func(record *model.Instance) { record.Instance = *instance })
	}
	for _, id := range edit.Abandon {
		e.change(id, func(record *model.Instance) { record.Generation++ })
	}
	for _, id := range slices.Concat(edit.Renew, edit.Abandon) {
		e.dropChildren(id)
		e.change(id, func(record *model.Instance) {
			*record = model.Instance{
				Instance:   record.Instance,
				State:      lifecycle.Uninitialized,
				Version:    record.Version,
				Generation: record.Generation,
			}
		})
	}
	for _, instance := range edit.Add {
		e.touch(instance)
		t.instances[instance.ID] = model.NewInstance(instance)
		t.instances[instance.ID].Generation = e.nextGeneration(instance.Node)
		e.members[instance.Node] = append(e.members[instance.Node], instance)
	}
	for _, id := range edit.Restore {
		e.restore(id)
	}
	for id, values := range edit.Accept {
		e.change(id, func(record *model.Instance) { record.Basis, record.Values, record.Digests = nil, values, nil })
	}
	for id, uses := range edit.Acknowledge {
		e.change(id, func(record *model.Instance) { record.Uses = withSecrets(record.Uses, uses) })
	}
	for id, uses := range edit.Uses {
		e.change(id, func(record *model.Instance) { record.Uses = uses })
	}
	for id, debt := range edit.Owe {
		e.change(id, func(record *model.Instance) { record.Owed = debt })
	}
	for node, candidates := range e.members {
		t.reindex(node, candidates)
	}
	return e.Touched
}

func (e *editor) touch(instance *plan.Instance) {
	e.Instances = append(e.Instances, instance.ID)
	if _, seen := e.members[instance.Node]; !seen {
		e.members[instance.Node] = slices.Clone(e.byNode[instance.Node])
	}
}

// change passes over an instance that is outside a part of the deployment.
func (e *editor) change(id plan.InstanceID, change func(*model.Instance)) {
	if record := e.instances[id]; record != nil {
		e.touch(&record.Instance)
		e.update(id, change)
	}
}

func (e *editor) remove(id plan.InstanceID) {
	if record := e.instances[id]; record != nil {
		e.dropChildren(id)
		e.touch(&record.Instance)
		delete(e.instances, id)
		if record.Retired != nil {
			e.retired.remove(record)
		}
	}
}

// dropChildren forgets what an uninstall that ignored failures has left in a parent.
func (e *editor) dropChildren(parent plan.InstanceID) {
	children := e.nested[parent]
	if children == nil {
		return
	}
	for _, node := range children.Nodes {
		for _, instance := range e.byNode[node.ID] {
			e.remove(instance.ID)
		}
	}
	e.switchPlan(&graph.Switch{Parent: parent})
}

func (e *editor) switchPlan(to *graph.Switch) {
	old := e.nested[to.Parent]
	switch {
	case to.Parent == e.parent:
		old, e.plan, e.blueprint = e.plan, orEmpty(to.Plan), to.Blueprint
		clear(e.counts)
	case to.Plan == nil:
		delete(e.nested, to.Parent)
	default:
		e.nested[to.Parent] = to.Plan
	}
	for _, node := range orEmpty(old).Nodes {
		delete(e.nodes, node.ID)
		delete(e.parents, node.ID)
	}
	e.index(to.Parent, orEmpty(to.Plan))
	e.Parents = append(e.Parents, to.Parent)
}

func orEmpty(p *plan.Plan) *plan.Plan {
	if p == nil {
		return &plan.Plan{}
	}
	return p
}

func (t *Topology) reindex(node plan.NodeID, candidates []*plan.Instance) {
	current := candidates[:0]
	for _, candidate := range candidates {
		if record, present := t.instances[candidate.ID]; present {
			current = append(current, &record.Instance)
		}
	}
	slices.SortFunc(current, byIndex)
	t.byNode[node] = current
	if len(current) == 0 {
		delete(t.byNode, node)
	}
}

// With returns the topology as it will be after an edit, and leaves t as it is.
func (t *Topology) With(edit *graph.Edit) *Topology {
	t.mu.RLock()
	after := &Topology{
		parent:    t.parent,
		plan:      t.plan,
		blueprint: t.blueprint,
		nested:    maps.Clone(t.nested),
		parents:   maps.Clone(t.parents),
		nodes:     maps.Clone(t.nodes),
		instances: maps.Clone(t.instances),
		byNode:    maps.Clone(t.byNode),
		counts:    maps.Clone(t.counts),
		retired:   t.retired.clone(),
	}
	t.mu.RUnlock()
	after.Apply(edit)
	return after
}

// Through yields each task's position with the topology that the edits up to it
// leave, which holds until the next is asked for. It leaves t as it is.
func (t *Topology) Through(g graph.Graph) iter.Seq2[int, *Topology] {
	return func(yield func(int, *Topology) bool) {
		view := t
		for i, task := range g.Tasks {
			switch edit := task.Edit; {
			case edit == nil || len(edit.Add)+len(edit.Rebase)+len(edit.Retire)+len(edit.Restore) == 0 && edit.Switch == nil:
			case view == t:
				view = t.With(edit)
			default:
				view.Apply(edit)
			}
			if !yield(i, view) {
				return
			}
		}
	}
}

// AssumeStarted puts each instance in the state in which an install leaves it.
func (t *Topology) AssumeStarted() {
	for _, record := range t.Records() {
		t.Update(record.ID, func(record *model.Instance) { record.State = lifecycle.Started })
	}
}

// withSecrets returns uses with new digests for the secrets among the properties.
func withSecrets(uses []model.Use, digests map[string]string) []model.Use {
	others := slices.DeleteFunc(slices.Clone(uses), func(use model.Use) bool { return use.Operation == "" })
	return append(others, model.Use{Secrets: digests})
}
