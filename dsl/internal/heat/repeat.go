package heat

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
)

func isRepetition(args any) bool {
	mapping, _ := args.(map[string]any)
	_, hasTemplate := mapping["template"]
	return hasTemplate && isPairs(mapping["for_each"]) && orNull(expr.Is[bool])(mapping["permutations"])
}

func repeat(args any) (any, error) {
	mapping := args.(map[string]any)
	keys, loops := pairsOf(mapping["for_each"])
	if len(keys) == 0 {
		return nil, errors.New("for_each is empty")
	}
	lists := make([][]any, len(loops))
	for i, loop := range loops {
		var isList bool
		lists[i], isList = loop.([]any)
		if !isList && loop != nil {
			return nil, fmt.Errorf("the values of %s must be a list, not %s", keys[i], expr.Kind(loop))
		}
	}
	zipped := mapping["permutations"] == false
	if slices.ContainsFunc(loops, func(loop any) bool { return loop == nil }) {
		return []any{}, nil
	}
	if zipped && slices.ContainsFunc(lists, func(list []any) bool { return len(list) != len(lists[0]) }) {
		return nil, errors.New("without permutations, the lists must be equally long")
	}
	r, results := repetition{keys: keys, lists: lists, places: make([]int, len(lists))}, []any{}
	isEmpty := func(list []any) bool { return len(list) == 0 }
	for more := !slices.ContainsFunc(lists, isEmpty); more && r.err == nil; more = r.advance(zipped) {
		results = append(results, r.fill(mapping["template"]))
	}
	return results, r.err
}

// repetition is at one combination of the lists' items.
type repetition struct {
	keys   []string
	lists  [][]any
	places []int
	budget expr.Budget
	err    error
}

// advance moves the last list fastest, or all at once, and tells whether it could.
func (r *repetition) advance(together bool) bool {
	for i := range slices.Backward(r.places) {
		r.places[i] = (r.places[i] + 1) % len(r.lists[i])
		if r.places[i] > 0 && !together {
			return true
		}
	}
	return r.places[0] > 0
}

func (r *repetition) fill(template any) any {
	if r.err == nil {
		r.err = r.budget.Spend(nil)
	}
	switch template := template.(type) {
	case string:
		return r.fillText(template)
	case []any:
		items := make([]any, len(template))
		for i, item := range template {
			items[i] = r.fill(item)
		}
		return items
	case map[string]any:
		mapping := make(map[string]any, len(template))
		for key, item := range template {
			mapping[r.fillText(key)] = r.fill(item)
		}
		return mapping
	}
	return template
}

func (r *repetition) fillText(text string) string {
	for i := 0; i < len(r.keys) && r.err == nil; i++ {
		item := r.lists[i][r.places[i]]
		replacement, isText := item.(string)
		if !isText {
			r.err = fmt.Errorf("the values of %s must be strings, not %s", r.keys[i], expr.Kind(item))
		} else if text, r.err = expr.Replace(text, r.keys[i], replacement, -1); r.err == nil {
			r.err = r.budget.Spend(text)
		}
	}
	return text
}
