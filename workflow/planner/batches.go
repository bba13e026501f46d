package planner

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// orderInBatches has each batch of members wait for the one before. A member
// that is new comes before all of them, unless creations take turns too.
func (s *succession) orderInBatches() {
	byNode := map[plan.NodeID][]*turn{}
	for _, t := range s.turns {
		byNode[t.present.Node] = append(byNode[t.present.Node], t)
	}
	var members [][]*turn
	var previous []*turn
	for _, nodes := range s.batches.Members {
		var turns []*turn
		for _, node := range nodes {
			turns = append(turns, byNode[node]...)
		}
		isNew := !slices.ContainsFunc(nodes, func(node plan.NodeID) bool { return s.before.Node(node) != nil })
		if isNew && !s.batches.Creations {
			previous = append(previous, turns...)
		} else if len(turns) > 0 {
			members = append(members, turns)
		}
	}
	pauses := false
	for batch := range slices.Chunk(members, max(s.batches.Size, 1)) {
		barrier := graph.Task{After: slices.Clone(s.phase)}
		for _, t := range previous {
			barrier.After = append(barrier.After, t.chain.last)
		}
		if pauses {
			barrier = continuationTask(barrier.After, s.to.Parent, graph.Continuation{Kind: graph.Pause, Pause: s.batches.Pause})
		}
		id := s.add(barrier)
		previous, pauses = slices.Concat(batch...), s.batches.Pause > 0
		for _, t := range previous {
			s.order(id, t.chain.first)
		}
	}
}

// needsNoSpares tells that the plan has spare members, and nobody for them to stand in for.
func (s *succession) needsNoSpares() bool {
	return len(s.batches.Spares) > 0 && s.nodes[s.batches.Spares[0]] != nil &&
		!slices.ContainsFunc(s.turns, func(t *turn) bool { return s.before.Node(t.present.Node) != nil })
}
