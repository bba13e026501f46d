package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// provisioner follows which instances exist as a procedure is planned. Its topology is a copy, which has the states
// that the tasks so far will have left if no guard declines.
type provisioner struct {
	*builder
	helpers       map[plan.NodeID]bool
	ignoreFailure bool
	// sources leads back along the links.
	sources map[plan.InstanceID][]plan.InstanceID
	// changed holds the task that last made or deleted an instance, and hinges the guards that may spare it a delete.
	changed map[plan.InstanceID]graph.TaskID
	hinges  map[plan.InstanceID][]graph.TaskID
	// awaiting holds the first tasks of the chains that should follow an instance which steps are to make.
	awaiting []awaiting
}

type awaiting struct {
	instance plan.InstanceID
	task     graph.TaskID
}

func newProvisioner(b *builder, helpers []plan.NodeID, ignoreFailure bool) *provisioner {
	b.topology = b.topology.With(&graph.Edit{})
	p := &provisioner{
		builder: b, helpers: map[plan.NodeID]bool{}, ignoreFailure: ignoreFailure,
		sources: map[plan.InstanceID][]plan.InstanceID{}, changed: map[plan.InstanceID]graph.TaskID{},
		hinges: map[plan.InstanceID][]graph.TaskID{},
	}
	for _, id := range helpers {
		p.helpers[id] = true
	}
	for _, record := range b.topology.Records() {
		for _, link := range record.Links {
			p.sources[link.Target] = append(p.sources[link.Target], record.ID)
		}
	}
	return p
}

// made tells that an install would not run an instance's create again.
func (p *provisioner) made(id plan.InstanceID) bool {
	switch p.topology.Record(id).State {
	case lifecycle.Created, lifecycle.Configuring, lifecycle.Configured, lifecycle.Starting, lifecycle.Started:
		return true
	default:
		return false
	}
}

func (p *provisioner) exists(id plan.InstanceID) bool { return !p.topology.Record(id).State.Absent() }

func (p *provisioner) expect(id plan.InstanceID, state lifecycle.State) {
	p.topology.Update(id, func(record *model.Instance) { record.State = state })
}

func (p *provisioner) beginAfter(id plan.InstanceID, after []graph.TaskID) *chain {
	p.phase = after
	c := p.begin(p.topology.Record(id), "")
	p.phase = nil
	c.ignore = func(string) bool { return p.ignoreFailure }
	return c
}

// joinSince adds a task that follows first and all that have been added since.
func (p *provisioner) joinSince(first graph.TaskID) graph.TaskID {
	followed := make([]bool, len(p.graph.Tasks)-int(first))
	for _, task := range p.graph.Tasks[first:] {
		for _, before := range task.After {
			if before >= first {
				followed[before-first] = true
			}
		}
	}
	var ends []graph.TaskID
	for i := range followed {
		if !followed[i] {
			ends = append(ends, first+graph.TaskID(i))
		}
	}
	return p.add(graph.Task{After: ends})
}

// coverSince has each of guards cover first and all tasks that have been added since.
func (p *provisioner) coverSince(first graph.TaskID, guards []graph.TaskID) {
	for _, id := range guards {
		guard := p.graph.Tasks[id].Continuation.Guard
		for covered := first; int(covered) < len(p.graph.Tasks); covered++ {
			guard.Covers = append(guard.Covers, covered-id)
		}
	}
}

// change adds an instance's create or its delete, which sets its state even if it is not mapped.
func (p *provisioner) change(c *chain, task graph.Task) {
	p.followChange(c)
	if c.step(task); c.stage[0] == c.first {
		c.mark(task.Leave)
	}
	p.changed[c.record.ID] = c.stage[0]
	p.expect(c.record.ID, task.Leave)
}

func (p *provisioner) followChange(c *chain) {
	if earlier, changed := p.changed[c.record.ID]; changed {
		p.order(earlier, c.first)
	}
}

func (p *provisioner) installIn(c *chain) {
	p.followChange(c)
	c.follow(p.installOne(c.record, c.record.State, false))
	p.changed[c.record.ID] = c.stage[0]
	p.expect(c.record.ID, lifecycle.Started)
}

func (p *provisioner) uninstallIn(c *chain) {
	p.followChange(c)
	c.follow(p.uninstallOne(c.record, tolerateAll(p.ignoreFailure)))
	p.changed[c.record.ID] = c.stage[0]
	p.expect(c.record.ID, lifecycle.Deleted)
}

// orderAfterNamed settles awaiting: each follows the end of its instance's install if it is in installed, and else
// its making, as far as the order of the steps allows.
func (p *provisioner) orderAfterNamed(installed map[plan.InstanceID]graph.TaskID) {
	p.phase = nil
	for _, a := range p.awaiting {
		if end, has := installed[a.instance]; has && p.orderUnlessCyclic(end, a.task) {
			continue
		} else if made, has := p.changed[a.instance]; has {
			p.orderUnlessCyclic(made, a.task)
		}
	}
	p.awaiting = nil
}

// manages tells that an instance is made and deleted in the standard way, as no step is about it.
func (p performance) manages(id plan.InstanceID) bool {
	node := p.topology.Record(id).Node
	return p.helpers[node] || p.purpose != "" && !p.named[node]
}

// provide installs the managed instances that one is linked to, and returns the tasks that it must follow. Its own
// helpers begin after reached. What others may share begins with the procedure, so that no step waits for another's.
func (p performance) provide(id plan.InstanceID, reached graph.TaskID) []graph.TaskID {
	own := selection{}
	for _, link := range p.topology.Record(id).Links {
		own[link.Target] = p.helpers[p.topology.Record(link.Target).Node]
	}
	var provideFor func(id plan.InstanceID) []graph.TaskID
	provideFor = func(id plan.InstanceID) (ready []graph.TaskID) {
		for _, link := range p.topology.Record(id).Links {
			if !p.manages(link.Target) {
				continue
			}
			if p.topology.Record(link.Target).State != lifecycle.Started {
				after := append(provideFor(link.Target), p.start)
				if own[link.Target] {
					after = append(after, reached)
				}
				p.installManaged(link.Target, after)
			}
			if made, changed := p.changed[link.Target]; changed {
				ready = append(ready, made)
			}
		}
		return ready
	}
	return provideFor(id)
}

func (p performance) installManaged(id plan.InstanceID, after []graph.TaskID) {
	c := p.beginAfter(id, after)
	p.installIn(c)
	for _, link := range c.record.Links {
		if !p.manages(link.Target) {
			p.awaiting = append(p.awaiting, awaiting{link.Target, c.first})
		}
	}
}

// users returns all that leads to an instance through links, each before its targets. It is not whole, and needed is
// true, if one of them exists that goes does not accept.
func (p *provisioner) users(id plan.InstanceID, goes func(plan.InstanceID) bool) (all []plan.InstanceID, needed bool) {
	seen := selection{}
	var stays func(id plan.InstanceID) bool
	stays = func(id plan.InstanceID) bool {
		for _, source := range slices.Backward(p.sources[id]) {
			if seen[source] {
				continue
			}
			seen[source] = true
			if p.exists(source) && !goes(source) || stays(source) {
				return true
			}
			all = append(all, source)
		}
		return false
	}
	needed = stays(id)
	return all, needed
}

// removeUnused uninstalls an instance that nothing uses any more. If a guard spares one of its users, it stays too.
func (p *provisioner) removeUnused(id plan.InstanceID, after, guards []graph.TaskID) (ended []graph.TaskID) {
	users, needed := p.users(id, func(plan.InstanceID) bool { return false })
	if needed || !p.exists(id) {
		return nil
	}
	after, guards = slices.Clone(after), slices.Clone(guards)
	for _, user := range users {
		if deleted, changed := p.changed[user]; changed {
			after, guards = append(after, deleted), append(guards, p.hinges[user]...)
		}
	}
	p.hinges[id] = slices.Compact(slices.Sorted(slices.Values(guards)))
	c := p.beginAfter(id, after)
	p.uninstallIn(c)
	p.coverSince(c.first, p.hinges[id])
	return c.stage
}

// clearAway has an uninstall remove the managed instances that use one, and returns the tasks that it must follow.
func (p performance) clearAway(id plan.InstanceID, reached graph.TaskID, guards []graph.TaskID) (gone []graph.TaskID) {
	if p.purpose != plan.Uninstall {
		return nil
	}
	users, _ := p.users(id, func(plan.InstanceID) bool { return true })
	for _, user := range users {
		if !p.manages(user) {
			continue
		}
		p.removeUnused(user, []graph.TaskID{reached}, guards)
		if deleted, changed := p.changed[user]; changed {
			gone = append(gone, deleted)
		}
	}
	return gone
}

// release removes the helpers that only a deleted instance has needed, and returns the last tasks of that.
func (p *provisioner) release(id plan.InstanceID, seen selection) (ended []graph.TaskID) {
	seen[id] = true
	for _, link := range p.topology.Record(id).Links {
		if p.helpers[p.topology.Record(link.Target).Node] {
			ended = append(ended, p.removeUnused(link.Target, nil, nil)...)
		}
		if !p.exists(link.Target) && !seen[link.Target] {
			ended = append(ended, p.release(link.Target, seen)...)
		}
	}
	return ended
}
