package rest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
)

// Follow returns what a list of keys and indexes leads to.
func Follow(at, path any) (any, error) {
	steps, _ := path.([]any)
	for _, step := range steps {
		key, found := value.Text(step), false
		switch parent := at.(type) {
		case map[string]any:
			at, found = parent[key]
		case http.Header:
			at, found = strings.Join(parent.Values(key), ", "), len(parent.Values(key)) > 0
		case []any:
			index, err := strconv.Atoi(key)
			if found = err == nil && index >= -len(parent) && index < len(parent); found {
				at = parent[(index+len(parent))%len(parent)]
			}
		}
		if !found {
			return nil, fmt.Errorf("the response has no key or index %s", key)
		}
	}
	if _, whole := at.(http.Header); whole {
		return nil, fmt.Errorf("a header's name is missing")
	}
	return at, nil
}

// translator copies parts of a response to results, by rules in one of three formats.
type translator struct {
	results map[string]any
	format  string
	picked  *weight.Scale
}

func (t translator) apply(document, rules any) error {
	pairs, _ := rules.([]any)
	switch {
	case t.format == "v3": // name: path
		named, _ := rules.(map[string]any)
		for name, path := range named {
			found, _ := Follow(document, path)
			if err := t.keep([]any{name}, found); err != nil {
				return err
			}
		}
	case t.format == "v2" || len(pairs) > 0 && isPair(pairs[0]): // [[path, destination]...]
		for _, pair := range pairs {
			if !isPair(pair) {
				return fmt.Errorf("%s is not a pair of paths", value.Text(pair))
			}
			if err := t.copy(document, pair.([]any)[0].([]any), pair.([]any)[1].([]any)); err != nil {
				return err
			}
		}
	default:
		return t.mirror(document, rules)
	}
	return nil
}

func isList(v any) bool { _, ok := v.([]any); return ok }

func isPair(v any) bool {
	pair, _ := v.([]any)
	return len(pair) == 2 && isList(pair[0]) && isList(pair[1])
}

// mirror takes rules in the response's own shape, with destinations as leaves.
func (t translator) mirror(document, rules any) error {
	children := map[string]any{}
	switch rules := rules.(type) {
	case map[string]any:
		children = rules
	case []any:
		for i, rule := range rules {
			if _, isMap := rule.(map[string]any); !isMap && !isList(rule) {
				return t.keep(rules, document)
			}
			if value.Truthy(document) {
				children[strconv.Itoa(i)] = rule
			}
		}
	}
	for key, rule := range children {
		child, err := Follow(document, []any{key})
		if err == nil {
			err = t.mirror(child, rule)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copy reads a step [key] in a path as "of each item", which makes a list. A
// last step [key] in the destination then names a key of each of its items.
func (t translator) copy(document any, from, to []any) error {
	if len(to) == 0 {
		return fmt.Errorf("the destination of %s is empty", value.Text(from))
	}
	each := slices.IndexFunc(from, isList)
	if each < 0 {
		found, err := Follow(document, from)
		return cmp.Or(t.keep(to, found), err)
	}
	found, err := Follow(document, from[:each])
	if err != nil {
		return err
	}
	inner, hasInner := to[len(to)-1].([]any)
	if hasInner {
		to = to[:len(to)-1]
	}
	items, _ := found.([]any)
	if len(items) == 0 {
		return t.copy([]any{}, nil, to)
	}
	for i, item := range items {
		err := t.copy(item, slices.Concat(from[each].([]any), from[each+1:]), slices.Concat(to, []any{i}, inner))
		if err != nil {
			return err
		}
	}
	return nil
}

// keep puts a copy of item among the results.
func (t translator) keep(path []any, item any) error {
	if err := t.picked.Add([]any{path, item}); err != nil {
		return fmt.Errorf("the results: %w", err)
	}
	t.results[value.Text(path[0])] = placed(t.results[value.Text(path[0])], path[1:], item)
	return nil
}

// placed returns parent with item at path. Steps of type int come from copy, in
// rising order, and index lists.
func placed(parent any, path []any, item any) any {
	if len(path) == 0 {
		return value.Clone(item)
	}
	if index, ok := path[0].(int); ok {
		list, _ := parent.([]any)
		if index == len(list) {
			list = append(list, nil)
		}
		list[index] = placed(list[index], path[1:], item)
		return list
	}
	entries, isMap := parent.(map[string]any)
	if !isMap {
		entries = map[string]any{}
	}
	entries[value.Text(path[0])] = placed(entries[value.Text(path[0])], path[1:], item)
	return entries
}
