package drawing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// outliner decides a Layout's shapes, what frames each, and its links.
type outliner struct {
	Layout
	topology *topology.Topology
	cards    map[plan.NodeID]*Shape
	// frames has, for each card that holds others, the frame around them all.
	frames map[*Shape]*Shape
	linked map[[2]int]bool
}

func outline(t *topology.Topology) Layout {
	o := outliner{
		Layout: Layout{Shapes: []*Shape{}, Links: []Link{}}, topology: t,
		cards: map[plan.NodeID]*Shape{}, frames: map[*Shape]*Shape{}, linked: map[[2]int]bool{},
	}
	nodes := t.Plan().Nodes
	for _, node := range nodes {
		o.addNode(node, o.addCard(string(node.ID), node))
	}
	for _, node := range nodes {
		if container, contained := node.Container(); contained {
			o.put(o.cards[node.ID], o.frameAround(o.cards[container]))
		}
	}
	o.addGroups()
	o.addNested()
	for _, node := range t.Nodes() {
		for _, r := range node.Relationships {
			o.link(o.cards[node.ID], o.cards[r.Target], r.Types)
		}
	}
	return o.Layout
}

func (o *outliner) add(shape Shape) *Shape {
	shape.index = len(o.Shapes)
	o.Shapes = append(o.Shapes, &shape)
	return &shape
}

func (o *outliner) addCard(name string, node *plan.Node) *Shape {
	return o.add(Shape{Kind: "node", Name: name, Type: node.Types.Type(), Width: cardWidth, Height: cardHeight})
}

func (o *outliner) addNode(node *plan.Node, card *Shape) {
	o.cards[node.ID], card.Nodes = card, append(card.Nodes, node.ID)
}

// whole is a card with all that it holds.
func (o *outliner) whole(card *Shape) *Shape { return cmp.Or(o.frames[card], card) }

func (o *outliner) put(card, frame *Shape) { o.whole(card).frame = frame }

func (o *outliner) frameAround(card *Shape) *Shape {
	if o.frames[card] == nil {
		frame := o.add(Shape{Kind: "container", Name: card.Name, frame: card.frame})
		if node := o.topology.Node(card.Nodes[0]); node.Host == node.ID {
			frame.Kind = "host"
		}
		o.frames[card], card.frame = frame, frame
	}
	return o.frames[card]
}

// addGroups puts each scaling group's frame between its members and what contains them.
func (o *outliner) addGroups() {
	groups, frames := o.topology.Plan().ScalingGroups, map[string]*Shape{}
	var frameOf func(name string) *Shape
	frameOf = func(name string) *Shape {
		if frames[name] != nil {
			return frames[name]
		}
		frame := o.add(Shape{Kind: "group", Name: name})
		frames[name] = frame
		var members []*Shape
		for _, member := range groups[name].Members {
			if card := o.cards[plan.NodeID(member)]; card != nil {
				members = append(members, o.whole(card))
			} else {
				members = append(members, frameOf(member))
			}
		}
		for _, member := range members {
			if !member.within(members) {
				frame.frame, member.frame = member.frame, frame
			}
		}
		return frame
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		frameOf(name)
	}
}

func (s *Shape) within(frames []*Shape) bool {
	return s.frame != nil && (slices.Contains(frames, s.frame) || s.frame.within(frames))
}

// addNested gives a parent one card for each type of its children, so that a
// group of a thousand members is no larger than a group of one.
func (o *outliner) addNested() {
	type kin struct {
		parent *Shape
		kind   string
	}
	folded := map[kin]*Shape{}
	for _, record := range o.topology.Records() {
		children, parent := o.topology.Nested(record.ID), o.cards[record.Node]
		if children == nil {
			continue
		}
		for _, node := range children.Nodes {
			key := kin{parent, node.Types.Type()}
			if folded[key] == nil {
				folded[key] = o.addCard(key.kind[strings.LastIndexAny(key.kind, ":/")+1:], node)
				o.put(folded[key], o.frameAround(parent))
			}
			o.addNode(node, folded[key])
			o.link(parent, folded[key], plan.Hierarchy{"holds"})
		}
	}
}

func (o *outliner) link(from, to *Shape, types plan.Hierarchy) {
	if from == nil || to == nil || from == to || o.linked[[2]int{from.index, to.index}] {
		return
	}
	o.linked[[2]int{from.index, to.index}] = true
	o.Links = append(o.Links, Link{
		From: from.index, To: to.index, Type: types.Type(), Contained: types.Is(plan.ContainedIn),
	})
}
