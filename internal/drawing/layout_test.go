package drawing

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

func nodeIn(id, container plan.NodeID) *plan.Node {
	node := &plan.Node{ID: id, Types: plan.Hierarchy{"Thing"}}
	if container != "" {
		node.Relationships = []plan.Relationship{{Types: plan.Hierarchy{plan.ContainedIn}, Target: container}}
	}
	return node
}

func encloses(a, b *Shape) bool {
	return a.X < b.X && a.Y < b.Y && a.X+a.Width > b.X+b.Width && a.Y+a.Height > b.Y+b.Height
}

func TestFramesEncloseJustWhatTheyHold(t *testing.T) {
	vm := nodeIn("vm", "")
	vm.Host = vm.ID
	layout := LayOut(topology.Fresh(&plan.Plan{
		Nodes: []*plan.Node{nodeIn("app", "server"), nodeIn("server", "vm"), vm, nodeIn("ip", ""), nodeIn("net", "")},
		ScalingGroups: map[string]plan.ScalingGroup{
			"all": {Members: []string{"vm", "ip", "workers"}}, "workers": {Members: []string{"server"}},
		},
	}, nil))
	var got []string
	for _, frame := range layout.Shapes {
		var cards []string
		for _, card := range layout.Shapes {
			if card.Kind == "node" && encloses(frame, card) {
				cards = append(cards, card.Name)
			}
		}
		if cards != nil {
			got = append(got, fmt.Sprint(frame.Kind, " ", frame.Name, cards))
		}
	}
	want := []string{
		"container server[app server]", "host vm[app server vm]", "group all[app server vm ip]", "group workers[app server]",
	}
	if !slices.Equal(got, want) || len(layout.Links) != 2 {
		t.Errorf("got %q with %d links, want %q with 2", got, len(layout.Links), want)
	}
}

func TestTooManyNodesAreTiled(t *testing.T) {
	nodes := []*plan.Node{nodeIn("base", "")}
	for i := range maxLayered {
		nodes = append(nodes, nodeIn(plan.NodeID(fmt.Sprint(i)), "base"))
	}
	layout := LayOut(topology.Fresh(&plan.Plan{Nodes: nodes}, nil))
	places := map[[2]float64]bool{}
	for _, card := range layout.Shapes {
		places[[2]float64{card.X, card.Y}] = true
	}
	if layout.Layered || len(places) != len(nodes) || len(layout.Links) > 0 {
		t.Errorf("layered %t, %d places, %d links", layout.Layered, len(places), len(layout.Links))
	}
}

// The largest graph that is layered, with links of every length.
func BenchmarkLayOut(b *testing.B) {
	nodes := make([]*plan.Node, maxLayered)
	for i := range nodes {
		nodes[i] = nodeIn(plan.NodeID(fmt.Sprint(i)), "")
		for _, target := range []int{i - 1, i / 3}[:min(i, 2)] {
			nodes[i].Relationships = append(nodes[i].Relationships, plan.Relationship{
				Types: plan.Hierarchy{"needs"}, Target: nodes[target].ID,
			})
		}
	}
	t := topology.Fresh(&plan.Plan{Nodes: nodes}, nil)
	for b.Loop() {
		LayOut(t)
	}
}
