package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/graph"
	"github.com/cfy-go/cfy-go/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/store"
)

// tolerance tells whether an instance's operation may fail.
type tolerance func(record *store.Instance, operation string) bool

func tolerateAll(all bool) tolerance { return func(*store.Instance, string) bool { return all } }

func planUninstall(b *builder, p *parameters) error {
	selected, err := filter(b.topology, p)
	if err == nil {
		b.uninstall(selected, tolerateAll(p.flag("ignore_failure", false)))
	}
	return err
}

func planReinstall(b *builder, p *parameters) error {
	selected, err := filter(b.topology, p)
	if err == nil {
		b.reinstall(selected, p.flag("ignore_failure", false))
	}
	return err
}

func (b *builder) reinstall(selected selection, ignoreFailure bool) {
	b.uninstall(selected, tolerateAll(ignoreFailure))
	b.nextPhase(nil)
	b.install(selected, true)
}

// uninstall adds the chains that delete the selected instances, each before
// its targets. A started instance outside the selection first unlinks from it.
func (b *builder) uninstall(selected selection, tolerate tolerance) {
	records := b.topology.Records()
	chains := make(map[plan.InstanceID]*chain, len(selected))
	for _, record := range records {
		if selected[record.ID] {
			chains[record.ID] = b.uninstallOne(record, tolerate)
		} else if links := linksInto(record, selected); len(links) > 0 && record.State == lifecycle.Started {
			c := b.begin(record, "")
			c.ignore = func(string) bool { return true }
			c.relateInTurn(lifecycle.Unlink, reversed(b.existing(links)))
			chains[record.ID] = c.end("")
		}
	}
	for _, record := range records {
		source := chains[record.ID]
		for _, link := range record.Links {
			if source != nil && selected[link.Target] {
				b.order(source.last, chains[link.Target].first)
			}
		}
	}
}

func (b *builder) existing(links []plan.Link) []plan.Link {
	return slices.DeleteFunc(links, func(link plan.Link) bool { return b.topology.Record(link.Target).State.Absent() })
}

func (b *builder) uninstallOne(record *store.Instance, tolerate tolerance) *chain {
	if record.State.Absent() {
		return b.begin(record, "").end("")
	}
	stopped := slices.Contains([]lifecycle.State{lifecycle.Stopped, lifecycle.Deleting, lifecycle.Configured}, record.State)
	entry := lifecycle.Stopping
	if stopped {
		entry = ""
	}
	c := b.begin(record, entry)
	c.ignore = func(operation string) bool { return tolerate(record, operation) }
	if !stopped {
		c.run(lifecycle.ValidateDelete, lifecycle.StopMonitoring, lifecycle.Prestop)
		if c.node.Types.Is(plan.Compute) {
			c.takeDownHost()
		}
		c.step(graph.Task{Operation: lifecycle.Stop, Leave: lifecycle.Stopped})
	}
	c.relate(lifecycle.Unlink, reversed(record.Links))
	c.step(graph.Task{Operation: lifecycle.Delete, Enter: lifecycle.Deleting})
	c.run(lifecycle.Postdelete)
	return c.end(lifecycle.Deleted)
}
