package planner

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func planInstall(b *builder, p *parameters) error {
	selected, err := filter(b.topology, p)
	if err == nil {
		selected = b.outermost(selected)
		b.waitAtHooks(b.install(selected, false), whereUnmade(selected))
	}
	return err
}

// install adds the chains that bring the selected instances from their stored
// states, or with afresh from nothing, to started. A started instance outside
// the selection establishes its links into it.
func (b *builder) install(selected selection, afresh bool) map[plan.InstanceID]*chain {
	records := b.topology.Records()
	awaited := awaitedNodes(b.topology.Plan())
	chains := make(map[plan.InstanceID]*chain, len(selected))
	for _, record := range records {
		if selected[record.ID] {
			state := record.State
			if afresh {
				state = lifecycle.Uninitialized
			}
			chains[record.ID] = b.installOne(record, state, awaited[record.Node])
			chains[record.ID].expectMore(len(selected))
		} else if links := linksInto(record, selected); len(links) > 0 && record.State == lifecycle.Started {
			c := b.begin(record, "")
			c.relateInTurn(lifecycle.Establish, links)
			chains[record.ID] = c.end("")
		}
	}
	b.orderAfterTargets(records, chains)
	return chains
}

func (b *builder) orderAfterTargets(records []*model.Instance, chains map[plan.InstanceID]*chain) {
	b.bridge(records, chains)
	for _, record := range records {
		for _, link := range record.Links {
			if source, target := chains[record.ID], chains[link.Target]; source != nil && target != nil {
				b.order(target.readyFor(source.node.Relationships[link.Relationship]), source.first)
			}
		}
	}
}

func (b *builder) installOne(record *model.Instance, state lifecycle.State, awaited bool) *chain {
	const prepare, create, configure, start, nothing = 0, 1, 2, 3, 4
	from, entry := prepare, lifecycle.State("")
	switch state {
	case lifecycle.Creating:
		from = create
	case lifecycle.Created, lifecycle.Configuring:
		from = configure
	case lifecycle.Configured, lifecycle.Starting:
		from = start
	case lifecycle.Started:
		from = nothing
	default:
		entry = lifecycle.Initializing
	}
	c := b.begin(record, entry)
	if awaited {
		c.ran = map[string]graph.TaskID{}
	}
	switch from {
	case prepare:
		c.run(lifecycle.ValidateCreate, lifecycle.Precreate)
		fallthrough
	case create:
		c.step(graph.Task{Operation: lifecycle.Create, Enter: lifecycle.Creating, Leave: lifecycle.Created})
		fallthrough
	case configure:
		c.relate(lifecycle.Preconfigure, record.Links)
		c.step(graph.Task{Operation: lifecycle.Configure, Enter: lifecycle.Configuring, Leave: lifecycle.Configured})
		fallthrough
	case start:
		c.relate(lifecycle.Postconfigure, record.Links)
		c.step(graph.Task{Operation: lifecycle.Start, Enter: lifecycle.Starting})
		if c.node.Types.Is(plan.Compute) {
			c.bringUpHost()
		}
		c.run(lifecycle.Poststart, lifecycle.StartMonitoring)
		c.relate(lifecycle.Establish, record.Links)
		return c.end(lifecycle.Started).converging()
	default:
		return c.end("")
	}
}

// awaitedOperation returns the one operation of its target that a relationship
// waits for, or "" if it waits for the whole target.
func awaitedOperation(r plan.Relationship) string {
	name, _ := r.Properties["operation"].(string)
	if name == "" || strings.Contains(name, ".") {
		return name
	}
	return lifecycle.Prefix + "lifecycle." + name
}

func awaitedNodes(p *plan.Plan) map[plan.NodeID]bool {
	awaited := map[plan.NodeID]bool{}
	for _, node := range p.Nodes {
		for _, relationship := range node.Relationships {
			if awaitedOperation(relationship) != "" {
				awaited[relationship.Target] = true
			}
		}
	}
	return awaited
}

// readyFor returns the task after which the source of r may begin.
func (c *chain) readyFor(r plan.Relationship) graph.TaskID {
	if id, ok := c.ran[awaitedOperation(r)]; ok {
		return id
	}
	return c.last
}
