package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// builder makes a graph in phases, each of which follows all of the one before.
type builder struct {
	topology *topology.Topology
	suffix   func() string
	facts    Facts
	graph    graph.Graph
	// execution and revision are as in Request.
	execution string
	revision  int
	// phase is the last task of the previous phase, if there was one.
	phase []graph.TaskID
	// tails are the ends of the present phase's chains.
	tails []graph.TaskID
}

func newBuilder(t *topology.Topology) *builder { return &builder{topology: t} }

func (b *builder) add(task graph.Task) graph.TaskID {
	b.graph.Tasks = append(b.graph.Tasks, task)
	return graph.TaskID(len(b.graph.Tasks) - 1)
}

func (b *builder) order(first, second graph.TaskID) {
	b.graph.Tasks[second].After = append(b.graph.Tasks[second].After, first)
}

// orderUnlessCyclic is order for tasks of the present phase, and tells whether it could.
func (b *builder) orderUnlessCyclic(first, second graph.TaskID) bool {
	seen := map[graph.TaskID]bool{first: true}
	for queue := []graph.TaskID{first}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == second {
			return false
		}
		for _, before := range b.graph.Tasks[queue[0]].After {
			if !seen[before] && !slices.Contains(b.phase, before) {
				seen[before], queue = true, append(queue, before)
			}
		}
	}
	b.order(first, second)
	return true
}

// nextPhase waits for all that has been added, and then makes edit, if any.
func (b *builder) nextPhase(edit *graph.Edit) {
	b.phase = []graph.TaskID{b.add(graph.Task{After: slices.Concat(b.phase, b.tails), Edit: edit})}
	b.tails = nil
}

// chain is one instance's sequence of stages within a phase.
type chain struct {
	*builder
	record *model.Instance
	node   *plan.Node
	// ignore tells which operations may fail.
	ignore      func(operation string) bool
	first, last graph.TaskID
	// stage holds the tasks that the next one must follow.
	stage []graph.TaskID
	// ran finds the task of each node operation, for those who wait for one.
	ran map[string]graph.TaskID
	// lodgers are the residents in the instance that an update has yet to come to, targets first.
	lodgers []plan.InstanceID
	// lenient lets a resident's old generation fail to stop or go.
	lenient bool
}

func (b *builder) begin(record *model.Instance, state lifecycle.State) *chain {
	first := b.add(graph.Task{After: slices.Clone(b.phase), Instance: record.ID, Enter: state})
	return &chain{
		builder: b,
		record:  record,
		node:    b.topology.NodeOf(record.ID),
		first:   first,
		stage:   []graph.TaskID{first},
	}
}

func (c *chain) end(state lifecycle.State) *chain {
	c.last = c.mark(state)
	c.tails = append(c.tails, c.last)
	return c
}

// expectMore makes room for a chain like c for each of its node's other instances, up to limit. To
// grow a huge graph bit by bit takes longer than to plan it.
func (c *chain) expectMore(limit int) {
	if siblings := c.topology.InstancesOf(c.record.Node); len(siblings) > 1 && siblings[0].ID == c.record.ID {
		c.graph.Tasks = slices.Grow(c.graph.Tasks, min(len(siblings), limit)*int(c.last-c.first+1))
	}
}

// follow has the chain go on with all of another one.
func (c *chain) follow(next *chain) {
	for _, id := range c.stage {
		c.order(id, next.first)
	}
	c.stage = []graph.TaskID{next.last}
}

// edit adds a stage that changes the topology.
func (c *chain) edit(edit *graph.Edit) {
	c.stage = []graph.TaskID{c.add(graph.Task{After: c.stage, Edit: edit})}
}

// converging has the end of the chain tell that its instance matches its node.
func (c *chain) converging() *chain {
	c.graph.Tasks[c.last].Converges = true
	return c
}

// bridge gives an empty chain to each instance that lies between two that have
// one, so that their order holds through it.
func (b *builder) bridge(records []*model.Instance, chains map[plan.InstanceID]*chain) {
	if len(chains) == len(records) {
		return
	}
	visited := selection{}
	var leadsToChain func(record *model.Instance) bool
	leadsToChain = func(record *model.Instance) bool {
		if !visited[record.ID] {
			visited[record.ID] = true
			leads := false
			for _, link := range record.Links {
				leads = leadsToChain(b.topology.Record(link.Target)) || leads
			}
			if leads && chains[record.ID] == nil {
				chains[record.ID] = b.begin(record, "").end("")
			}
		}
		return chains[record.ID] != nil
	}
	for _, record := range records {
		if chains[record.ID] != nil {
			leadsToChain(record)
		}
	}
}

// mark ends the present stage with a task that only sets a state, if any.
func (c *chain) mark(state lifecycle.State) graph.TaskID {
	id := c.add(graph.Task{After: c.stage, Instance: c.record.ID, Leave: state})
	c.stage = []graph.TaskID{id}
	return id
}

// run adds each of the node's operations that is mapped as a stage.
func (c *chain) run(operations ...string) {
	for _, operation := range operations {
		c.step(graph.Task{Operation: operation})
	}
}

// step adds task as a stage, unless its operation is unmapped.
func (c *chain) step(task graph.Task) {
	if id, mapped := c.operation(task); mapped {
		c.stage = []graph.TaskID{id}
		if c.ran != nil {
			c.ran[task.Operation] = id
		}
	}
}

func (c *chain) operation(task graph.Task) (graph.TaskID, bool) {
	task.Instance = c.record.ID
	mapping, mapped := c.topology.Mapping(&task)
	if !mapped {
		return 0, false
	}
	task.After = slices.Clip(c.stage)
	task.IgnoreFailure = c.ignore != nil && c.ignore(task.Operation)
	task.OnAgent = mapping.Executor != plan.OnManager && hasAgent(c.topology, task.Self())
	return c.add(task), true
}

// relate runs a relationship operation on links, one target node at a time.
// Both sides, and all the instances of one target node, run in parallel.
func (c *chain) relate(operation string, links []plan.Link) {
	var stage []graph.TaskID
	for i, link := range links {
		for _, onTarget := range []bool{false, true} {
			task := graph.Task{Operation: operation, Link: &graph.Link{Link: link, OnTarget: onTarget}}
			if id, mapped := c.operation(task); mapped {
				stage = append(stage, id)
			}
		}
		if i+1 < len(links) && c.targetNode(links[i+1]) == c.targetNode(link) || len(stage) == 0 {
			continue
		}
		// Joining keeps the edges between two wide stages from multiplying.
		c.stage, stage = stage, nil
		if len(c.stage) > 2 {
			c.mark("")
		}
	}
}

// relateInTurn runs one operation at a time, as an instance that stays does
// when its targets come and go: each may rewrite the same configuration.
func (c *chain) relateInTurn(operation string, links []plan.Link) {
	for _, link := range links {
		c.step(graph.Task{Operation: operation, Link: &graph.Link{Link: link}})
		c.step(graph.Task{Operation: operation, Link: &graph.Link{Link: link, OnTarget: true}})
	}
}

func (c *chain) targetNode(link plan.Link) plan.NodeID {
	return c.node.Relationships[link.Relationship].Target
}

func linksInto(record *model.Instance, selected selection) (links []plan.Link) {
	for _, link := range record.Links {
		if selected[link.Target] {
			links = append(links, link)
		}
	}
	return links
}

func reversed(links []plan.Link) []plan.Link {
	links = slices.Clone(links)
	slices.Reverse(links)
	return links
}
