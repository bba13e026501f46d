package yaql

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// attribute reads a key of a mapping, or of each mapping in a list.
func attribute(c call, holder any, key string) any {
	if items, isList := holder.([]any); isList {
		if !c.afford(len(items) * (1 + len(key)/32)) {
			return nil
		}
		picked := make([]any, len(items))
		for i, item := range items {
			picked[i] = attribute(c, item, key)
		}
		return c.counted(picked)
	}
	v, found := as[map[string]any](c, holder)[key]
	if !found {
		return c.failf("finds no key %q", key)
	}
	return v
}

func index(c call) any {
	v, missing := expr.Step(c.arg(0), []any{c.arg(1)})
	switch {
	case missing == nil:
		return v
	case c.count() > 2:
		return c.arg(2)
	}
	return c.failf("finds no such key or index in %s", expr.Kind(c.arg(0)))
}

func get(c call) any {
	v, found := c.mapping(0)[spell(c.arg(1))]
	if !found && c.count() > 2 {
		return c.arg(2)
	}
	return v
}

// list splices a lone list in, as YAQL does with the result of a query.
func list(c call) any {
	if c.count() == 1 && is[[]any](c) == true {
		return c.arg(0)
	}
	return append([]any{}, c.args...)
}

func flatten(flat, items []any) []any {
	for _, item := range items {
		if inner, isList := item.([]any); isList {
			flat = flatten(flat, inner)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

func sum(c call, items []any) any {
	if len(items) == 0 {
		return c.failf("needs at least one item")
	}
	total := items[0]
	for i := 1; i < len(items) && c.err == nil; i++ {
		total = c.counted(add(c, total, items[i]))
	}
	return total
}

func candidates(c call) []any {
	if is[[]any](c) == true {
		return slices.Concat(c.list(0), c.args[1:])
	}
	return c.args
}

func extreme(c call, sign int, items []any) any {
	if len(items) == 0 {
		return c.failf("needs at least one item")
	}
	return slices.MaxFunc(items, func(a, b any) int { return sign * compare(c, a, b) })
}

func end(c call) any {
	switch items := c.list(0); {
	case len(items) == 0 && c.count() > 1:
		return c.arg(1)
	case len(items) == 0:
		return c.failf("needs at least one item")
	case c.name == "first":
		return items[0]
	default:
		return items[len(items)-1]
	}
}

func window(c call) any {
	items := c.list(0)
	cut := min(max(c.integer(1), 0), int64(len(items)))
	if c.name == "skip" {
		return items[cut:]
	}
	return items[:cut]
}

func numbers(c call) any {
	start, stop, step := int64(0), c.integer(0), int64(1)
	if c.count() > 1 {
		start, stop = stop, c.integer(1)
	}
	if c.count() > 2 {
		step = c.integer(2)
	}
	items := []any{}
	for n := start; (step > 0 && n < stop) || (step < 0 && n > stop); n += step {
		items = append(items, n)
		if len(items) > maxItems {
			return c.failf("passes the limit of %d items", maxItems)
		}
	}
	return items
}

func zip(c call) any {
	rows := []any{}
	for i := range c.list(0) {
		row := make([]any, c.count())
		for j := range row {
			if i >= len(c.list(j)) {
				return rows
			}
			row[j] = c.list(j)[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func reverse(c call) any {
	items := append([]any{}, c.list(0)...)
	slices.Reverse(items)
	return items
}

// dict takes pairs, or one list of pairs.
func dict(c call) any {
	pairs := c.args
	if len(pairs) == 1 {
		if inner := c.list(0); len(inner) == 0 || expr.Kind(inner[0]) == expr.Kind(inner) {
			pairs = inner
		}
	}
	return withPairs(c, map[string]any{}, pairs)
}

func withPairs(c call, mapping map[string]any, pairs []any) any {
	for _, item := range pairs {
		pair := as[[]any](c, item)
		if len(pair) != 2 {
			return c.failf("needs pairs")
		}
		mapping[spell(pair[0])] = pair[1]
	}
	return mapping
}

// set changes keys of a mapping, or else makes a list with no repeats.
func set(c call) any {
	if c.count() == 0 || is[map[string]any](c) == false {
		return value.Distinct(list(c).([]any))
	}
	if _, isMapping := c.arg(1).(map[string]any); isMapping {
		return add(c, c.arg(0), c.arg(1))
	}
	pairs := c.args[1:]
	if _, isPair := c.arg(1).([]any); !isPair {
		pairs = []any{pairs}
	}
	return withPairs(c, value.CloneMap(c.mapping(0)), pairs)
}

func remove(c call) any {
	kept, keys := value.CloneMap(c.mapping(0)), c.args[min(1, len(c.args)):]
	if c.name == "deleteAll" {
		keys = c.list(1)
	}
	for _, key := range keys {
		delete(kept, spell(key))
	}
	return kept
}

func repeat(c call) any {
	if c.integer(1) < 0 || c.integer(1) > maxItems {
		return c.failf("needs a count from 0 to the limit of %d", maxItems)
	}
	return slices.Repeat([]any{c.arg(0)}, int(c.integer(1)))
}

// overlap is intersect and difference.
func overlap(c call) any {
	other := map[string]bool{}
	for _, item := range c.list(1) {
		other[value.Key(item)] = true
	}
	return slices.DeleteFunc(value.Distinct(c.list(0)),
		func(item any) bool { return other[value.Key(item)] != (c.name == "intersect") })
}

func mergeWith(c call) any {
	if c.count() > 2 {
		return c.failf("takes no functions that merge")
	}
	return deepMerge(c.mapping(0), c.mapping(1))
}

func entries(c call, pick func(key string, v any) any) any {
	mapping, picked := c.mapping(0), []any{}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		picked = append(picked, pick(key, mapping[key]))
	}
	return picked
}

func deepMerge(a, b any) any {
	switch a := a.(type) {
	case []any:
		if other, ok := b.([]any); ok {
			return value.Distinct(slices.Concat(a, other))
		}
	case map[string]any:
		if other, ok := b.(map[string]any); ok {
			merged := map[string]any{}
			maps.Copy(merged, a)
			for key, item := range other {
				merged[key] = deepMerge(a[key], item)
			}
			return merged
		}
	}
	return b
}
