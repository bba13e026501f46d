package diag

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"unicode"
)

var invisibleNames = map[rune]string{
	'\u00a0': "a no-break space", '\u202f': "a narrow no-break space", '\u3000': "an ideographic space",
	'\u200b': "a zero-width space", '\u200c': "a zero-width non-joiner", '\u200d': "a zero-width joiner",
	'\u2060': "a word joiner", '\ufeff': "a byte-order mark", '\u00ad': "a soft hyphen",
	'\u200e': "a left-to-right mark", '\u200f': "a right-to-left mark",
}

// IsInvisible tells whether r looks like a plain space or like nothing, and is neither.
func IsInvisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Zl, unicode.Zp, unicode.Cf)
}

// NameInvisible words such a character, as in "a no-break space (U+00A0)".
func NameInvisible(r rune) string {
	return fmt.Sprintf("%s (%U)", cmp.Or(invisibleNames[r], "an invisible character"), r)
}

var escapedRune = regexp.MustCompile(`\\u[0-9a-f]{4}`)

// InvisibleHint names the first such character that a message quotes, or is "".
func InvisibleHint(message string) string {
	for _, escape := range escapedRune.FindAllString(message, -1) {
		if code, _ := strconv.ParseInt(escape[2:], 16, 32); IsInvisible(rune(code)) {
			return fmt.Sprintf("%s is %s: type that part again", escape, NameInvisible(rune(code)))
		}
	}
	return ""
}

// invisibleNear names the first such character in a line, or else in one next to it, where YAML may only notice it.
func invisibleNear(lines []string, line int) string {
	for _, number := range []int{line, line - 1, line + 1} {
		if number < 1 || number > len(lines) || len(lines[number-1]) > maxSourceLine {
			continue
		}
		for column, r := range []rune(lines[number-1]) {
			if IsInvisible(r) {
				return fmt.Sprintf("line %d has %s in column %d: type that part again", number, NameInvisible(r), column+1)
			}
		}
	}
	return ""
}
