package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// The words of a ctx command walk a tree of objects, functions, mappings,
// values, and errors that stand for what this operation lacks.
type (
	object   map[string]any
	function struct {
		// params are the names of the arguments; a last one of "..." takes the rest.
		params   []string
		required int
		call     func(args value.Map) (any, error)
	}
	mapping struct {
		entries  map[string]any
		writable bool
	}
	// lazy is a part of the tree that costs something to fetch.
	lazy func() (any, error)
)

func walk(at any, words []any) (any, error) {
	switch at := at.(type) {
	case error:
		return nil, at
	case lazy:
		fetched, err := at()
		if err != nil {
			return nil, err
		}
		return walk(fetched, words)
	case function:
		return at.apply(words)
	case mapping:
		return at.walk(words)
	case object:
		if len(words) == 0 {
			return plain(at), nil
		}
		name := value.Text(words[0])
		next, ok := at[strings.ReplaceAll(name, "-", "_")]
		if !ok {
			return nil, fmt.Errorf("ctx has no %q here; it has %s", name, strings.Join(slices.Sorted(maps.Keys(at)), ", "))
		}
		return walk(next, words[1:])
	}
	if len(words) > 0 {
		return nil, fmt.Errorf("%q cannot follow a value", value.Text(words[0]))
	}
	return at, nil
}

// plain returns the values in a part of the tree.
func plain(part any) any {
	switch part := part.(type) {
	case mapping:
		return part.entries
	case object:
		out := map[string]any{}
		for name, child := range part {
			switch child.(type) {
			case function, lazy, error:
			default:
				out[name] = plain(child)
			}
		}
		return out
	}
	return part
}

func (f function) apply(words []any) (any, error) {
	args := value.Map{}
	if len(words) > 0 {
		if named, ok := words[len(words)-1].(map[string]any); ok && f.accepts(named) {
			args, words = named, words[:len(words)-1]
		}
	}
	for i, word := range words {
		if i == len(f.params) {
			return nil, fmt.Errorf("too many words: expected at most %d (%s)", len(f.params), strings.Join(f.params, ", "))
		}
		if f.params[i] == "..." {
			args["..."] = words[i:]
			break
		}
		args[f.params[i]] = word
	}
	for _, name := range f.params[:f.required] {
		if _, ok := args[name]; !ok {
			return nil, fmt.Errorf("the argument %s is missing", name)
		}
	}
	return f.call(args)
}

// accepts tells whether a trailing map names arguments, or is one itself.
func (f function) accepts(named map[string]any) bool {
	for name := range named {
		if !slices.Contains(f.params, name) {
			return false
		}
	}
	return true
}

var errReadOnly = errors.New("properties are read-only; to read a nested one, join its path with dots")

func (m mapping) walk(words []any) (any, error) {
	if len(words) == 0 {
		return m.entries, nil
	}
	path := value.Text(words[0])
	if _, shadowed := m.entries[path]; !shadowed {
		if result, isMethod, err := m.method(path, words[1:]); isMethod {
			return result, err
		}
	}
	switch {
	case len(words) == 1:
		return readPath(m.entries, path)
	case !m.writable:
		return nil, errReadOnly
	case len(words) == 2:
		return nil, writePath(m.entries, path, words[1])
	}
	return nil, fmt.Errorf("expected a path and one value, but got %d words: quote a value that has spaces", len(words))
}

// method calls one of the methods of a Python dict, if the words fit one.
func (m mapping) method(name string, args []any) (result any, fits bool, err error) {
	switch {
	case len(args) == 0 && (name == "keys" || name == "values"):
		list := []any{}
		for _, key := range slices.Sorted(maps.Keys(m.entries)) {
			if name == "keys" {
				list = append(list, key)
			} else {
				list = append(list, m.entries[key])
			}
		}
		return list, true, nil
	case len(args) == 1 && name == "update":
		more, ok := args[0].(map[string]any)
		if ok && !m.writable {
			return nil, true, errReadOnly
		}
		maps.Copy(m.entries, more)
		return nil, ok, nil
	case (len(args) == 1 || len(args) == 2) && (name == "get" || name == "pop" || name == "setdefault"):
		result, err = m.lookUp(name, value.Text(args[0]), args[1:])
		return result, true, err
	}
	return nil, false, nil
}

func (m mapping) lookUp(method, key string, fallback []any) (any, error) {
	if method != "get" && !m.writable {
		return nil, errReadOnly
	}
	result, found := m.entries[key]
	if !found && len(fallback) > 0 {
		result, found = fallback[0], true
	}
	switch {
	case method == "pop" && !found:
		return nil, illegalPath(key)
	case method == "pop":
		delete(m.entries, key)
	case method == "setdefault":
		m.entries[key] = result
	}
	return result, nil
}

// Wrappers around ctx look for this text.
func illegalPath(path string) error { return fmt.Errorf("illegal path: %s", path) }

const maxPathSteps = 100

// splitPath turns a.b[2] into the steps "a", "b" and 2.
func splitPath(path string) []any {
	var steps []any
	for part := range strings.SplitSeq(path, ".") {
		start := len(steps)
		for strings.HasSuffix(part, "]") && len(steps) <= maxPathSteps {
			open := strings.LastIndexByte(part, '[')
			index, err := strconv.Atoi(part[open+1 : len(part)-1])
			if open <= 0 || err != nil || index < 0 {
				break
			}
			steps, part = append(steps, index), part[:open]
		}
		steps = append(steps, part)
		slices.Reverse(steps[start:])
	}
	return steps
}

func descend(at, step any) (any, bool) {
	if index, ok := step.(int); ok {
		list, _ := at.([]any)
		if index >= len(list) {
			return nil, false
		}
		return list[index], true
	}
	entries, _ := at.(map[string]any)
	next, ok := entries[step.(string)]
	return next, ok
}

func readPath(at any, path string) (any, error) {
	for _, step := range splitPath(path) {
		var ok bool
		if at, ok = descend(at, step); !ok {
			return nil, illegalPath(path)
		}
	}
	return at, nil
}

func writePath(at any, path string, item any) error {
	steps := splitPath(path)
	if len(steps) > maxPathSteps {
		return fmt.Errorf("a path may have at most %d steps", maxPathSteps)
	}
	for len(steps) > 1 {
		next, ok := descend(at, steps[0])
		if !ok {
			break
		}
		at, steps = next, steps[1:]
	}
	// The missing maps are built first, so that a failure changes nothing.
	for _, step := range slices.Backward(steps[1:]) {
		key, ok := step.(string)
		if !ok {
			return illegalPath(path)
		}
		item = map[string]any{key: item}
	}
	entries, isMap := at.(map[string]any)
	if key, ok := steps[0].(string); ok && isMap {
		entries[key] = item
		return nil
	}
	if _, ok := descend(at, steps[0]); !ok {
		return illegalPath(path)
	}
	at.([]any)[steps[0].(int)] = item
	return nil
}
