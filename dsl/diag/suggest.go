package diag

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Suggest returns a hint for a name that is not among the valid ones: the
// nearest of them, else all of them if they are few, else nothing.
func Suggest(name string, valid iter.Seq[string]) string {
	const few, longest = 12, 200
	names := slices.Sorted(valid)
	// Only the last part of a dotted name says how much of it may be wrong.
	best, bestDistance := "", max(1, min(3, (len(name)-strings.LastIndex(name, ".")-1)/3))+1
	for _, candidate := range names {
		if strings.HasSuffix(candidate, "--"+name) || strings.HasSuffix(candidate, "."+name) {
			best = candidate
			break
		}
		if gap := len(candidate) - len(name); max(gap, -gap) >= bestDistance || len(name) > longest {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(names) > 0 && len(names) <= few:
		return "valid here: " + strings.Join(names, ", ")
	}
	return ""
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
