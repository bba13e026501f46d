package shape

import (
	"fmt"
	"slices"
	"strings"
)

// Loop spells the loop that closes when again is added to path.
func Loop[Name ~string](path []Name, again Name) string {
	const ends = 10
	var names []string
	for _, name := range path[max(0, slices.Index(path, again)):] {
		names = append(names, string(name))
	}
	if hidden := len(names) - 2*ends; hidden > 1 {
		names = slices.Replace(names, ends, ends+hidden, fmt.Sprintf("(%d more)", hidden))
	}
	return strings.Join(append(names, string(again)), " -> ")
}

// Sort returns the names with each after those that it needs, and otherwise in
// the given order. For each loop it calls found with the edge that closes it.
func Sort[Name ~string](names []Name, needs func(Name) []Name, found func(from, to Name, loop string)) []Name {
	const maxLoops = 100
	const visiting, done = 1, 2
	state, sorted := make(map[Name]int, len(names)), make([]Name, 0, len(names))
	var path []Name
	var visit func(Name)
	loops := 0
	visit = func(name Name) {
		state[name], path = visiting, append(path, name)
		for _, next := range needs(name) {
			if state[next] == 0 {
				visit(next)
			} else if state[next] == visiting && loops < maxLoops {
				loops++
				found(name, next, Loop(path, next))
			}
		}
		state[name], path, sorted = done, path[:len(path)-1], append(sorted, name)
	}
	for _, name := range names {
		if state[name] == 0 {
			visit(name)
		}
	}
	return sorted
}
