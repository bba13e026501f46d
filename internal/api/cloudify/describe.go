package cloudify

import (
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// describeAll keeps nil apart from empty, as JSON does.
func describeAll[Record, Out any](records []Record, describe func(Record) Out) []Out {
	if records == nil {
		return nil
	}
	described := make([]Out, len(records))
	for i, record := range records {
		described[i] = describe(record)
	}
	return described
}

// orEmpty is for a list that is never null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func timeOf(t time.Time) client.Time { return client.Time{Time: t} }

func describeOrigin(o manager.Origin) client.Origin {
	return client.Origin{
		CreatedAt: timeOf(o.CreatedAt), CreatedBy: o.CreatedBy, Tenant: o.Tenant, Visibility: string(o.Visibility),
	}
}

func describeLabels(labels manager.Labels) []client.Label {
	described := []client.Label{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		for _, text := range labels[key] {
			described = append(described, client.Label{Key: key, Value: text})
		}
	}
	return described
}

func describeGraph(g *drawing.Graph) *client.Graph {
	if g == nil {
		return nil
	}
	shared := map[*drawing.Cause][]client.Cause{} // the instances of a node have the same
	describeChange := func(c drawing.Change) client.Change {
		described := client.Change{
			Instance: c.Instance, Node: c.Node, Action: string(c.Action), Causes: []client.Cause{},
			Destroys: c.Destroys, Unexpanded: c.Unexpanded,
		}
		if len(c.Causes) > 0 {
			if shared[&c.Causes[0]] == nil {
				shared[&c.Causes[0]] = describeAll(c.Causes, describeCause)
			}
			described.Causes = shared[&c.Causes[0]]
		}
		return described
	}
	return &client.Graph{
		Steps: describeAll(g.Steps, func(s drawing.Step) client.Step { return client.Step(s) }),
		Added: g.Added, Removed: g.Removed, Changes: describeAll(g.Changes, describeChange),
	}
}

func describeCause(c drawing.Cause) client.Cause { return client.Cause(c) }
