// Package layout_test holds the tree to the order that docs/architecture.md gives.
package layout_test

import (
	"errors"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/cfy-go/cfy-go/"
	root   = "../.."
)

// layers lists the folders from the top down. A package may import its own layer and those below it. It belongs to
// the longest folder that contains it.
var layers = [][]string{
	{"blueprints", "internal/bench", "internal/layout", "internal/parity", "internal/simulation"},
	{"cmd"},
	{"internal/cli"},
	{"internal/daemon"},
	{"internal/api"},
	{"internal/manager"},
	{"internal/auth", "internal/download", "internal/drawing", "internal/metrics", "internal/snapshot"},
	{"internal/estate"},
	{"internal/datadir", "internal/fault", "internal/workdir"},
	{"agent"},
	{"workflow"},
	{"internal/store"},
	{"workflow/planner", "workflow/topology", "workflow/internal/machine"},
	{"workflow/model"},
	{"plugins"},
	{"dsl"},
	{"client"},
	{
		"internal/archive", "internal/fernet", "internal/filter", "internal/jsonschema", "internal/pep440",
		"internal/lazy", "internal/wagon", "internal/weight", "internal/yaml",
	},
	{"dsl/plan", "dsl/value", "dsl/diag"},
}

func TestImportsPointDown(t *testing.T) {
	for importer, imports := range packages(t) {
		layer, placed := layerOf(importer)
		if !placed {
			t.Errorf("%s is in no layer", importer)
		}
		for _, imported := range imports {
			if other, _ := layerOf(imported); other < layer {
				t.Errorf("%s imports %s, which is above it", importer, imported)
			}
		}
	}
}

// The agent is copied to every VM, and the client goes into other people's programs.
func TestTheClientAndTheAgentLinkNoCompiler(t *testing.T) {
	imports := packages(t)
	for _, program := range []string{"client", "cmd/cfy-agent"} {
		if len(imports[program]) == 0 {
			t.Fatalf("found no imports of %s", program)
		}
		linked := []string{program}
		for i := 0; i < len(linked); i++ {
			for _, imported := range imports[linked[i]] {
				if imported == "dsl" || contains("dsl/internal", imported) {
					t.Errorf("%s links %s, through %s", program, imported, linked[i])
				} else if !slices.Contains(linked, imported) {
					linked = append(linked, imported)
				}
			}
		}
	}
}

// packages maps each package to those of this module that its code imports. Tests may import anything.
func packages(t *testing.T) map[string][]string {
	t.Helper()
	imports := map[string][]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || folder == "." {
			return err
		}
		if entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		found, err := build.ImportDir(filepath.Join(root, folder), 0)
		if empty := new(build.NoGoError); errors.As(err, &empty) {
			return nil
		}
		imports[folder] = nil
		for _, path := range found.Imports {
			if own, ok := strings.CutPrefix(path, module); ok {
				imports[folder] = append(imports[folder], own)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}

func layerOf(path string) (layer int, placed bool) {
	longest := ""
	for i, folders := range layers {
		for _, folder := range folders {
			if contains(folder, path) && len(folder) > len(longest) {
				layer, longest = i, folder
			}
		}
	}
	return layer, longest != ""
}

func contains(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}
