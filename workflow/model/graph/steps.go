package graph

import "slices"

// Step is an operation of a graph with the operations that it directly follows.
type Step struct {
	ID TaskID
	*Task
	Follows []TaskID
}

// Steps returns the graph as people want to see it: its operations alone, each
// after all that it follows.
func (g *Graph) Steps() []Step {
	var steps []Step
	// reached holds, for each task, the last operations done once it has ended.
	reached := make([][]TaskID, len(g.Tasks))
	for _, id := range g.order() {
		task := &g.Tasks[id]
		var follows []TaskID
		for _, before := range task.After {
			follows = append(follows, reached[before]...)
		}
		slices.Sort(follows)
		reached[id] = slices.Compact(follows)
		if task.Operation != "" {
			steps = append(steps, Step{ID: id, Task: task, Follows: reached[id]})
			reached[id] = []TaskID{id}
		}
	}
	return steps
}

// order sorts the tasks topologically, breadth first.
func (g *Graph) order() []TaskID {
	blockers := make([]int, len(g.Tasks))
	dependants := make([][]TaskID, len(g.Tasks))
	var sorted []TaskID
	for i := range g.Tasks {
		blockers[i] = len(g.Tasks[i].After)
		if blockers[i] == 0 {
			sorted = append(sorted, TaskID(i))
		}
		for _, before := range g.Tasks[i].After {
			dependants[before] = append(dependants[before], TaskID(i))
		}
	}
	for next := 0; next < len(sorted); next++ {
		for _, id := range dependants[sorted[next]] {
			blockers[id]--
			if blockers[id] == 0 {
				sorted = append(sorted, id)
			}
		}
	}
	return sorted
}
