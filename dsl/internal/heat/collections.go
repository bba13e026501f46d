package heat

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/yaql"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func addCollectionFunctions(all table) {
	text, anything := expr.Is[string], expr.IsAnything
	list, mapping := orNull(expr.Is[[]any]), orNull(expr.Is[map[string]any])
	all.overList("equals", "two values", expr.Tuple(2, anything, anything),
		func(args []any) (any, error) { return value.Alike(args[0], args[1]), nil })
	all.overList("contains", "[value, list]", expr.Tuple(2, anything, expr.Either(expr.Is[[]any], text)), contains)
	all.overList("filter", "[values to drop, list]", expr.Tuple(2, anything, anything), filter)
	all.overList("list_concat", "a list of lists", expr.ListOf(0, list),
		func(args []any) (any, error) { return concatenate(args), nil })
	all.overList("list_concat_unique", "a list of lists", expr.ListOf(0, list),
		func(args []any) (any, error) { return value.Distinct(concatenate(args)), nil })
	all.overList("map_merge", "a list of mappings", expr.ListOf(0, mapping), mergeMappings)
	all.overList("map_replace", "[mapping, {keys: mapping, values: mapping}]", expr.Tuple(2, mapping, mapping),
		replaceInMapping)
	all.overList("Fn::Select", "[index, collection]", expr.Tuple(2, anything, anything), selectItem)
	all.overList("Fn::MemberListToMap", "[key name, value name, list]",
		expr.Tuple(3, text, text, expr.Either(expr.IsCall, expr.ListOf(0, text))), membersToMapping)
	all["repeat"] = expr.Function{
		Usage:   "a mapping with a template, a mapping as for_each and a boolean as permutations",
		Accepts: isRepetition,
		Pure:    repeat,
		Embeds:  true,
	}
	all["yaql"] = expr.Function{Usage: "a mapping with a string as expression, and data", Accepts: isQuery, Pure: query}
}

func contains(args []any) (any, error) {
	whole, isText := args[1].(string)
	if !isText {
		return among(args[1].([]any), args[0]), nil
	}
	part, isText := args[0].(string)
	if !isText {
		return nil, fmt.Errorf("a string cannot contain %s", expr.Kind(args[0]))
	}
	return strings.Contains(whole, part), nil
}

func filter(args []any) (any, error) {
	values, hasValues := args[0].([]any)
	items, isList := args[1].([]any)
	switch {
	case !value.Truthy(args[1]), isList && !value.Truthy(args[0]):
		return args[1], nil
	case !isList || !hasValues:
		return nil, errors.New("both arguments must be lists")
	}
	dropped := map[string]bool{}
	for _, v := range values {
		dropped[value.Key(v)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return dropped[value.Key(item)] }), nil
}

func concatenate(lists []any) []any {
	all := []any{}
	for _, list := range lists {
		items, _ := list.([]any)
		all = append(all, items...)
	}
	return all
}

func mergeMappings(args []any) (any, error) {
	merged := map[string]any{}
	for _, arg := range args {
		mapping, _ := arg.(map[string]any)
		maps.Copy(merged, mapping)
	}
	return merged, nil
}

func replaceInMapping(args []any) (any, error) {
	original, _ := args[0].(map[string]any)
	changes, _ := args[1].(map[string]any)
	for key, change := range changes {
		if (key != "keys" && key != "values") || !orNull(expr.Is[map[string]any])(change) {
			return nil, errors.New("the second argument may have only the mappings keys and values")
		}
	}
	keys, _ := changes["keys"].(map[string]any)
	values, _ := changes["values"].(map[string]any)
	replaced := make(map[string]any, len(original))
	for _, key := range slices.Sorted(maps.Keys(original)) {
		v := original[key]
		if renamed := keys[key]; renamed != nil && renamed != key {
			key = value.Text(renamed)
			_, inOriginal := original[key]
			if _, taken := replaced[key]; taken || inOriginal {
				return nil, fmt.Errorf("the new key %q is there already", key)
			}
		}
		if text, isText := v.(string); isText {
			if replacement, found := values[text]; found {
				v = replacement
			}
		}
		replaced[key] = v
	}
	return replaced, nil
}

func selectItem(args []any) (any, error) {
	index, from := args[0], args[1]
	if text, isText := from.(string); isText && text != "" {
		var err error
		if from, err = value.ParseJSON([]byte(text)); err != nil {
			return nil, errors.New("the text to select from is not JSON")
		}
	}
	_, isMapping := from.(map[string]any)
	_, isKey := index.(string)
	if _, err := convert("integer", index); from != nil && from != "" &&
		(!isCollection(from) || (isMapping && !isKey) || (!isMapping && err != nil)) {
		return nil, fmt.Errorf("%s cannot select from %s", expr.Kind(index), expr.Kind(from))
	}
	return follow("get_param", from, args[:1]), nil
}

var memberField = regexp.MustCompile(`(?s)^\.member\.(\d+)\.([^=]*)=(.*)$`)

func membersToMapping(args []any) (any, error) {
	members := map[string]map[string]any{}
	for _, item := range args[2].([]any) {
		if match := memberField.FindStringSubmatch(item.(string)); match != nil {
			if members[match[1]] == nil {
				members[match[1]] = map[string]any{}
			}
			members[match[1]][match[2]] = match[3]
		}
	}
	mapping := map[string]any{}
	for _, number := range slices.Sorted(maps.Keys(members)) {
		if key, v := members[number][args[0].(string)], members[number][args[1].(string)]; key != nil && v != nil {
			mapping[key.(string)] = v
		}
	}
	return mapping, nil
}

func isQuery(args any) bool {
	mapping, _ := args.(map[string]any)
	_, hasData := mapping["data"]
	return expr.Is[string](mapping["expression"]) && (len(mapping) == 1 || (len(mapping) == 2 && hasData))
}

func query(args any) (any, error) {
	mapping := args.(map[string]any)
	expression, err := yaql.Parse(mapping["expression"].(string))
	if err != nil {
		return nil, err
	}
	data, given := mapping["data"]
	if !given {
		data = map[string]any{}
	}
	return expression.Evaluate(map[string]any{"data": data})
}
