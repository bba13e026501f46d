package heat

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// oneOrManyOf reads a word or a list of words, each of which must be among known.
func oneOrManyOf[Word ~string](r shape.Reader, field yaml.Entry, noun string, known ...Word) (words []Word) {
	items := []yaml.Entry{field}
	if _, isText := field.Value.AsString(); !isText {
		items = r.Items(field)
	}
	for _, item := range items {
		if word := Word(r.Text(item)); slices.Contains(known, word) {
			words = append(words, word)
		} else {
			r.Errorf(shape.At(item), "there is no %s %q", noun, word).Hint = fmt.Sprint("use any of ", known)
		}
	}
	return words
}

// guard gives a resource's node the hooks and restrictions of each entry that matches its name.
func (r *registry) guard(node *plan.Node, resource string) {
	for pattern, entry := range r.ByResource {
		if len(entry.Hooks)+len(entry.Restrictions) > 0 && matchesName(pattern, resource) {
			node.Hooks, node.Restrictions = append(node.Hooks, entry.Hooks...), append(node.Restrictions, entry.Restrictions...)
		}
	}
	slices.Sort(node.Hooks)
	slices.Sort(node.Restrictions)
	node.Hooks, node.Restrictions = slices.Compact(node.Hooks), slices.Compact(node.Restrictions)
}

// matchesName takes a pattern as a shell has it.
func matchesName(pattern, resource string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), resource) // a bad one matches only itself
	return matched || pattern == resource
}
