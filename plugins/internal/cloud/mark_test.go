package cloud

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestAMarkFitsBesideAnyDescription(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := strings.TrimSpace(rapid.StringN(0, 2*maxText, -1).Draw(t, "description"))
		mark := rapid.StringMatching(`[a-z0-9-]{1,60}`).Draw(t, "mark")
		body := Object{"description": written}
		Network.mark.stamp(body, mark)
		sent := body.Text("description")
		if Network.Mark(body) != mark || utf8.RuneCountInString(sent) > maxText ||
			!strings.HasPrefix(written, Unmarked(sent)) {
			t.Fatalf("%q with the mark %s became %q", written, mark, sent)
		}
	})
}
