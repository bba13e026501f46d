// Package shell writes text that a POSIX shell reads back unchanged.
package shell

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Quote returns words, each quoted, joined by spaces.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Exports returns lines that export variables, and as NAME=VALUE those whose
// names a shell cannot hold.
func Exports(variables map[string]string) (lines string, others []string) {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if identifier.MatchString(name) {
			b.WriteString("export " + name + "=" + Quote(variables[name]) + "\n")
		} else {
			others = append(others, name+"="+variables[name])
		}
	}
	return b.String(), others
}
