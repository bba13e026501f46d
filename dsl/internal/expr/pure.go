package expr

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/value"
)

func init() {
	text, number := Is[string], Is[int64]
	Register("concat", Function{Usage: "a list", Accepts: ListOf(0, IsAnything), Pure: concat, Embeds: true})
	Register("merge", Function{Usage: "a list of mappings", Accepts: ListOf(0, Is[map[string]any]), Pure: merge, Embeds: true})
	Register("string_find", Function{Usage: "[text, text to find]", Accepts: Tuple(2, text, text), Pure: find})
	Register("string_replace", Function{Usage: "[text, old, new] or [text, old, new, count]", Accepts: Tuple(3, text, text, text, number), Pure: replace})
	Register("string_split", Function{Usage: "[text, separator] or [text, separator, index]", Accepts: Tuple(2, text, text, number), Pure: split})
	for name, change := range map[string]func(string) string{"string_lower": strings.ToLower, "string_upper": strings.ToUpper} {
		Register(name, Function{Usage: "one string", Accepts: text, Pure: func(args any) (any, error) { return change(args.(string)), nil }})
	}
}

// ErrLongText is for a result past MaxText.
var ErrLongText = fmt.Errorf("the result is longer than the limit of %d MiB", MaxText>>20)

func concat(args any) (any, error) {
	var joined strings.Builder
	for _, part := range args.([]any) {
		if joined.WriteString(value.Text(part)); joined.Len() > MaxText {
			return nil, ErrLongText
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
	return Replace(list[0].(string), list[1].(string), list[2].(string), count)
}

// Replace is strings.Replace within the limit on a string.
func Replace(text, old, replacement string, count int64) (string, error) {
	if found := int64(strings.Count(text, old)); count < 0 || count > found {
		count = found
	}
	if int64(len(text))+count*int64(len(replacement)-len(old)) > MaxText {
		return "", ErrLongText
	}
	return strings.Replace(text, old, replacement, int(count)), nil
}

func split(args any) (any, error) {
	list := args.([]any)
	if list[1] == "" {
		return nil, errors.New("the separator is empty")
	}
	var parts []any
	for part := range strings.SplitSeq(list[0].(string), list[1].(string)) {
		if parts = append(parts, part); len(parts) > MaxValues {
			return nil, errTooLarge
		}
	}
	if len(list) < 3 {
		return parts, nil
	}
	part, missing := Step(parts, list[2:])
	if missing != nil {
		return nil, fmt.Errorf("the text has %d parts, so there is none at index %d", len(parts), list[2])
	}
	return part, nil
}
