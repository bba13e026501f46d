package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Count is what a modification wants of one node or scaling group.
type Count struct {
	Instances int
	// Include and Exclude are as in plan.ScaleRequest.
	Include, Exclude []string
}

// Modify plans a modification, which has no ID yet. Its start adds instances, and its finish removes some.
func Modify(r Request, wanted map[string]Count) (start *graph.Edit, m *graph.Modification, err error) {
	before := r.Topology.Within("")
	growth, loss, former := map[string]int{}, map[string]int{}, map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if node := before.Node(plan.NodeID(name)); node != nil && node.Operations[plugins.Resize].Function != "" {
			return nil, nil, fmt.Errorf("%q counts its own members: only the workflow scale changes that", name)
		}
		_, bounds, err := scalable(before, name, false)
		if err != nil {
			return nil, nil, err
		}
		from, to := before.Count(name, bounds), wanted[name].Instances
		if err := checkBounds(name, from, to, bounds); err != nil {
			return nil, nil, err
		}
		if to > from {
			growth[name], former[name] = to, from
		} else if to < from {
			loss[name] = to
		}
	}
	b := newBuilder(before)
	b.suffix = r.Suffix
	grown, err := b.scaler().recount(before, growth, nil)
	if err != nil {
		return nil, nil, err
	}
	after, err := b.scaler().recount(grown, loss, wanted)
	if err != nil {
		return nil, nil, err
	}
	m = &graph.Modification{Finish: editBetween(grown, after, loss), Rollback: editBetween(grown, before, former)}
	return editBetween(before, grown, growth), m, nil
}

// recount returns t as it is with other counts.
func (b scaler) recount(
	t *topology.Topology, counts map[string]int, hints map[string]Count,
) (*topology.Topology, error) {
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		edit, err := b.rescale(t, name, counts[name], scaling{include: hints[name].Include, exclude: hints[name].Exclude})
		if err != nil {
			return nil, err
		}
		t = t.With(edit)
	}
	return t, nil
}

func editBetween(from, to *topology.Topology, counts map[string]int) *graph.Edit {
	edit := &graph.Edit{Counts: counts}
	for _, record := range to.Records() {
		if was := from.Record(record.ID); was == nil {
			edit.Add = append(edit.Add, &record.Instance)
		} else if !slices.Equal(was.Links, record.Links) {
			edit.Relink = append(edit.Relink, &record.Instance)
		}
	}
	for _, record := range from.Records() {
		if to.Record(record.ID) == nil {
			edit.Remove = append(edit.Remove, record.ID)
		}
	}
	return edit
}
