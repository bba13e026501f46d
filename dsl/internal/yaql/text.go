package yaql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
)

// regexPrefix starts the names of the methods of regex(PATTERN). Each takes the
// pattern's text first, so no compiled pattern is ever a value.
const regexPrefix = "regex."

func compiled(c call, text string) *regexp.Regexp {
	pattern, err := regexp.Compile(text)
	if err != nil {
		c.failf("needs a regular expression without look-arounds")
		return regexp.MustCompile("")
	}
	return pattern
}

func search(c call) any {
	if found := compiled(c, c.text(0)).FindStringSubmatch(c.text(1)); found != nil {
		return found[0]
	}
	return nil
}

// splitAtMatches keeps what the pattern's groups match, as Python does.
func splitAtMatches(c call) any {
	text, parts, from := c.text(1), []any{}, 0
	for _, match := range compiled(c, c.text(0)).FindAllStringSubmatchIndex(text, limitAt(c, 2)) {
		parts, from = append(parts, text[from:match[0]]), match[1]
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] < 0 {
				parts = append(parts, nil)
			} else {
				parts = append(parts, text[group[0]:group[1]])
			}
		}
	}
	return append(parts, text[from:])
}

// limitAt reads a count of matches, in which zero stands for all.
func limitAt(c call, i int) int {
	if c.count() > i && c.integer(i) > 0 {
		return int(min(c.integer(i), expr.MaxText))
	}
	return -1
}

var backReference = regexp.MustCompile(`\\(\d+)|\\g<(\w+)>`)

func replaceMatches(c call) any {
	pattern, text := compiled(c, c.text(0)), c.text(1)
	template := backReference.ReplaceAllString(strings.ReplaceAll(c.text(2), "$", "$$"), "$${$1$2}")
	var replaced []byte
	from := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, limitAt(c, 3)) {
		if len(replaced)+len(template)*(1+match[1]-match[0]) > expr.MaxText {
			return c.fail(expr.ErrLongText)
		}
		replaced, from = pattern.ExpandString(append(replaced, text[from:match[0]]...), template, text, match), match[1]
	}
	return string(replaced) + text[from:]
}

func rightSplit(c call) any {
	if c.count() < 3 || c.integer(2) < 0 {
		return split(c)
	}
	rest, separator, parts := c.text(0), c.text(1), []any{}
	for at := strings.LastIndex(rest, separator); at >= 0 && separator != "" && int64(len(parts)) < c.integer(2); at = strings.LastIndex(rest, separator) {
		parts, rest = append(parts, rest[at+len(separator):]), rest[:at]
	}
	parts = append(parts, rest)
	slices.Reverse(parts)
	return parts
}

var placeholder = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}`)

// format knows {} and {0}, but no conversions or widths.
func format(c call) any {
	next, size := 0, 0
	return placeholder.ReplaceAllStringFunc(c.text(0), func(field string) string {
		if field == "{{" || field == "}}" {
			return field[:1]
		}
		at, err := strconv.Atoi(field[1 : len(field)-1])
		if field == "{}" {
			at, err, next = next, nil, next+1
		}
		if err != nil || at < 0 || at >= c.count()-1 {
			c.failf("takes only {} and {N}, each with an argument")
		} else if size > expr.MaxText {
			c.fail(expr.ErrLongText)
		}
		if c.err != nil {
			return ""
		}
		text := spell(c.arg(at + 1))
		size += len(text)
		return text
	})
}

func trim(c call) any {
	text, unwanted := c.text(0), " \t\n\r\v\f"
	if c.count() > 1 {
		unwanted = c.text(1)
	}
	if c.name != "trimRight" {
		text = strings.TrimLeft(text, unwanted)
	}
	if c.name != "trimLeft" {
		text = strings.TrimRight(text, unwanted)
	}
	return text
}
