package tosca

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// callPrefix sets this language's functions apart in a plan.
const callPrefix = "tosca."

// many as a most number of arguments is no limit.
const many = 1 << 30

// errArguments has a function's usage shown.
var errArguments = errors.New("the arguments do not fit")

func pure(usage string, least, most int, apply func(args []any) (any, error)) expr.Function {
	return expr.Function{
		Usage: usage,
		Accepts: func(args any) bool {
			list, isList := args.([]any)
			return isList && len(list) >= least && len(list) <= most
		},
		Pure: func(args any) (any, error) {
			result, err := apply(args.([]any))
			if errors.Is(err, errArguments) {
				err = fmt.Errorf("the arguments must be %s", usage)
			}
			return result, err
		},
	}
}

// each returns the arguments if all of them are of one type.
func each[T any](args []any) ([]T, error) {
	all := make([]T, len(args))
	for i, arg := range args {
		var fits bool
		if all[i], fits = arg.(T); !fits {
			return nil, errArguments
		}
	}
	return all, nil
}

func addLogic(all expr.Functions) {
	counting := func(usage string, least, most int, holds func(truths, of int) bool) expr.Function {
		return pure(usage, least, most, func(args []any) (any, error) {
			truths, err := each[bool](args)
			return holds(len(slices.DeleteFunc(truths, func(truth bool) bool { return !truth })), len(args)), err
		})
	}
	all["and"] = counting("booleans", 1, many, func(truths, of int) bool { return truths == of })
	all["or"] = counting("booleans", 1, many, func(truths, _ int) bool { return truths > 0 })
	all["xor"] = counting("two booleans", 2, 2, func(truths, _ int) bool { return truths == 1 })
	all["not"] = counting("one boolean", 1, 1, func(truths, _ int) bool { return truths == 0 })
	for name, outcomes := range map[string][]int{
		"greater_than": {1}, "greater_or_equal": {0, 1}, "less_than": {-1}, "less_or_equal": {-1, 0},
	} {
		all[name] = pure("two values that have an order", 2, 2, func(args []any) (any, error) {
			difference, err := order(args[0], args[1])
			return slices.Contains(outcomes, difference), err
		})
	}
	all["equal"] = pure("two values", 2, 2, func(args []any) (any, error) { return same(args[0], args[1]), nil })
	all["valid_values"] = pure("a value and a list", 2, 2, func(args []any) (any, error) {
		valid, err := each[[]any](args[1:])
		return err == nil && has(valid[0], args[0]), err
	})
	all["matches"] = pure("a string and a regular expression", 2, 2, func(args []any) (any, error) {
		texts, err := each[string](plain(args).([]any))
		if err != nil {
			return nil, err
		}
		return param.MatchesWhole(`[\s\S]*?(?:`+texts[1]+`)[\s\S]*`, texts[0])
	})
}

func has(list []any, item any) bool {
	return slices.ContainsFunc(list, func(other any) bool { return same(item, other) })
}

func entriesOf(v any) ([]any, bool) {
	if mapping, isMap := v.(map[string]any); isMap {
		return slices.Collect(maps.Values(mapping)), true
	}
	list, isList := v.([]any)
	return list, isList
}

func keysOf(v any) (keys []any, ok bool) {
	mapping, ok := v.(map[string]any)
	for key := range mapping {
		keys = append(keys, key)
	}
	return keys, ok
}

func addMembership(all expr.Functions) {
	for _, family := range []struct {
		one, every, some, holder string
		members                  func(any) ([]any, bool)
	}{
		{"has_entry", "has_all_entries", "has_any_entry", "a list or a map", entriesOf},
		{"has_key", "has_all_keys", "has_any_key", "a map", keysOf},
	} {
		test := func(usage string, wanted func(arg any) any, holds func(found, of int) bool) expr.Function {
			return pure(family.holder+usage, 2, 2, func(args []any) (any, error) {
				members, isHolder := family.members(args[0])
				sought, isList := wanted(args[1]).([]any)
				if !isHolder || !isList {
					return nil, errArguments
				}
				found := slices.DeleteFunc(slices.Clone(sought), func(item any) bool { return !has(members, item) })
				return holds(len(found), len(sought)), nil
			})
		}
		itself, isEvery := func(arg any) any { return arg }, func(found, of int) bool { return found == of }
		all[family.one] = test(", and a value", func(arg any) any { return []any{arg} }, isEvery)
		all[family.every] = test(", and a list", itself, isEvery)
		all[family.some] = test(", and a list", itself, func(found, _ int) bool { return found > 0 })
	}
	stretch := func(inText func(whole, part string) bool, starts func(spare int) (first, last int)) expr.Function {
		return pure("two strings or two lists", 2, 2, func(args []any) (any, error) {
			if texts, err := each[string](args); err == nil {
				return inText(texts[0], texts[1]), nil
			}
			lists, err := each[[]any](args)
			if err != nil || len(lists[1]) > len(lists[0]) {
				return false, err
			}
			found := false
			for at, last := starts(len(lists[0]) - len(lists[1])); at <= last && !found; at++ {
				found = same(lists[0][at:at+len(lists[1])], lists[1])
			}
			return found, nil
		})
	}
	all["has_prefix"] = stretch(strings.HasPrefix, func(int) (int, int) { return 0, 0 })
	all["has_suffix"] = stretch(strings.HasSuffix, func(spare int) (int, int) { return spare, spare })
	all["contains"] = stretch(strings.Contains, func(spare int) (int, int) { return 0, spare })
}

// asText spells a value as a script or a URL expects it.
func asText(v any) (string, error) {
	switch v := v.(type) {
	case nil:
		return "", errors.New("one of the parts has no value")
	case bool:
		return fmt.Sprint(v), nil
	case []any, map[string]any:
		return "", errArguments
	}
	return value.Text(plain(v)), nil
}

func joined(parts []any, between string) (any, error) {
	texts, size := make([]string, len(parts)), 0
	for i, part := range parts {
		var err error
		if texts[i], err = asText(part); err != nil {
			return nil, err
		} else if size += len(texts[i]) + len(between); size > expr.MaxText {
			return nil, expr.ErrLongText
		}
	}
	return strings.Join(texts, between), nil
}

// splitAtAny keeps the empty tokens, so that an index means the same field whatever the others hold.
func splitAtAny(text, separators string) (tokens []string) {
	for at := strings.IndexAny(text, separators); at >= 0; at = strings.IndexAny(text, separators) {
		_, width := utf8.DecodeRuneInString(text[at:])
		tokens, text = append(tokens, text[:at]), text[at+width:]
	}
	return append(tokens, text)
}

func embedding(f expr.Function) expr.Function {
	f.Embeds = true
	return f
}

func addText(all expr.Functions) {
	all["concat"] = embedding(pure("strings, or lists", 1, many, func(args []any) (any, error) {
		if lists, err := each[[]any](args); err == nil {
			return append([]any{}, slices.Concat(lists...)...), nil
		}
		return joined(args, "")
	}))
	all["join"] = embedding(pure("a list of strings, and perhaps a delimiter", 1, 2, func(args []any) (any, error) {
		parts, isList := args[0].([]any)
		between, err := each[string](args[1:])
		if !isList || err != nil {
			return nil, errArguments
		}
		return joined(parts, strings.Join(between, ""))
	}))
	all["token"] = pure("a string, the characters that split it, and an index", 3, 3, func(args []any) (any, error) {
		texts, err := each[string](plain(args[:2]).([]any))
		index, isIndex := args[2].(int64)
		if err != nil || !isIndex {
			return nil, errArguments
		}
		tokens := splitAtAny(texts[0], texts[1])
		if index < 0 || index >= int64(len(tokens)) {
			return nil, fmt.Errorf("there are %d tokens, so none has the index %d", len(tokens), index)
		}
		return tokens[index], nil
	})
	all["length"] = pure("a string, a list or a map", 1, 1, func(args []any) (any, error) {
		if text, isText := plain(args[0]).(string); isText {
			return int64(utf8.RuneCountInString(text)), nil
		} else if entries, isHolder := entriesOf(args[0]); isHolder {
			return int64(len(entries)), nil
		}
		return nil, errArguments
	})
}

func addSets(all expr.Functions) {
	// keeping gives, in order and once each, the entries that are in enough of the lists.
	keeping := func(enough func(lists int) int) expr.Function {
		return pure("lists", 1, many, func(args []any) (any, error) {
			lists, err := each[[]any](args)
			kept, seenIn := []any{}, map[string]map[int]bool{}
			for i, list := range lists {
				for _, item := range list {
					key := value.SpacedJSON(plain(item))
					if seenIn[key] == nil {
						seenIn[key] = map[int]bool{}
					}
					if !seenIn[key][i] && len(seenIn[key])+1 == enough(len(lists)) {
						kept = append(kept, item)
					}
					seenIn[key][i] = true
				}
			}
			return kept, err
		})
	}
	all["union"], all["intersection"] = keeping(func(int) int { return 1 }), keeping(func(lists int) int { return lists })
}
