package value

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Text writes v as Python's str does: a string as it is, true as True, a list
// as ['a', 1]. Keys come sorted.
func Text(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	var b strings.Builder
	pythonRepr.write(&b, v)
	return b.String()
}

// SpacedJSON writes v as Python's json.dumps does: ASCII only, with a space
// after each comma and colon. Keys come sorted.
func SpacedJSON(v any) string {
	var b strings.Builder
	pythonJSON.write(&b, v)
	return b.String()
}

// Legible is SpacedJSON for people: it escapes only what cannot be printed.
func Legible(v any) string {
	var b strings.Builder
	legibleJSON.write(&b, v)
	return b.String()
}

// Truthy tells whether Python would take v as true.
func Truthy(v any) bool {
	switch v := v.(type) {
	case []any:
		return len(v) > 0
	case map[string]any:
		return len(v) > 0
	case Map:
		return len(v) > 0
	default:
		return v != nil && v != false && v != "" && v != int64(0) && v != 0.0
	}
}

type notation struct {
	null, yes, no, infinity, nan string
	quote                        func(*strings.Builder, string)
}

var (
	pythonRepr = notation{"None", "True", "False", "inf", "nan", quoteRepr}
	pythonJSON = notation{
		"null",
		"true",
		"false",
		"Infinity",
		"NaN",
		func(b *strings.Builder, text string) { quoteJSON(b, text, '~') },
	}
	legibleJSON = notation{
		"null",
		"true",
		"false",
		"Infinity",
		"NaN",
		func(b *strings.Builder, text string) { quoteJSON(b, text, unicode.MaxRune) },
	}
)

func (n notation) write(b *strings.Builder, v any) {
	switch v := v.(type) {
	case nil:
		b.WriteString(n.null)
	case bool:
		if v {
			b.WriteString(n.yes)
		} else {
			b.WriteString(n.no)
		}
	case float64:
		if text := FormatFloat(v); math.IsNaN(v) {
			b.WriteString(n.nan)
		} else {
			b.WriteString(strings.Replace(text, "inf", n.infinity, 1))
		}
	case string:
		n.quote(b, v)
	case []any:
		b.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				b.WriteString(", ")
			}
			n.write(b, item)
		}
		b.WriteByte(']')
	case map[string]any:
		b.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				b.WriteString(", ")
			}
			n.quote(b, key)
			b.WriteString(": ")
			n.write(b, v[key])
		}
		b.WriteByte('}')
	case Map, *Call:
		n.write(b, Written(v))
	default:
		fmt.Fprint(b, v)
	}
}

var shortEscapes = map[rune]string{'\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func quoteRepr(b *strings.Builder, text string) {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	b.WriteRune(quote)
	for _, r := range text {
		switch short, ok := shortEscapes[r]; {
		case ok:
			b.WriteString(short)
		case r == quote:
			b.WriteString(`\'`)
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(b, `\x%02x`, r)
		case r < 0x10000:
			fmt.Fprintf(b, `\u%04x`, r)
		default:
			fmt.Fprintf(b, `\U%08x`, r)
		}
	}
	b.WriteRune(quote)
}

// quoteJSON escapes all that is above highest.
func quoteJSON(b *strings.Builder, text string, highest rune) {
	b.WriteByte('"')
	for _, r := range text {
		switch short, ok := shortEscapes[r]; {
		case ok:
			b.WriteString(short)
		case r == '"':
			b.WriteString(`\"`)
		case r <= highest && unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			for _, unit := range utf16.Encode([]rune{r}) {
				fmt.Fprintf(b, `\u%04x`, unit)
			}
		}
	}
	b.WriteByte('"')
}
