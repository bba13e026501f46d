package planner

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// farewell is how long an operation may try to reach a host that is broken.
const farewell = 10 * time.Second

// HeartbeatFailure is the diagnose_value for an instance that has fallen silent.
const HeartbeatFailure = "heart-beat-failure"

func planHeal(b *builder, p *parameters) error {
	scope := selection{}
	if id := plan.InstanceID(p.text("node_instance_id")); id == "" {
		for _, record := range b.topology.Records() {
			scope[record.ID] = true
		}
	} else if record := b.topology.Record(id); record == nil {
		return fmt.Errorf("node_instance_id: the deployment has no instance %q", id)
	} else if record.Retired != nil {
		return errRetired(record)
	} else {
		scope[id] = true
		if record.Host != "" {
			scope[record.Host] = true
		}
	}
	if activity := b.topology.Activity(); !activity.All && !activity.Partial {
		return errNotInstalled
	}
	b.healer().addContents(scope)
	if p.flag("force_reinstall", false) {
		b.healer().revive(scope, p)
		b.healer().spread(scope)
		return nil
	}
	for id := range maps.Clone(scope) {
		for _, child := range b.topology.Descendants(id) {
			scope[child.ID] = true
		}
	}
	if p.flag("check_status", true) {
		b.sweeper().check(scope, lifecycle.CheckStatus, false)
	}
	suspects := b.healer().suspects(p, scope)
	if p.flag("allow_reinstall", true) {
		b.healer().previewHeal(suspects)
	} else {
		b.healer().previewSpread(b.healer().healedInside(slices.Collect(maps.Keys(suspects))))
	}
	b.then(graph.HealBroken, graph.Continuation{Parameters: p.values, Instances: slices.Sorted(maps.Keys(suspects))})
	return nil
}

// healer plans the repair of broken instances, and previews how far it may spread.
type healer struct{ *builder }

func (b *builder) healer() healer { return healer{b} }

// addContents adds all that is contained in the selected instances.
func (b healer) addContents(selected selection) {
	var within func(record *model.Instance) bool
	within = func(record *model.Instance) bool {
		relationships := b.topology.Node(record.Node).Relationships
		return selected[record.ID] || slices.ContainsFunc(record.Links, func(link plan.Link) bool {
			return relationships[link.Relationship].Types.Is(plan.ContainedIn) && within(b.topology.Record(link.Target))
		})
	}
	for _, record := range b.topology.Records() {
		if within(record) {
			selected[record.ID] = true
		}
	}
}

func (b healer) mapped(record *model.Instance, operation string) bool {
	_, mapped := b.topology.Node(record.Node).Operations[operation]
	return mapped
}

// healBroken lets those that have a heal operation try it.
func (b healer) healBroken(p *parameters, suspects selection) error {
	healable, lost := selection{}, selection{}
	records := b.topology.Records()
	for _, record := range records {
		switch {
		case !suspects[record.ID]:
		case fellSilent(record, p) && record.Broken == "":
			lost[record.ID] = true
		case !b.presumedBroken(record, p) && describeBroken(record) == nil:
		case b.healable(record):
			healable[record.ID] = true
		default:
			lost[record.ID] = true
		}
	}
	b.addContents(lost)
	chains := map[plan.InstanceID]*chain{}
	for _, record := range records {
		if healable[record.ID] && !lost[record.ID] {
			c := b.begin(record, "")
			c.run(lifecycle.Preheal)
			c.step(graph.Task{Operation: lifecycle.Heal, Check: true})
			c.run(lifecycle.Postheal)
			chains[record.ID] = c.end("")
		}
	}
	if len(chains) == 0 {
		return b.reinstallBroken(p, lost)
	}
	b.orderAfterTargets(records, chains)
	parameters := maps.Clone(p.values)
	parameters[triedKey] = anyList(slices.Sorted(maps.Keys(chains)))
	b.then(graph.ReinstallBroken, graph.Continuation{Parameters: parameters, Instances: slices.Sorted(maps.Keys(lost))})
	return nil
}

// triedKey is the continuation's parameter that lists those whose heal operation has run.
const triedKey = "tried"

func anyList[T ~string](ids []T) []any {
	list := []any{}
	for _, id := range ids {
		list = append(list, string(id))
	}
	return list
}

func (b healer) reinstallBroken(p *parameters, lost selection) error {
	var mended []plan.InstanceID
	for _, id := range p.list(triedKey) {
		if id := plan.InstanceID(id); b.topology.Record(id).Broken != "" {
			lost[id] = true
		} else {
			mended = append(mended, id)
		}
	}
	changed := b.healedInside(mended)
	if len(lost) == 0 {
		if len(changed) > 0 {
			b.spread(changed)
		}
		return nil
	}
	if !p.flag("allow_reinstall", true) {
		return fmt.Errorf("%s must be reinstalled, and allow_reinstall is false", slices.Sorted(maps.Keys(lost)))
	}
	b.addContents(lost)
	b.revive(lost, p)
	maps.Copy(changed, lost)
	b.spread(changed)
	return nil
}

func (b healer) revive(selected selection, p *parameters) {
	first, ignore := len(b.graph.Tasks), p.flag("ignore_failure", true)
	b.reinstall(b.outermost(selected), ignore)
	for i := first; i < len(b.graph.Tasks); i++ {
		if task := &b.graph.Tasks[i]; task.IgnoreFailure && b.needsBrokenHost(task) {
			task.Timeout = farewell
		}
	}
}

func (b healer) healedInside(healed []plan.InstanceID) selection {
	return selectIDs(slices.DeleteFunc(healed, func(id plan.InstanceID) bool {
		return !b.healsInside(b.topology.Record(id))
	}))
}

// needsBrokenHost tells that an operation is likely to wait in vain for SSH or an agent.
func (b healer) needsBrokenHost(task *graph.Task) bool {
	record := b.topology.Record(task.Self())
	if host := b.topology.Record(record.Host); host == nil || host.Broken == "" {
		return false
	}
	onHost := record.ID != record.Host && goesWithHost(b.facts, b.topology.Node(record.Node))
	return onHost || task.OnAgent || task.Operation == lifecycle.StopAgent || task.Operation == lifecycle.StopAgentBus
}

func planRollback(b *builder, p *parameters) error {
	selected, err := filter(b.topology, p)
	if err != nil {
		return err
	}
	selected = b.outermost(selected)
	if p.flag("full_rollback", false) {
		b.uninstall(selected, tolerateAll(true))
		return nil
	}
	records, chains := b.topology.Records(), map[plan.InstanceID]*chain{}
	for _, record := range records {
		if selected[record.ID] {
			chains[record.ID] = b.healer().rollBackOne(record)
		}
	}
	b.orderBeforeTargets(records, chains)
	return nil
}

// rollBackOne takes back the step in which an install was stopped.
func (b healer) rollBackOne(record *model.Instance) *chain {
	c := b.begin(record, "")
	c.ignore = func(string) bool { return true }
	switch record.State {
	case lifecycle.Starting:
		c.stop()
		return c.end(lifecycle.Configured)
	case lifecycle.Creating, lifecycle.Configuring:
		// A resource whose delete fails must not be taken for gone.
		c.ignore = func(operation string) bool { return operation != lifecycle.Delete || b.facts.Reviser(c.node) == nil }
		c.delete(reversed(record.Links))
		return c.end(lifecycle.Uninitialized)
	}
	return c.end("")
}
