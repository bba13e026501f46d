package dsl_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// scenarios yields the archives under testdata by name.
func scenarios(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	all := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = string(text)
	}
	return all
}

// TestScenarios compiles each archive with its "inputs". Its "diagnostics" must
// come out exactly, and its "plan" maps paths in the plan to their values. With
// UPDATE=1 it rewrites the diagnostics, which come last, for review as a diff.
func TestScenarios(t *testing.T) {
	for path, archive := range scenarios(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			src := sourceOf(archive)
			p, problems := compile(t, src, dsl.Options{}, dsl.Inputs{Values: part(t, src, "inputs")})
			const marker = "-- diagnostics --\n"
			before, want, _ := strings.Cut(archive, marker)
			if got := problems.Error(); got != strings.TrimSpace(want) && os.Getenv("UPDATE") == "" {
				t.Fatalf("got:\n%s\nwant:\n%s", got, want)
			} else if got != strings.TrimSpace(want) {
				if err := os.WriteFile(path, []byte(before+marker+got+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			expected := part(t, src, "plan")
			if (p == nil) != (expected == nil) {
				t.Fatalf("got a plan: %t; the scenario expects one: %t\n%v", p != nil, expected != nil, problems)
			}
			if p == nil {
				return
			}
			doc := document(t, p)
			for path, want := range expected {
				if got := value.SpacedJSON(at(doc, path)); got != value.SpacedJSON(want) {
					t.Errorf("%s: got %s, want %s", path, got, value.SpacedJSON(want))
				}
			}
		})
	}
}

func part(t *testing.T, src dsl.Source, name string) map[string]any {
	data, _ := fs.ReadFile(src.Files, name) // an absent part is empty
	v, err := yaml.Decode(name, data)
	if err != nil {
		t.Fatal(err)
	}
	mapping, _ := v.(map[string]any)
	return mapping
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = header + "description: Café\nnode_templates:\n  vm:\n    type: cloudify.nodes.Compute\n" +
		"    properties:\n      ip: |\n        one\n        two\n"
	want := value.SpacedJSON(document(t, mustCompile(t, text, dsl.Options{}, dsl.Inputs{})))
	variants := map[string]string{"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "byte-order mark": "\ufeff" + text}
	for name, variant := range variants {
		if got := value.SpacedJSON(document(t, mustCompile(t, variant, dsl.Options{}, dsl.Inputs{}))); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, archive := range scenarios(f) {
		f.Add(archive)
	}
	f.Fuzz(func(t *testing.T, archive string) {
		src := sourceOf(archive)
		data, _ := fs.ReadFile(src.Files, "inputs")
		decoded, _ := yaml.Decode("inputs", data)
		values, _ := decoded.(map[string]any)
		p, problems := compile(t, src, dsl.Options{}, dsl.Inputs{Values: values})
		if (p == nil) != (problems.Err() != nil) {
			t.Fatalf("got a plan: %t, with %v", p != nil, problems)
		}
		if p != nil {
			plan.Describe(p, nil)
		}
	})
}
