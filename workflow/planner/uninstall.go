package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// tolerance tells whether an instance's operation may fail.
type tolerance func(record *model.Instance, operation string) bool

func tolerateAll(all bool) tolerance { return func(*model.Instance, string) bool { return all } }

func planUninstall(b *builder, p *parameters) error {
	selected, err := filter(b.topology, p)
	if err != nil {
		return err
	}
	tolerate, all := tolerateAll(p.flag("ignore_failure", false)), len(selected) == len(b.topology.Records())
	retired := slices.DeleteFunc(retiredIn(b.topology, ""), func(record *model.Instance) bool {
		return !all && !selected[record.Retired.Of]
	})
	chains := b.uninstall(b.outermost(selected), tolerate)
	if !p.flag(SkipHooks, false) {
		b.waitAtHooks(chains, wherePresent(b.outermost(selected)))
	}
	if len(retired) > 0 {
		b.deleteRetired(b.topology, retired, chains, tolerate)
		b.nextPhase(&graph.Edit{Remove: recordIDs(retired)})
	}
	if all {
		b.deleteSnapshots(tolerate, b.topology.Snapshots()...)
	}
	return nil
}

func planReinstall(b *builder, p *parameters) error {
	selected, err := filter(b.topology, p)
	if err == nil {
		b.reinstall(b.outermost(selected), p.flag("ignore_failure", false))
		b.healer().spread(b.outermost(selected))
	}
	return err
}

func (b *builder) reinstall(selected selection, ignoreFailure bool) {
	b.uninstall(selected, tolerateAll(ignoreFailure))
	b.nextPhase(nil)
	b.install(selected, true)
}

// uninstall adds the chains that delete the selected instances. A started
// instance outside the selection first unlinks from it.
func (b *builder) uninstall(selected selection, tolerate tolerance) map[plan.InstanceID]*chain {
	return b.takeDown(selected, func(record *model.Instance) []plan.Link { return linksInto(record, selected) }, tolerate)
}

// takeDown deletes the selected instances, each before its targets, and has the
// others undo their dropped links. Failing to unlink from what goes is ignored.
func (b *builder) takeDown(
	selected selection, dropped func(*model.Instance) []plan.Link, tolerate tolerance,
) map[plan.InstanceID]*chain {
	records := b.topology.Records()
	chains := make(map[plan.InstanceID]*chain, len(selected))
	for _, record := range records {
		if selected[record.ID] {
			chains[record.ID] = b.uninstallOne(record, tolerate)
			chains[record.ID].expectMore(len(selected))
		} else if links := dropped(record); len(links) > 0 && record.State == lifecycle.Started {
			c := b.begin(record, "")
			for _, link := range reversed(links) {
				c.ignore = func(operation string) bool { return selected[link.Target] || tolerate(record, operation) }
				if !b.topology.Record(link.Target).State.Absent() {
					c.relateInTurn(lifecycle.Unlink, []plan.Link{link})
				}
			}
			chains[record.ID] = c.end("")
		}
	}
	b.orderBeforeTargets(records, chains)
	return chains
}

func (b *builder) orderBeforeTargets(records []*model.Instance, chains map[plan.InstanceID]*chain) {
	b.bridge(records, chains)
	for _, record := range records {
		for _, link := range record.Links {
			if source, target := chains[record.ID], chains[link.Target]; source != nil && target != nil {
				b.order(source.last, target.first)
			}
		}
	}
}

func (b *builder) uninstallOne(record *model.Instance, tolerate tolerance) *chain {
	if record.State.Absent() {
		return b.begin(record, "").end("")
	}
	stopped := slices.Contains([]lifecycle.State{lifecycle.Stopped, lifecycle.Deleting, lifecycle.Configured},
		record.State)
	entry := lifecycle.Stopping
	if stopped {
		entry = ""
	}
	c := b.begin(record, entry)
	c.ignore = func(operation string) bool { return tolerate(record, operation) }
	links := reversed(record.Links)
	if !stopped && resides(b.facts, c.node) {
		c.relate(lifecycle.Unlink, links)
		links = nil
	}
	if !stopped {
		c.stop()
	}
	c.delete(links)
	return c.end(lifecycle.Deleted)
}

func (c *chain) stop() {
	c.run(lifecycle.ValidateDelete, lifecycle.StopMonitoring, lifecycle.Prestop)
	if c.node.Types.Is(plan.Compute) {
		c.takeDownHost()
	}
	c.step(graph.Task{Operation: lifecycle.Stop, Leave: lifecycle.Stopped})
}

func (c *chain) delete(links []plan.Link) {
	c.relate(lifecycle.Unlink, links)
	c.step(graph.Task{Operation: lifecycle.Delete, Enter: lifecycle.Deleting})
	c.run(lifecycle.Postdelete)
}
