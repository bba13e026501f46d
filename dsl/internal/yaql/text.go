package yaql

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
)

// regexPrefix starts the names of the methods of regex(PATTERN). Each takes the
// pattern's text first, so no compiled pattern is ever a value.
const regexPrefix = "regex."

// maxPattern bounds a regular expression, whose program may be a thousand times its size.
const maxPattern = 10_000

// compiled pays for one search of text, and returns that price.
func compiled(c call, source, text string) (pattern *regexp.Regexp, steps int) {
	const stepsToCompileOne = 100
	if len(source) > maxPattern {
		c.failf("needs a regular expression within the limit of %d bytes", maxPattern)
		return nothing, 0
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		c.failf("needs a regular expression without look-arounds")
		return nothing, 0
	}
	size := sizeOf(parsed)
	steps = size * (1 + len(text)) * (1 + parsed.MaxCap()/8)
	if !c.afford(stepsToCompileOne*size + steps) {
		return nothing, 0
	}
	return regexp.MustCompile(source), steps
}

var nothing = regexp.MustCompile(`\A[^\s\S]`)

// sizeOf tells about how many instructions a pattern compiles to.
func sizeOf(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += sizeOf(part) * max(1, pattern.Min, pattern.Max)
	}
	return size
}

// findAll returns up to limit matches, or all if it is negative. Unless the pattern is plain
// text, the search for each may read all the rest, and is paid for.
func findAll(c call, source, text string, limit int) (*regexp.Regexp, [][]int) {
	pattern, steps := compiled(c, source, text)
	if _, plain := pattern.LiteralPrefix(); plain {
		steps = 0
	}
	const stepsToKeepOne = 100
	steps += stepsToKeepOne * (1 + pattern.NumSubexp())
	if tooMany := max(0, maxWork-c.work)/steps + 1; limit < 0 || limit > tooMany {
		limit = tooMany
	}
	found := pattern.FindAllStringSubmatchIndex(text, limit)
	if !c.afford(steps * len(found)) {
		return pattern, nil
	}
	return pattern, found
}

func isMatch(c call, source, text string) bool {
	pattern, _ := compiled(c, source, text)
	return pattern.MatchString(text)
}

func searchAll(c call) any {
	text, texts := c.text(1), []any{}
	_, found := findAll(c, c.text(0), text, -1)
	for _, match := range found {
		texts = append(texts, text[match[0]:match[1]])
	}
	return texts
}

func search(c call) any {
	pattern, _ := compiled(c, c.text(0), c.text(1))
	if found := pattern.FindStringSubmatch(c.text(1)); found != nil {
		return found[0]
	}
	return nil
}

// splitAtMatches keeps what the pattern's groups match, as Python does.
func splitAtMatches(c call) any {
	text, parts, from := c.text(1), []any{}, 0
	_, found := findAll(c, c.text(0), text, limitAt(c, 2))
	for _, match := range found {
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
	text := c.text(1)
	pattern, found := findAll(c, c.text(0), text, limitAt(c, 3))
	template := backReference.ReplaceAllString(strings.ReplaceAll(c.text(2), "$", "$$"), "$${$1$2}")
	var replaced []byte
	from := 0
	for _, match := range found {
		if !c.afford(len(template)) {
			return nil
		}
		if len(replaced)+len(template)*(1+match[1]-match[0]) > expr.MaxText {
			return c.fail(expr.ErrLongText)
		}
		replaced, from = pattern.ExpandString(append(replaced, text[from:match[0]]...), template, text, match), match[1]
	}
	return string(replaced) + text[from:]
}

// splittable pays for the parts of a text before they are made.
func splittable(c call, text, separator string) bool {
	return c.afford(strings.Count(text, separator) * (maxWork / expr.MaxValues))
}

func rightSplit(c call) any {
	if c.count() < 3 || c.integer(2) < 0 {
		return split(c)
	}
	rest, separator, parts := c.text(0), c.text(1), []any{}
	if !splittable(c, rest, separator) {
		return nil
	}
	for separator != "" && int64(len(parts)) < c.integer(2) {
		at := strings.LastIndex(rest, separator)
		if at < 0 {
			break
		}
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
	if !c.afford(len(text) * len(unwanted) / 32) {
		return nil
	}
	if c.name != "trimRight" {
		text = strings.TrimLeft(text, unwanted)
	}
	if c.name != "trimLeft" {
		text = strings.TrimRight(text, unwanted)
	}
	return text
}
