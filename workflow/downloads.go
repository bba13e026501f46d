package workflow

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// maxScanned is how much of a script is searched for the names of files.
const maxScanned = 1 << 20

// Downloads implements planner.AdoptionFacts. Nobody has watched the operation run, so it is taken to have read
// the files that are named by its inputs, by its script, or by a property which its script names. A built-in
// function may read those of any property.
func (f facts) Downloads(node *plan.Node, mapping plan.Operation) (names []string) {
	files := f.filesUnder(f.wanted, f.blueprint)
	script := path.Clean(value.Text(mapping.Inputs["script_path"]))
	words := wordsOf(files, script)
	candidates := value.Strings(map[string]any(mapping.Inputs))
	plugin, _ := f.executor.find(f.wanted, mapping)
	builtIn := plugin != nil && plugin != f.executor.python && mapping.Inputs["script_path"] == nil
	for name, property := range node.Properties {
		named := func(word string) bool { return word == name || slices.Contains(strings.Split(word, "."), name) }
		if builtIn || slices.ContainsFunc(words, named) {
			candidates = append(candidates, value.Strings(property)...)
		}
	}
	for _, name := range append(candidates, words...) {
		name = path.Clean(name)
		if name == script || slices.Contains(names, name) || !fs.ValidPath(name) || !strings.ContainsAny(name, "./") {
			continue
		}
		if info, err := fs.Stat(files, name); err == nil && !info.IsDir() {
			names = append(names, name)
		}
	}
	return names
}

// wordsOf returns the distinct runs of a file's text that could be paths, and none if there is no such file.
func wordsOf(files fs.FS, name string) []string {
	file, err := files.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxScanned))
	words := strings.FieldsFunc(string(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("./_-+@", r)
	})
	slices.Sort(words)
	return slices.Compact(words)
}
