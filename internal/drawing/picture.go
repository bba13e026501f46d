package drawing

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Picture is boxes, frames around them, and arrows between them.
type Picture struct {
	Boxes  []*Box  `json:"boxes"`
	Arrows []Arrow `json:"arrows"`
}

// Box is a frame if it holds others. Its ID is ours, and never a user's text.
type Box struct {
	ID    string   `json:"id"`
	Lines []string `json:"lines"`
	Boxes []*Box   `json:"boxes,omitempty"`
}

// Arrow joins two boxes.
type Arrow struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

// Topology draws nodes with their relationships, framed by their scaling groups.
func Topology(p *plan.Plan) Picture {
	var picture Picture
	frames, parent := map[string]*Box{}, map[string]*Box{}
	groups := slices.Sorted(maps.Keys(p.ScalingGroups))
	for i, name := range groups {
		group := p.ScalingGroups[name]
		frames[name] = &Box{ID: fmt.Sprint("g", i), Lines: []string{fmt.Sprintf("%s × %d", name, group.Counts.Default)}}
		for _, member := range group.Members {
			parent[member] = frames[name]
		}
	}
	place := func(box, frame *Box) {
		if frame == nil {
			picture.Boxes = append(picture.Boxes, box)
		} else {
			frame.Boxes = append(frame.Boxes, box)
		}
	}
	ids, nodes := map[plan.NodeID]string{}, map[plan.NodeID]*plan.Node{}
	for i, node := range p.Nodes {
		ids[node.ID], nodes[node.ID] = fmt.Sprint("n", i), node
	}
	// A node is copied with what contains it, so it shares that one's frame.
	frameOf := func(node *plan.Node) *Box {
		for node != nil && parent[string(node.ID)] == nil {
			container, _ := node.Container()
			node = nodes[container]
		}
		if node == nil {
			return nil
		}
		return parent[string(node.ID)]
	}
	for _, node := range p.Nodes {
		title := string(node.ID)
		if node.Counts.Default != 1 {
			title += fmt.Sprint(" × ", node.Counts.Default)
		}
		place(&Box{ID: ids[node.ID], Lines: []string{title, node.Types.Type()}}, frameOf(node))
		for _, r := range node.Relationships {
			name := r.Types.Type()
			picture.Arrows = append(picture.Arrows, Arrow{
				ids[node.ID], ids[r.Target], name[strings.LastIndexByte(name, '.')+1:],
			})
		}
	}
	for _, name := range groups {
		if parent[name] == frames[name] { // the member of that name is a node
			delete(parent, name)
		}
		place(frames[name], parent[name])
	}
	return picture
}

// Steps draws a workflow's operations, each with arrows to those that follow it.
func Steps(g *Graph) (picture Picture) {
	for _, step := range g.Steps {
		id := fmt.Sprint("s", step.ID)
		picture.Boxes = append(picture.Boxes, &Box{ID: id, Lines: []string{step.Name}})
		for _, before := range step.After {
			picture.Arrows = append(picture.Arrows, Arrow{From: fmt.Sprint("s", before), To: id})
		}
	}
	return picture
}
