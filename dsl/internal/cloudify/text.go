package cloudify

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func addTextFunctions(all expr.Functions) {
	text, number := expr.Is[string], expr.Is[int64]
	all["concat"] = expr.Function{Usage: "a list", Accepts: expr.ListOf(0, expr.IsAnything), Pure: concat, Embeds: true}
	all["merge"] = expr.Function{
		Usage:   "a list of mappings",
		Accepts: expr.ListOf(0, expr.Is[map[string]any]),
		Pure:    merge,
		Embeds:  true,
	}
	all["string_find"] = expr.Function{Usage: "[text, text to find]", Accepts: expr.Tuple(2, text, text), Pure: find}
	all["string_replace"] = expr.Function{
		Usage:   "[text, old, new] or [text, old, new, count]",
		Accepts: expr.Tuple(3, text, text, text, number),
		Pure:    replace,
	}
	all["string_split"] = expr.Function{
		Usage:   "[text, separator] or [text, separator, index]",
		Accepts: expr.Tuple(2, text, text, number),
		Pure:    split,
	}
	cases := map[string]func(string) string{"string_lower": strings.ToLower, "string_upper": strings.ToUpper}
	for name, change := range cases {
		all[name] = expr.Function{
			Usage:   "one string",
			Accepts: text,
			Pure:    func(args any) (any, error) { return change(args.(string)), nil },
		}
	}
}

func concat(args any) (any, error) {
	var joined strings.Builder
	for _, part := range args.([]any) {
		joined.WriteString(value.Text(part))
		if joined.Len() > expr.MaxText {
			return nil, expr.ErrLongText
		}
	}
	return joined.String(), nil
}

func merge(args any) (any, error) {
	merged := map[string]any{}
	for _, part := range args.([]any) {
		maps.Copy(merged, part.(map[string]any))
	}
	return merged, nil
}

// find counts characters, as Python does.
func find(args any) (any, error) {
	list := args.([]any)
	before, _, found := strings.Cut(list[0].(string), list[1].(string))
	if !found {
		return int64(-1), nil
	}
	return int64(utf8.RuneCountInString(before)), nil
}

func replace(args any) (any, error) {
	list, count := args.([]any), int64(-1)
	if len(list) > 3 {
		count = list[3].(int64)
	}
	return expr.Replace(list[0].(string), list[1].(string), list[2].(string), count)
}

func split(args any) (any, error) {
	list := args.([]any)
	if list[1] == "" {
		return nil, errors.New("the separator is empty")
	}
	var parts []any
	for part := range strings.SplitSeq(list[0].(string), list[1].(string)) {
		parts = append(parts, part)
		if len(parts) > expr.MaxValues {
			return nil, expr.ErrTooLarge
		}
	}
	if len(list) < 3 {
		return parts, nil
	}
	part, missing := expr.Step(parts, list[2:])
	if missing != nil {
		return nil, fmt.Errorf("the text has %d parts, so there is none at index %d", len(parts), list[2])
	}
	return part, nil
}
