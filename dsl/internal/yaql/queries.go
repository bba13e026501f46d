package yaql

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// lazyFunctions decide for themselves when to evaluate an operand, and with
// what as $.
var lazyFunctions map[string]func(call) any

func init() {
	lazyFunctions = map[string]func(call) any{
		"and": shortCircuit, "or": shortCircuit, "?.": ifNotNull, "->": bind, "coalesce": coalesce, "switch": choose,
		"let":    func(c call) any { return c.failf("must be followed by ->") },
		"select": func(c call) any { return each(c, c.list(0), 1) },
		"where":  where, "selectMany": selectMany, "any": quantify, "all": quantify, "distinct": distinct,
		"orderBy": orderBy, "orderByDescending": orderBy, "groupBy": groupBy, "toDict": toDict,
		"aggregate": aggregate, "reduce": aggregate,
	}
}

func shortCircuit(c call) any {
	if left := c.arg(0); value.Truthy(left) == (c.name == "or") {
		return left
	}
	return c.arg(1)
}

// ifNotNull hands its receiver on in a variable that no expression can name.
func ifNotNull(c call) any {
	receiver := c.arg(0)
	if receiver == nil {
		return nil
	}
	return c.with("?", receiver).eval(c.operands[1])
}

func bind(c call) any {
	if c.operands[0].name != "let" {
		return c.failf("must follow let")
	}
	inner := c.frame
	for _, binding := range c.operands[0].operands {
		if binding.name == "=>" {
			inner = inner.with(spell(c.eval(binding.operands[0])), c.eval(binding.operands[1]))
		} else {
			inner.this = c.eval(binding)
		}
	}
	return inner.eval(c.operands[1])
}

func coalesce(c call) any {
	for i := range c.operands {
		if v := c.arg(i); v != nil {
			return v
		}
	}
	return nil
}

func choose(c call) any {
	for _, branch := range c.operands {
		if branch.name != "=>" {
			return c.failf("needs pairs of the form condition => value")
		}
		if value.Truthy(c.eval(branch.operands[0])) {
			return c.eval(branch.operands[1])
		}
	}
	return nil
}

// each returns the value of an operand for each of the items.
func each(c call, items []any, operand int) []any {
	results := make([]any, len(items))
	for i, item := range items {
		results[i] = c.counted(c.lambda(operand, item))
	}
	return results
}

func where(c call) any {
	return slices.DeleteFunc(append([]any{}, c.list(0)...),
		func(item any) bool { return !value.Truthy(c.lambda(1, item)) })
}

func selectMany(c call) any {
	all := []any{}
	for _, result := range each(c, c.list(0), 1) {
		all = append(all, expr.AsList(result)...)
	}
	return all
}

func quantify(c call) any {
	results := each(c, c.list(0), 1)
	if c.name == "all" {
		return !slices.ContainsFunc(results, func(v any) bool { return !value.Truthy(v) })
	}
	return len(results) > 0 && (c.count() == 1 || slices.ContainsFunc(results, value.Truthy))
}

// groups returns each distinct value of the first lambda, and its items.
func groups(c call) (keys []any, members [][]any) {
	items, place := c.list(0), map[string]int{}
	for i, key := range each(c, items, 1) {
		at, known := place[value.Key(key)]
		if !known {
			at, keys, members = len(keys), append(keys, key), append(members, nil)
			place[value.Key(key)] = at
		}
		members[at] = append(members[at], items[i])
	}
	return keys, members
}

func distinct(c call) any {
	firsts := []any{}
	_, members := groups(c)
	for _, items := range members {
		firsts = append(firsts, items[0])
	}
	return firsts
}

func groupBy(c call) any {
	pairs := []any{}
	keys, members := groups(c)
	for i, key := range keys {
		pairs = append(pairs, []any{key, c.lambda(3, each(c, members[i], 2))})
	}
	return pairs
}

func orderBy(c call) any {
	items := c.list(0)
	keys, order, sign := each(c, items, 1), make([]any, len(items)), 1
	if c.name != "orderBy" {
		sign = -1
	}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b any) int { return sign * compare(c, keys[a.(int)], keys[b.(int)]) })
	for i, from := range order {
		order[i] = items[from.(int)]
	}
	return order
}

func toDict(c call) any {
	mapping, items := map[string]any{}, c.list(0)
	values := each(c, items, 2)
	for i, key := range each(c, items, 1) {
		mapping[spell(key)] = values[i]
	}
	return mapping
}

func aggregate(c call) any {
	items := c.list(0)
	if c.count() > 2 {
		items = append([]any{c.arg(2)}, items...)
	}
	if len(items) == 0 {
		return c.failf("needs at least one item")
	}
	total := items[0]
	for _, item := range items[1:] {
		c.second = item
		total = c.lambda(1, total)
	}
	return total
}
