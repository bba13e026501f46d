package origin_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waits(err error) bool {
	_, waiting := errors.AsType[*plugins.WaitError](err)
	return waiting
}

// expect wants one finding for each text, which it contains.
func expect(t *testing.T, findings []origin.Finding, texts ...string) {
	t.Helper()
	absent := slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return slices.ContainsFunc(findings, func(f origin.Finding) bool { return strings.Contains(f.String(), text) })
	})
	if len(absent) > 0 || len(findings) != len(texts) {
		t.Fatalf("found %q, want %q", findings, texts)
	}
}
