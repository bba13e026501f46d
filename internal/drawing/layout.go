package drawing

import (
	"math"
	"slices"
	"strconv"

	"github.com/d2lang/dagro"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const (
	cardWidth, cardHeight = 216, 56
	// A layered layout takes more than quadratic time, and past these nobody could read it.
	maxLayered, maxLinks = 200, 400
	gridColumns, gridGap = 5, 16
)

// Layout is a deployment's nodes on a plane. Its size depends on the nodes
// alone, however many instances they have.
type Layout struct {
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
	// Layered is false if the nodes are in a grid, with no frames or links.
	Layered bool     `json:"layered"`
	Shapes  []*Shape `json:"shapes"`
	Links   []Link   `json:"links"`
}

// Shape is a card, or a frame around other shapes.
type Shape struct {
	// Kind is "node" for a card, else "host", "container" or "group".
	Kind string `json:"kind"`
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	// Nodes are those whose instances a card shows: one, or all that a nested
	// template has of one type.
	Nodes []plan.NodeID `json:"nodes,omitempty"`
	// X and Y are the top left corner.
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`

	index int
	frame *Shape
}

// Link is a relationship between two cards, by their indexes in Shapes.
type Link struct {
	From      int           `json:"from"`
	To        int           `json:"to"`
	Type      string        `json:"type"`
	Contained bool          `json:"contained,omitempty"`
	Points    []dagro.Point `json:"points"`
}

// LayOut draws each node above those that it needs.
func LayOut(t *topology.Topology) Layout {
	layout := outline(t)
	layout.Layered = layout.layer()
	if !layout.Layered {
		layout.tile()
	}
	return layout
}

func (l *Layout) layer() bool {
	if len(l.Shapes) > maxLayered || len(l.Links) > maxLinks {
		return false
	}
	in := dagro.LayoutInput{RankDir: "TB", RankSep: 44, NodeSep: 28, EdgeSep: 16}
	for i, shape := range l.Shapes {
		node := dagro.LayoutNode{ID: strconv.Itoa(i), Parent: -1, Width: shape.Width, Height: shape.Height}
		if shape.frame != nil {
			node.Parent = shape.frame.index
		}
		in.Nodes = append(in.Nodes, node)
	}
	for _, link := range l.Links {
		in.Edges = append(in.Edges, dagro.NewLayoutEdge(link.From, link.To))
	}
	// The algorithm has no answer, or no finite one, for a few nestings.
	var out dagro.LayoutOutput
	if dagro.LayoutTyped(&in, &out) != nil || !finite(out) {
		return false
	}
	l.Width, l.Height = out.Width, out.Height
	for i, shape := range l.Shapes {
		box := out.Nodes[i]
		shape.X, shape.Y, shape.Width, shape.Height = box.X-box.Width/2, box.Y-box.Height/2, box.Width, box.Height
	}
	for i := range l.Links {
		l.Links[i].Points = out.Edges[i].Points
	}
	return true
}

func finite(out dagro.LayoutOutput) bool {
	sum := out.Width + out.Height
	for _, box := range out.Nodes {
		sum += box.X + box.Y + box.Width + box.Height
	}
	for _, edge := range out.Edges {
		for _, point := range edge.Points {
			sum += point.X + point.Y
		}
	}
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

func (l *Layout) tile() {
	l.Shapes, l.Links = slices.DeleteFunc(l.Shapes, func(s *Shape) bool { return s.Nodes == nil }), []Link{}
	for i, card := range l.Shapes {
		card.X, card.Y = float64(i%gridColumns*(cardWidth+gridGap)), float64(i/gridColumns*(cardHeight+gridGap))
		l.Width, l.Height = max(l.Width, card.X+cardWidth), card.Y+cardHeight
	}
}
