package yaml

import (
	"slices"
	"strings"
	"unicode"

	library "gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// warnOfInvisible finds, in a scalar with no quotes, a character that passes for the
// space that YAML needs after a colon or a dash, or that hides at either end.
func (b *builder) warnOfInvisible(n *library.Node) {
	if n.Style != 0 || !strings.ContainsFunc(n.Value, diag.IsInvisible) {
		return
	}
	runes := []rune(n.Value)
	for i, r := range runes {
		atEnd := i == 0 || i == len(runes)-1
		if diag.IsInvisible(r) && (atEnd || unicode.IsSpace(r) && slices.Contains([]rune(":-,"), runes[i-1])) {
			b.report.Warnf(b.pos(n), "this has %s, which YAML reads as part of the text", diag.NameInvisible(r)).
				Hint = "type that part again, or put the text in quotes if it is meant"
			return
		}
	}
}
