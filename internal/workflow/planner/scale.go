package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/workflow/graph"
	"github.com/cfy-go/cfy-go/internal/workflow/lifecycle"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/internal/workflow/topology"
	"github.com/cfy-go/cfy-go/plugins"
)

var errNotInstalled = errors.New("the deployment is not installed")

func planScale(b *builder, p *parameters) error {
	t := b.topology
	delta, scaleHost := p.integer("delta", 1), p.flag("scale_compute", false)
	request := plan.ScaleRequest{Include: p.list("include_instances"), Exclude: p.list("exclude_instances"), Counts: t.Counts()}
	if len(request.Include)+len(request.Exclude) > 0 && (delta > 0 || scaleHost) {
		return errors.New("include_instances and exclude_instances go only with a negative delta, and not with scale_compute")
	}
	if activity := t.Activity(); !activity.All && !activity.Partial {
		return errNotInstalled
	}
	name := cmp.Or(p.text("scalable_entity_name"), p.text("node_id"))
	if node := t.Node(plan.NodeID(name)); node != nil && node.Operations[plugins.Resize].Function != "" {
		b.resize(node, p, delta)
		return nil
	}
	t = t.Within("")
	entity, bounds, err := scalable(t, name, scaleHost)
	if err != nil || p.err != nil || delta == 0 {
		return err
	}
	current := t.Count(entity, bounds)
	request.Entity, request.Count = entity, current+delta
	if err := checkBounds(entity, current, request.Count, bounds); err != nil {
		return err
	}
	var instances []*plan.Instance
	for _, record := range t.Records() {
		instances = append(instances, &record.Instance)
		if record.State != lifecycle.Started {
			request.Prefer = append(request.Prefer, record.ID)
		}
	}
	slices.Reverse(request.Prefer)
	change, err := plan.Rescale(t.Plan(), instances, request, b.suffix)
	if err != nil {
		return err
	}
	edit := &graph.Edit{Add: change.Added, Relink: change.Relinked, Remove: idsOf(change.Removed), Counts: map[string]int{entity: request.Count}}
	if delta < 0 {
		b.remove(edit, tolerateAll(p.flag("ignore_failure", false)))
		return nil
	}
	if p.flag("rollback_if_failed", true) {
		b.graph.Undo = inverse(t, edit, map[string]int{entity: current})
	}
	b.grow(edit)
	return nil
}

// resize scales a node that counts its own children.
func (b *builder) resize(node *plan.Node, p *parameters, delta int) {
	for _, instance := range b.topology.InstancesOf(node.ID) {
		var failed []string
		for _, record := range b.topology.Descendants(instance.ID) {
			if record.State != lifecycle.Started {
				failed = append(failed, string(record.Node))
			}
		}
		inputs := map[string]any{"delta": int64(delta), "failed_nodes": anyList(failed)}
		for _, name := range []string{"include_instances", "exclude_instances"} {
			inputs[name] = anyList(p.list(name))
		}
		c := b.begin(b.topology.Record(instance.ID), "")
		c.step(graph.Task{Operation: plugins.Resize, Inputs: inputs})
		c.end("")
		b.spread(selection{instance.ID: true})
		if delta > 0 && p.flag("rollback_if_failed", true) {
			b.graph.Undo = &graph.Edit{Revert: instance.ID}
		}
	}
}

// scalable finds what a name scales: a group before a node of the same name.
func scalable(t *topology.Topology, name string, scaleHost bool) (string, plan.Counts, error) {
	if group, ok := t.Plan().ScalingGroups[name]; ok {
		return name, group.Counts, nil
	}
	node := t.Node(plan.NodeID(name))
	if node == nil {
		return "", plan.Counts{}, fmt.Errorf("the deployment has no node or scaling group %q (its scaling groups: %s)", name, names(t.Plan().ScalingGroups))
	}
	if scaleHost && node.Host != "" {
		node = t.Node(node.Host)
	}
	return string(node.ID), node.Counts, nil
}

func checkBounds(entity string, from, to int, bounds plan.Counts) error {
	switch {
	case to < max(bounds.Min, 0) && to < from:
		return fmt.Errorf("cannot scale %q from %d to %d: its minimum is %d", entity, from, to, max(bounds.Min, 0))
	case bounds.Max != plan.Unbounded && to > bounds.Max && to > from:
		return fmt.Errorf("cannot scale %q from %d to %d: its maximum is %d", entity, from, to, bounds.Max)
	}
	return nil
}

func inverse(t *topology.Topology, edit *graph.Edit, counts map[string]int) *graph.Edit {
	undo := &graph.Edit{Remove: idsOf(edit.Add), Counts: counts}
	for _, relinked := range edit.Relink {
		undo.Relink = append(undo.Relink, t.Instance(relinked.ID))
	}
	return undo
}

// grow records the new instances before anything is made for them.
func (b *builder) grow(edit *graph.Edit) {
	b.nextPhase(edit)
	b.topology = b.topology.With(edit)
	b.install(selectIDs(idsOf(edit.Add)), true)
}

// remove forgets instances only after all of them have been uninstalled.
func (b *builder) remove(edit *graph.Edit, tolerate tolerance) {
	b.uninstall(selectIDs(edit.Remove), tolerate)
	b.nextPhase(edit)
}

// Undo returns the graph that removes what a failed graph had added. Scripts
// often fail on a half-made instance, so failures are ignored, except that of
// a delete whose instance would then be forgotten while its resource lives on.
func Undo(r Request, edit *graph.Edit) graph.Graph {
	t, removed := r.Topology, selectIDs(edit.Remove)
	b := newBuilder(t)
	if edit.Revert != "" {
		c := b.begin(t.Record(edit.Revert), "")
		c.step(graph.Task{Operation: plugins.Resize, Inputs: map[string]any{"revert": true}})
		c.end("")
		b.spread(selection{edit.Revert: true})
		return b.graph
	}
	b.remove(edit, func(record *store.Instance, operation string) bool {
		goesWithHost := record.Host != record.ID && removed[record.Host] && r.Facts.Reviser(t.Node(record.Node)) == nil
		return operation != lifecycle.Delete || goesWithHost
	})
	return b.graph
}
