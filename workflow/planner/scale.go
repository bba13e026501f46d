package planner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

var errNotInstalled = errors.New("the deployment is not installed")

// scaling is what a scale asks for.
type scaling struct {
	// size is nil if delta says by how much it changes.
	size             *int
	delta            int
	include, exclude []string
	rollBack         bool
}

func readScaling(p *parameters) (scaling, error) {
	s := scaling{
		delta: p.integer("delta", 1), include: p.list("include_instances"), exclude: p.list("exclude_instances"),
		rollBack: p.flag("rollback_if_failed", true),
	}
	if p.values[sizeParameter] != nil {
		s.size, s.delta = new(p.integer(sizeParameter, 0)), 0
		if *s.size < 0 {
			p.reject(sizeParameter, "0 or more")
		}
	}
	if len(s.include)+len(s.exclude) > 0 && (s.delta > 0 || p.flag("scale_compute", false)) {
		return s, errors.New(
			"include_instances and exclude_instances go only with a scale-in, and not with scale_compute")
	}
	return s, p.err
}

func (s scaling) from(current int) int {
	if s.size != nil {
		return *s.size
	}
	return current + s.delta
}

func planScale(b *builder, p *parameters) error {
	s, err := readScaling(p)
	if err != nil {
		return err
	}
	if activity := b.topology.Activity(); !activity.All && !activity.Partial {
		return errNotInstalled
	}
	name := cmp.Or(p.text("scalable_entity_name"), p.text("node_id"))
	if node := b.topology.Node(plan.NodeID(name)); node != nil && node.Operations[plugins.Resize].Function != "" {
		for _, parent := range b.topology.InstancesOf(node.ID) {
			if err := checkUpdated(b.topology, parent.ID); err != nil {
				return err
			}
		}
		b.scaler().resize(node, s)
		return nil
	}
	t := b.topology.Within("")
	entity, bounds, err := scalable(t, name, p.flag("scale_compute", false))
	if err != nil {
		return err
	}
	current := t.Count(entity, bounds)
	count := s.from(current)
	if err := checkBounds(entity, current, count, bounds); err != nil {
		return fmt.Errorf("%w%s", err, describeMembership(t.Plan(), entity))
	}
	edit := &graph.Edit{Counts: map[string]int{entity: count}}
	if count != current {
		if edit, err = b.scaler().rescale(t, entity, count, s); err != nil {
			return err
		}
	}
	var unfinished []plan.InstanceID
	if s.size != nil { // an earlier scale may have stored its count and got no further
		unfinished = b.scaler().unfinished(t, entity, selectIDs(edit.Remove))
	}
	switch {
	case count < current:
		b.scaler().shrink(edit, p.flag("ignore_failure", false))
	case count > current && s.rollBack:
		b.graph.Undo = inverse(t, edit, map[string]int{entity: current})
		fallthrough
	case count > current:
		b.nextPhase(edit) // the new instances are on record before anything is made for them
	}
	if coming := slices.Concat(idsOf(edit.Add), unfinished); len(coming) > 0 {
		b.topology = b.topology.With(edit)
		b.install(selectIDs(coming), false)
	}
	return nil
}

// scaler plans a change in the number of instances.
type scaler struct{ *builder }

func (b *builder) scaler() scaler { return scaler{b} }

func (b scaler) rescale(t *topology.Topology, entity string, count int, s scaling) (*graph.Edit, error) {
	var instances []*plan.Instance
	for _, record := range t.Records() {
		instances = append(instances, &record.Instance)
	}
	request := plan.ScaleRequest{
		Entity: entity, Count: count, Counts: t.Counts(),
		Include: s.include, Exclude: s.exclude, Prefer: failedFirst(t),
	}
	change, err := plan.Rescale(t.Plan(), instances, request, b.suffix)
	return &graph.Edit{
		Add: change.Added, Relink: change.Relinked, Remove: idsOf(change.Removed),
		Counts: map[string]int{entity: count},
	}, err
}

// unfinished returns the instances in the copies of an entity that stay and are not started.
func (b scaler) unfinished(t *topology.Topology, entity string, going selection) (ids []plan.InstanceID) {
	within := selection{}
	for _, record := range t.Records() {
		within[record.ID] = string(record.Node) == entity ||
			slices.ContainsFunc(record.Groups, func(group plan.GroupCopy) bool { return group.Name == entity })
	}
	b.healer().addContents(within)
	for _, record := range t.Records() {
		if within[record.ID] && !going[record.ID] && record.State != lifecycle.Started {
			ids = append(ids, record.ID)
		}
	}
	return ids
}

// shrink does not let a broken host that goes hold up its own removal.
func (b scaler) shrink(edit *graph.Edit, ignoreFailure bool) {
	b.remove(edit, tolerateAll(ignoreFailure))
	going := selectIDs(edit.Remove)
	for i := range b.graph.Tasks {
		task := &b.graph.Tasks[i]
		if task.Operation != "" && going[b.topology.Record(task.Self()).Host] && b.healer().needsBrokenHost(task) {
			task.IgnoreFailure, task.Timeout = true, farewell
		}
	}
}

// resize scales a node that counts its own children.
func (b scaler) resize(node *plan.Node, s scaling) {
	for _, instance := range b.topology.InstancesOf(node.ID) {
		inputs := map[string]any{
			"delta": int64(s.delta), "failed_nodes": anyList(FailedNodes(b.topology, instance.ID)),
			"include_instances": anyList(s.include), "exclude_instances": anyList(s.exclude),
		}
		if s.size != nil {
			inputs[sizeParameter] = int64(*s.size)
		}
		c := b.begin(b.topology.Record(instance.ID), "")
		c.step(graph.Task{Operation: plugins.Resize, Inputs: inputs})
		c.end("")
		b.healer().spread(selection{instance.ID: true})
		if current := countMembers(node, b.topology.Nested(instance.ID)); s.from(current) > current && s.rollBack {
			b.graph.Undo = &graph.Edit{Revert: instance.ID}
		}
	}
}

// FailedNodes returns the nodes, within a parent, that are not started or were found broken.
func FailedNodes(t *topology.Topology, parent plan.InstanceID) (failed []plan.NodeID) {
	for _, record := range t.Descendants(parent) {
		if describeBroken(record) != nil {
			failed = append(failed, record.Node)
		}
	}
	return failed
}

// countMembers counts the names that follow a parent's own in its children's paths.
func countMembers(parent *plan.Node, children *plan.Plan) int {
	members := map[string]bool{}
	for _, node := range cmp.Or(children, &plan.Plan{}).Nodes {
		path, inside := strings.CutPrefix(string(node.ID), string(parent.ID)+"/")
		if name, _, _ := strings.Cut(path, "/"); inside && name != "" {
			members[name] = true
		}
	}
	return len(members)
}

func describeMembership(p *plan.Plan, entity string) string {
	for name, group := range p.ScalingGroups {
		if slices.Contains(group.Members, entity) {
			return fmt.Sprintf(". That is its count in each copy of the scaling group %q", name)
		}
	}
	return ""
}

// scalable finds what a name scales: a group before a node of the same name.
func scalable(t *topology.Topology, name string, scaleHost bool) (string, plan.Counts, error) {
	if group, ok := t.Plan().ScalingGroups[name]; ok {
		return name, group.Counts, nil
	}
	node := t.Node(plan.NodeID(name))
	if node == nil {
		groups := map[string]bool{}
		for group := range t.Plan().ScalingGroups {
			groups[group] = true
		}
		known := slices.Sorted(maps.Keys(groups))
		for _, other := range t.Plan().Nodes {
			known = append(known, string(other.ID))
			if other.Operations[plugins.Resize].Function != "" {
				groups[string(other.ID)] = true
			}
		}
		err := fmt.Errorf("the deployment has no node or scaling group %q (its scaling groups: %s)",
			name, names(groups))
		if hint := diag.Suggest(name, slices.Values(known)); hint != "" {
			err = fmt.Errorf("%w: %s", err, hint)
		}
		return "", plan.Counts{}, err
	}
	if scaleHost && node.Host != "" {
		node = t.Node(node.Host)
	}
	if group := groupAround(t, node); t.Plan().ScalingGroups[group].NamedByMembers {
		return group, t.Plan().ScalingGroups[group].Counts, nil
	}
	return string(node.ID), node.Counts, nil
}

// groupAround returns the innermost scaling group that holds a node or what contains it, or "".
func groupAround(t *topology.Topology, node *plan.Node) string {
	for node != nil {
		for name, group := range t.Plan().ScalingGroups {
			if slices.Contains(group.Members, string(node.ID)) {
				return name
			}
		}
		container, _ := node.Container()
		node = t.Node(container)
	}
	return ""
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

// remove forgets instances only after all of them have been uninstalled.
func (b scaler) remove(edit *graph.Edit, tolerate tolerance) {
	b.uninstall(selectIDs(edit.Remove), tolerate)
	b.nextPhase(edit)
}

// Undo returns the graph that removes what a failed graph had added. Scripts
// often fail on a half-made instance, so failures are ignored, except that of
// a delete whose instance would then be forgotten while its resource lives on.
func Undo(r Request, edit *graph.Edit) graph.Graph {
	t, removed := r.Topology, selectIDs(edit.Remove)
	b := newBuilder(t)
	b.facts = r.Facts
	if edit.Revert != "" {
		c := b.begin(t.Record(edit.Revert), "")
		c.step(graph.Task{Operation: plugins.Resize, Inputs: map[string]any{"revert": true}})
		c.end("")
		b.healer().spread(selection{edit.Revert: true})
		return b.graph
	}
	b.scaler().remove(edit, func(record *model.Instance, operation string) bool {
		return operation != lifecycle.Delete ||
			record.Host != record.ID && removed[record.Host] && goesWithHost(r.Facts, t.Node(record.Node))
	})
	return b.graph
}
