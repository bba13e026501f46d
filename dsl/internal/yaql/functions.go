package yaql

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// functions holds those whose arguments are evaluated first, operators too.
var functions map[string]func(call) any

func init() {
	functions = map[string]func(call) any{
		".":   func(c call) any { return attribute(c, c.arg(0), c.text(1)) },
		"[]":  index,
		"[,]": func(c call) any { return append([]any{}, c.args...) },
		"=>":  func(c call) any { return c.args },
		"not": func(c call) any { return !value.Truthy(c.arg(0)) },
		"=":   func(c call) any { return value.Alike(c.arg(0), c.arg(1)) },
		"!=":  func(c call) any { return !value.Alike(c.arg(0), c.arg(1)) },
		"<":   func(c call) any { return compare(c, c.arg(0), c.arg(1)) < 0 },
		"<=":  func(c call) any { return compare(c, c.arg(0), c.arg(1)) <= 0 },
		">":   func(c call) any { return compare(c, c.arg(0), c.arg(1)) > 0 },
		">=":  func(c call) any { return compare(c, c.arg(0), c.arg(1)) >= 0 },
		"in":  func(c call) any { return contains(c, c.arg(1), c.arg(0)) },
		"=~":  func(c call) any { return matches(c) },
		"!~":  func(c call) any { return !matches(c) },
		"+":   func(c call) any { return add(c, c.arg(0), c.arg(1)) },
		"-":   arithmetic,
		"*":   arithmetic,
		"/":   arithmetic,
		"mod": arithmetic,

		"str":   toText,
		"int":   toNumber,
		"float": toNumber,
		"bool":  func(c call) any { return value.Truthy(c.arg(0)) },
		"abs": func(c call) any {
			return extreme(c, 1, []any{c.arg(0), arithmetic(call{frame: c.frame, name: "-", args: []any{int64(0), c.arg(0)}})})
		},
		"isString":  is[string],
		"isList":    is[[]any],
		"isDict":    is[map[string]any],
		"isInteger": is[int64],
		"isBoolean": is[bool],
		"isNumber":  func(c call) any { return is[int64](c) == true || is[float64](c) == true },
		"isEmpty":   func(c call) any { return c.arg(0) == nil || strings.TrimSpace(c.text(0)) == "" },
		"len":       length,
		"count":     length,
		"contains":  func(c call) any { return contains(c, c.arg(0), c.arg(1)) },
		"indexOf":   indexOf,
		"concat":    func(c call) any { return sum(c, c.args) },

		"toUpper":    func(c call) any { return strings.ToUpper(c.text(0)) },
		"toLower":    func(c call) any { return strings.ToLower(c.text(0)) },
		"trim":       trim,
		"startsWith": func(c call) any { return strings.HasPrefix(c.text(0), c.text(1)) },
		"endsWith":   func(c call) any { return strings.HasSuffix(c.text(0), c.text(1)) },
		"matches":    func(c call) any { return matches(c) },
		"split":      split,
		"join":       join,
		"replace":    replace,
		"substring":  substring,
		"trimLeft":   trim,
		"trimRight":  trim,
		"rightSplit": rightSplit,
		"format":     format,

		regexPrefix + "search":    search,
		regexPrefix + "split":     splitAtMatches,
		regexPrefix + "replace":   replaceMatches,
		regexPrefix + "matches":   func(c call) any { return isMatch(c, c.text(0), c.text(1)) },
		regexPrefix + "searchAll": searchAll,

		"list":           list,
		"toList":         func(c call) any { return c.list(0) },
		"toSet":          func(c call) any { return value.Distinct(c.list(0)) },
		"flatten":        func(c call) any { return flatten([]any{}, c.list(0)) },
		"append":         func(c call) any { return slices.Concat(c.list(0), c.args[min(1, len(c.args)):]) },
		"sum":            func(c call) any { return sum(c, slices.Concat(c.args[min(1, len(c.args)):], c.list(0))) },
		"max":            func(c call) any { return extreme(c, 1, candidates(c)) },
		"min":            func(c call) any { return extreme(c, -1, candidates(c)) },
		"first":          end,
		"last":           end,
		"take":           window,
		"limit":          window,
		"skip":           window,
		"range":          numbers,
		"zip":            zip,
		"reverse":        reverse,
		"repeat":         repeat,
		"union":          func(c call) any { return value.Distinct(slices.Concat(c.list(0), c.list(1))) },
		"difference":     overlap,
		"intersect":      overlap,
		"defaultIfEmpty": func(c call) any { return c.arg(1 - min(1, len(c.list(0)))) },

		"dict":          dict,
		"get":           get,
		"set":           set,
		"delete":        remove,
		"deleteAll":     remove,
		"mergeWith":     mergeWith,
		"keys":          func(c call) any { return entries(c, func(key string, _ any) any { return key }) },
		"values":        func(c call) any { return entries(c, func(_ string, v any) any { return v }) },
		"items":         func(c call) any { return entries(c, func(key string, v any) any { return []any{key, v} }) },
		"containsKey":   func(c call) any { return contains(c, c.mapping(0), c.arg(1)) },
		"containsValue": func(c call) any { return contains(c, slices.Collect(maps.Values(c.mapping(0))), c.arg(1)) },
	}
}

func is[T any](c call) any {
	_, ok := c.arg(0).(T)
	return ok
}

func toFloat(c call, v any) float64 {
	if whole, ok := v.(int64); ok {
		return float64(whole)
	}
	if big, ok := v.(value.BigInt); ok {
		return big.Float()
	}
	return as[float64](c, v)
}

// compare puts null before all else.
func compare(c call, a, b any) int {
	switch text, isText := a.(string); {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	case isText:
		return cmp.Compare(text, as[string](c, b))
	}
	if x, y := asInteger(a), asInteger(b); x != nil && y != nil {
		return x.Cmp(y)
	}
	return cmp.Compare(toFloat(c, a), toFloat(c, b))
}

func add(c call, a, b any) any {
	switch a := a.(type) {
	case string:
		return a + as[string](c, b)
	case []any:
		return append(append([]any{}, a...), as[[]any](c, b)...)
	case map[string]any:
		merged := value.CloneMap(a)
		maps.Copy(merged, as[map[string]any](c, b))
		return merged
	}
	if x, y := asInteger(a), asInteger(b); x != nil && y != nil {
		return fromInteger(c, x.Add(x, y))
	}
	return toFloat(c, a) + toFloat(c, b)
}

// arithmetic rounds a quotient of integers down, as Python does.
func arithmetic(c call) any {
	a, b := toFloat(c, c.arg(0)), toFloat(c, c.arg(1))
	if b == 0 && (c.name == "/" || c.name == "mod") {
		return c.failf("cannot divide by zero")
	}
	if x, y := asInteger(c.arg(0)), asInteger(c.arg(1)); x != nil && y != nil {
		return fromInteger(c, integerArithmetic(c.name, x, y))
	}
	return map[string]float64{"-": a - b, "*": a * b, "/": a / b, "mod": a - b*math.Floor(a/b)}[c.name]
}

func toText(c call) any { return spell(c.arg(0)) }

func spell(v any) string {
	if _, isBool := v.(bool); isBool || v == nil {
		return value.SpacedJSON(v)
	}
	return value.Text(v)
}

func toNumber(c call) any {
	v := c.arg(0)
	if v == nil {
		v = int64(0)
	}
	if truth, isBool := v.(bool); isBool {
		v = map[bool]int64{true: 1}[truth]
	}
	if text, isText := v.(string); isText {
		var ok bool
		v, ok = value.ParseInteger(strings.TrimSpace(text))
		if c.name == "float" {
			fraction, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			v, ok = fraction, err == nil
		}
		if !ok {
			return c.failf("needs the text of a number")
		}
	}
	if c.name == "float" {
		return toFloat(c, v)
	}
	return truncate(c, v)
}

func length(c call) any {
	switch v := c.arg(0).(type) {
	case string:
		return int64(utf8.RuneCountInString(v))
	case map[string]any:
		return int64(len(v))
	}
	return int64(len(c.list(0)))
}

func contains(c call, holder, item any) bool {
	switch holder := holder.(type) {
	case string:
		return strings.Contains(holder, as[string](c, item))
	case map[string]any:
		_, found := holder[spell(item)]
		return found
	}
	return slices.ContainsFunc(as[[]any](c, holder), func(v any) bool { return value.Alike(v, item) })
}

func indexOf(c call) any {
	text, isText := c.arg(0).(string)
	if !isText {
		return int64(slices.IndexFunc(c.list(0), func(v any) bool { return value.Alike(v, c.arg(1)) }))
	}
	if before, _, found := strings.Cut(text, c.text(1)); found {
		return int64(utf8.RuneCountInString(before))
	}
	return int64(-1)
}

func matches(c call) bool { return isMatch(c, c.text(1), c.text(0)) }

func split(c call) any {
	if c.count() == 1 {
		return value.List(strings.Fields(c.text(0)))
	}
	if !splittable(c, c.text(0), c.text(1)) {
		return nil
	}
	parts := -1
	if c.count() > 2 && c.integer(2) >= 0 {
		parts = int(min(c.integer(2), math.MaxInt32)) + 1
	}
	return value.List(strings.SplitN(c.text(0), c.text(1), parts))
}

// join takes the list and the separator in either order.
func join(c call) any {
	listAt := 0
	if is[string](c) == true {
		listAt = 1
	}
	items, separator := c.list(listAt), c.text(1-listAt)
	if len(items)*len(separator) > expr.MaxText {
		return c.fail(expr.ErrLongText)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, separator)
}

func replace(c call) any {
	count := int64(-1)
	if c.count() > 3 {
		count = c.integer(3)
	}
	replaced, err := expr.Replace(c.text(0), c.text(1), c.text(2), count)
	if err != nil {
		return c.fail(err)
	}
	return replaced
}

func substring(c call) any {
	runes, start := []rune(c.text(0)), c.integer(1)
	if start < 0 {
		start += int64(len(runes))
	}
	runes = runes[min(max(start, 0), int64(len(runes))):]
	if c.count() > 2 && c.integer(2) >= 0 {
		runes = runes[:min(c.integer(2), int64(len(runes)))]
	}
	return string(runes)
}
