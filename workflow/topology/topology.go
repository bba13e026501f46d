// Package topology is a deployment in memory: its plan and its instances,
// indexed for planners and for expressions.
//
// Its Go names are not promised to users.
package topology

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Topology may be read from any goroutine while one changes it. A change
// replaces records and never modifies them, so what a reader got stays valid.
type Topology struct {
	// parent is "" unless this is just the children of one instance.
	parent plan.InstanceID

	mu        sync.RWMutex // guards the fields below
	plan      *plan.Plan
	blueprint string
	// nested holds the plans of instances' children, and parents leads back from their nodes.
	nested    map[plan.InstanceID]*plan.Plan
	parents   map[plan.NodeID]plan.InstanceID
	nodes     map[plan.NodeID]*plan.Node
	instances map[plan.InstanceID]*model.Instance
	byNode    map[plan.NodeID][]*plan.Instance
	counts    map[string]int
	// retired indexes those of instances that are in no plan, and so not in byNode.
	retired retiredIndex
}

// New indexes a deployment. Counts holds those that differ from the plan's.
func New(p *plan.Plan, instances []*model.Instance, counts map[string]int) *Topology {
	t := &Topology{
		plan:      p,
		nodes:     make(map[plan.NodeID]*plan.Node, len(p.Nodes)),
		instances: make(map[plan.InstanceID]*model.Instance, len(instances)),
		byNode:    make(map[plan.NodeID][]*plan.Instance, len(p.Nodes)),
		counts:    map[string]int{},
		nested:    map[plan.InstanceID]*plan.Plan{},
		parents:   map[plan.NodeID]plan.InstanceID{},
	}
	maps.Copy(t.counts, counts)
	t.index("", p)
	for _, instance := range instances {
		t.instances[instance.ID] = instance
		if instance.Retired != nil {
			t.retired.add(instance)
			continue
		}
		// A copy lets the record go once it has been replaced.
		t.byNode[instance.Node] = append(t.byNode[instance.Node], new(instance.Instance))
	}
	for _, siblings := range t.byNode {
		slices.SortFunc(siblings, byIndex)
	}
	return t
}

// Fresh returns a deployment of p for which nothing exists yet.
func Fresh(p *plan.Plan, instances []*plan.Instance) *Topology {
	records := make([]*model.Instance, len(instances))
	for i, instance := range instances {
		records[i] = model.NewInstance(instance)
	}
	return New(p, records, nil)
}

// Restore returns a deployment as it was stored, with the plans of its instances' children.
func Restore(
	p *plan.Plan, blueprint string, instances []*model.Instance, counts map[string]int,
	nested map[plan.InstanceID]*plan.Plan,
) *Topology {
	t := New(p, instances, counts)
	t.blueprint, t.nested = blueprint, nested
	for parent, children := range nested {
		t.index(parent, children)
	}
	return t
}

func byIndex(a, b *plan.Instance) int {
	return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.ID, b.ID))
}

// Plan returns the deployment's plan.
func (t *Topology) Plan() *plan.Plan {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.plan
}

// Blueprint returns the id of the blueprint that the plan was made from.
func (t *Topology) Blueprint() string {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.blueprint
}

// Node returns nil for an unknown id.
func (t *Topology) Node(id plan.NodeID) *plan.Node {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.nodes[id]
}

// Record returns nil for an unknown id.
func (t *Topology) Record(id plan.InstanceID) *model.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.instances[id]
}

// Instance returns nil for an unknown id.
func (t *Topology) Instance(id plan.InstanceID) *plan.Instance {
	if record := t.Record(id); record != nil {
		return &record.Instance
	}
	return nil
}

// NodeOf returns the node of a known instance, or what a retired generation was made from.
func (t *Topology) NodeOf(id plan.InstanceID) *plan.Node {
	record := t.Record(id)
	if record.Retired != nil {
		return record.Basis.Node
	}
	return t.Node(record.Node)
}

// RuntimeProperties returns nil for an unknown id. Until a successor has
// started, they are those of the generation that is still in service.
func (t *Topology) RuntimeProperties(id plan.InstanceID) value.Map {
	record := t.Record(id)
	if record == nil {
		return nil
	}
	if record.State != lifecycle.Started {
		for _, earlier := range slices.Backward(t.Generations(record.Node)) {
			if earlier.Retired.Of == id && earlier.State == lifecycle.Started && !earlier.Owed.Halted {
				return earlier.Runtime
			}
		}
	}
	return record.Runtime
}

// InstancesOf returns a node's instances, oldest first.
func (t *Topology) InstancesOf(id plan.NodeID) []*plan.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byNode[id]
}

// Records returns all instances in the order of their nodes, each parent before
// its children. Retired generations are not among them.
func (t *Topology) Records() []*model.Instance {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.appendRecords(make([]*model.Instance, 0, len(t.instances)), t.plan)
}

// Size counts the nodes and the instances.
func (t *Topology) Size() model.Size {
	t.mu.RLock()
	defer t.mu.RUnlock()
	size := model.Size{Nodes: len(t.nodes), Instances: len(t.instances), States: map[lifecycle.State]int{}}
	for _, record := range t.instances {
		size.States[record.State]++
		if inSnapshot(record) {
			size.Nodes--
		} else {
			size.CountFindings(record)
		}
	}
	return size
}

// Len counts the instances, retired ones too. Unlike Size it does not look at each.
func (t *Topology) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.instances)
}

// Counts returns the present count of each node or group that has been scaled.
func (t *Topology) Counts() map[string]int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return maps.Clone(t.counts)
}

// Count returns the present count of a node or group that declares counts.
func (t *Topology) Count(name string, declared plan.Counts) int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if count, scaled := t.counts[name]; scaled {
		return count
	}
	return declared.Default
}

// Activity sums up the instances' states as availability rules name them.
type Activity struct{ All, None, Partial bool }

// Activity tells whether all instances are started, none is, or some exist.
func (t *Topology) Activity() Activity {
	started, present := 0, 0
	records := t.Records()
	for _, record := range records {
		if record.State == lifecycle.Started {
			started++
		}
		if !record.State.Absent() {
			present++
		}
	}
	for _, record := range t.Aside() {
		if !record.State.Absent() {
			present++
		}
	}
	all := started == len(records)
	return Activity{All: all, None: started == 0, Partial: !all && present > 0}
}

// workflowRestarts is how often a custom workflow's function is run again when its process dies.
const workflowRestarts = 5

// Mapping returns the operation that a task runs, if the blueprint maps it.
func (t *Topology) Mapping(task *graph.Task) (plan.Operation, bool) {
	if task.Continuation != nil && task.Continuation.Kind.AsksHeat() {
		return plan.Operation{Function: task.Operation}, true
	} else if task.Continuation != nil {
		return plan.Operation{Function: task.Operation, MaxRetries: new(0)}, true
	}
	if task.RunsWorkflow() {
		plugin := t.Plan().Workflows[task.Operation].Plugin
		return plan.Operation{Plugin: plugin, Function: task.Function, MaxRetries: new(workflowRestarts)}, true
	}
	node := t.NodeOf(task.Instance).WithSecrets()
	if basis := t.Record(task.Instance).BasisFor(task.Operation); basis != nil {
		node = basis.Node
	}
	if task.Function != "" {
		create := node.Operations[lifecycle.Create]
		operation := plan.Operation{Plugin: create.Plugin, Function: task.Function, Executor: create.Executor}
		switch task.Operation {
		case lifecycle.Suspend, lifecycle.Resume, lifecycle.Take, lifecycle.Claim:
			operation.Inputs = create.Inputs
		case plugins.Halt:
			operation.Inputs = node.Operations[lifecycle.Stop].Inputs
		case lifecycle.Abandon: // the inputs may hold the credentials
			operation.Inputs = node.Operations[lifecycle.Delete].Inputs
		}
		return operation, true
	}
	operations := node.Operations
	if link := task.Link; link != nil {
		operations = node.Relationships[link.Relationship].SourceOperations
		if link.OnTarget {
			operations = node.Relationships[link.Relationship].TargetOperations
		}
	}
	operation, mapped := operations[cmp.Or(task.Adopts, task.Operation)]
	if task.Adopts != "" {
		operation.Executor = plan.OnManager
	}
	if task.FollowUp != nil {
		operation.Function = task.FollowUp.Function
	}
	if task.Request != nil && task.Request.Retries != nil {
		operation.MaxRetries = task.Request.Retries
	}
	return operation, mapped
}
