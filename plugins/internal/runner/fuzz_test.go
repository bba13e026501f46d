package runner

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
)

// FuzzRequest sends what a script could: words, or Python's JSON.
func FuzzRequest(f *testing.F) {
	for _, words := range []string{
		"words instance runtime-properties a.b[1].c @{\"d\":[1]}", "words -j --timeout=3 node properties list[0]",
		"words --json-arg-prefix # returns #1 #{}", "words logger info %s%s -5", "words operation retry why @1e99",
		"words instance runtime_properties pop list", "words download-resource a b", "words -- instance relationships",
		`python {"method":"change","instance":"n_abc123","set":{"k":1},"removed":["list"]}`,
	} {
		f.Add(strings.ReplaceAll(words, " ", "\x00") + "\x00")
	}
	f.Fuzz(func(t *testing.T, request string) {
		self := plugintest.NewInstance("n", value.Map{"list": []any{int64(1)}})
		self.Runtime["list"] = []any{map[string]any{}}
		session := NewSession(plugintest.NewEngine().Call("run", self, nil))
		answer := session.Answer(t.Context(), []byte(request), func(context.Context, io.Reader) (string, error) {
			return "staged", nil
		})
		if answer == "" || strings.Contains(answer, "\x00") {
			t.Errorf("a client cannot read the answer %q", answer)
		}
		if value.Text(self.Properties) != "{'list': [1]}" {
			t.Errorf("the properties became %v", self.Properties)
		}
	})
}
