package yaml

import (
	"encoding/base64"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var words = map[string]any{
	"":      nil,
	"~":     nil,
	"null":  nil,
	"Null":  nil,
	"NULL":  nil,
	"true":  true,
	"True":  true,
	"TRUE":  true,
	"yes":   true,
	"Yes":   true,
	"YES":   true,
	"on":    true,
	"On":    true,
	"ON":    true,
	"false": false,
	"False": false,
	"FALSE": false,
	"no":    false,
	"No":    false,
	"NO":    false,
	"off":   false,
	"Off":   false,
	"OFF":   false,
}

// The forms of numbers are those of yaml.org/type, as PyYAML applies them.
var (
	integerForm = regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatForm   = regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?` +
		`|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// Plain returns what text means as an unquoted scalar. Dates, and integers
// too large for 64 bits, stay text.
func Plain(text string) any {
	if meaning, ok := words[text]; ok {
		return meaning
	}
	if !strings.ContainsRune("+-.0123456789", rune(text[0])) {
		return text
	}
	if integerForm.MatchString(text) {
		if number, ok := parseInteger(text); ok {
			return number
		}
	} else if floatForm.MatchString(text) {
		if number, ok := parseFloat(text); ok {
			return number
		}
	}
	return text
}

func parseInteger(text string) (int64, bool) {
	text = strings.ReplaceAll(text, "_", "")
	if strings.Contains(text, ":") {
		number, ok := parseFloat(text)
		return int64(number), ok && math.Abs(number) < 1<<53
	}
	number, err := strconv.ParseInt(text, 0, 64)
	return number, err == nil
}

func parseFloat(text string) (float64, bool) {
	text = strings.NewReplacer("_", "", ".inf", "inf", ".nan", "nan").Replace(strings.ToLower(text))
	digits, negative := strings.CutPrefix(text, "-")
	var number float64
	for part := range strings.SplitSeq(digits, ":") {
		digit, err := strconv.ParseFloat(part, 64)
		if err != nil {
			return 0, false
		}
		number = number*60 + digit
	}
	if negative {
		number = -number
	}
	return number, true
}

// tagged returns what text means under an explicit tag.
func tagged(tag, text string) (any, bool) {
	switch tag {
	case "!!str", "!!timestamp":
		return text, true
	case "!!null":
		return nil, true
	case "!!bool":
		truth, ok := words[strings.ToLower(text)].(bool)
		return truth, ok
	case "!!int":
		return parseInteger(text)
	case "!!float":
		return parseFloat(text)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		return string(data), err == nil
	}
	return nil, false
}
