package planner

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// AdoptionFacts is what taking over another manager's instances must know.
type AdoptionFacts interface {
	Facts
	// Adopts tells whether an operation's plugin has anything to take over for it.
	Adopts(plan.Operation) bool
	// Downloads guesses which of the blueprint's files an operation has read, beside its own code.
	Downloads(*plan.Node, plan.Operation) []string
}

// planAdopt has plugins claim what the instances stand for, and then records what those were made from.
func planAdopt(b *builder, _ *parameters) error {
	facts, knows := b.facts.(AdoptionFacts)
	if !knows {
		return nil
	}
	records, chains := b.topology.Records(), map[plan.InstanceID]*chain{}
	for _, record := range records {
		if tasks := AdoptionTasks(facts, b.topology, record); len(tasks) > 0 {
			c := b.begin(record, "")
			for _, task := range tasks {
				c.step(task)
			}
			chains[record.ID] = c.end("")
		}
	}
	if len(chains) == 0 {
		b.recordAdopted()
		return nil
	}
	b.orderAfterTargets(records, chains)
	// A plugin may restate runtime properties, which others read.
	b.then(graph.RecordAdopted, graph.Continuation{})
	return nil
}

func (b *builder) recordAdopted() {
	if facts, knows := b.facts.(AdoptionFacts); knows {
		b.nextPhase(Adopted(facts, b.topology))
	}
}

// AdoptionTasks returns those that take over an instance, in their order.
func AdoptionTasks(facts AdoptionFacts, t *topology.Topology, record *model.Instance) (tasks []graph.Task) {
	eachInstalled(t, record, func(task graph.Task, mapping plan.Operation) {
		if facts.Adopts(mapping) {
			task.Operation, task.Adopts = lifecycle.Adopt, task.Operation
			tasks = append(tasks, task)
		}
	})
	return tasks
}

// installStages gives the operations of an install in their order, each with the states before it has ended.
var installStages = []struct {
	operations []string
	pending    []lifecycle.State
}{
	{[]string{lifecycle.Precreate, lifecycle.Create}, []lifecycle.State{lifecycle.Initializing}},
	{[]string{lifecycle.Preconfigure, lifecycle.Configure}, []lifecycle.State{
		lifecycle.Creating, lifecycle.Created, lifecycle.Configuring,
	}},
	{[]string{
		lifecycle.Postconfigure, lifecycle.Start, lifecycle.InstallMonitor, lifecycle.StartMonitor, lifecycle.Poststart,
		lifecycle.StartMonitoring, lifecycle.Establish,
	}, []lifecycle.State{lifecycle.Configured, lifecycle.Starting}},
}

// eachInstalled visits the mapped operations that have made an instance what it is. A create
// counts once it has begun, as it may have left a resource.
func eachInstalled(t *topology.Topology, record *model.Instance, visit func(graph.Task, plan.Operation)) {
	visitMapped := func(task graph.Task) {
		if mapping, mapped := t.Mapping(&task); mapped {
			visit(task, mapping)
		}
	}
	for _, stage := range installStages {
		if record.State.Absent() || slices.Contains(stage.pending, record.State) {
			return
		}
		for _, operation := range stage.operations {
			task := graph.Task{Instance: record.ID, Operation: operation}
			if !slices.Contains([]string{lifecycle.Preconfigure, lifecycle.Postconfigure, lifecycle.Establish}, operation) {
				visitMapped(task)
				continue
			}
			for _, link := range record.Links {
				for _, onTarget := range []bool{false, true} {
					task.Link = &graph.Link{Link: link, OnTarget: onTarget}
					visitMapped(task)
				}
			}
		}
	}
}

// Adopted returns the edit that records what an install would have. It leaves what is on record already.
func Adopted(facts AdoptionFacts, t *topology.Topology) *graph.Edit {
	edit := &graph.Edit{Accept: map[plan.InstanceID]value.Map{}, Uses: map[plan.InstanceID][]graph.Use{}}
	for _, record := range t.Records() {
		if record.State.Absent() || record.Basis != nil || len(record.Values)+len(record.Digests)+len(record.Uses) > 0 {
			continue
		}
		if facts.Reviser(t.Node(record.Node)) != nil {
			edit.Accept[record.ID] = Values(facts, t, record.ID)
		} else {
			edit.Uses[record.ID] = usesOf(facts, t, record)
		}
	}
	maps.DeleteFunc(edit.Accept, func(_ plan.InstanceID, values value.Map) bool { return len(values) == 0 })
	maps.DeleteFunc(edit.Uses, func(_ plan.InstanceID, uses []graph.Use) bool { return len(uses) == 0 })
	return edit
}

func usesOf(facts AdoptionFacts, t *topology.Topology, record *model.Instance) (uses []graph.Use) {
	node := t.Node(record.Node)
	eachInstalled(t, record, func(task graph.Task, mapping plan.Operation) {
		use := graph.Use{
			Operation: task.Operation, Files: map[string]string{},
			Secrets: SecretDigests(facts, t, record.ID, mapping.Inputs),
		}
		if task.Link != nil {
			use.Target, use.OnTarget = task.Link.Target, task.Link.OnTarget
		}
		for _, name := range facts.Downloads(t.NodeOf(task.Self()), mapping) {
			use.Files[name] = facts.FileDigest(name)
		}
		uses = append(uses, use)
	})
	if len(uses) > 0 {
		uses = append(uses, graph.Use{Secrets: SecretDigests(facts, t, record.ID, node.Properties)})
	}
	return slices.DeleteFunc(uses, func(use graph.Use) bool { return len(use.Files)+len(use.Secrets) == 0 })
}
