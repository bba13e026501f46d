package redact

import (
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// findCut finds the secrets of which only the beginning is left, as the text was shortened by
// a plugin or an agent, which cannot know what is secret.
func (x *index) findCut(message string) (found []match) {
	x.build()
	for from := 0; ; {
		kept, _, isCut := strings.Cut(message[from:], plugins.CutSuffix)
		if !isCut {
			return found
		}
		for i := 0; i+headSize <= len(kept); i++ {
			for _, s := range x.byHead[kept[i:i+headSize]] {
				if strings.HasPrefix(s.text, kept[i:]) {
					found = append(found, match{from + i, from + len(kept), s.of})
				}
			}
		}
		from += len(kept) + len(plugins.CutSuffix)
	}
}
