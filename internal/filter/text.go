package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	leadingKey = regexp.MustCompile(`^[\pL\pN_.-]+`)
	// A backslash keeps a comma or a colon within a value.
	listItem = regexp.MustCompile(`(?:\\[,:]|[^,])+`)
	escaped  = regexp.MustCompile(`\\([,:])`)
)

// Parse reads a rule of a type as a command line has it, such as "env=[dev,test]" or "id starts-with web".
func Parse(ruleType, text string) (Rule, error) {
	key := leadingKey.FindString(text)
	var forms []string
	for name, op := range operators[ruleType] {
		rest, follows := strings.CutPrefix(text[len(key):], op.spelling)
		if values := readValues(rest); key != "" && follows && op.takesValues == (len(values) > 0) {
			return Rule{Type: ruleType, Key: strings.ToLower(key), Operator: name, Values: values}, nil
		}
		form := "KEY" + op.spelling
		if op.takesValues {
			form += "VALUE"
		}
		forms = append(forms, form)
	}
	slices.Sort(forms)
	return Rule{}, fmt.Errorf("%q is no rule for a %s: write %s. VALUE may be a list, as [a,b]",
		text, ruleType, strings.Join(forms, ", "))
}

func readValues(text string) []string {
	values := []string{}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		values = append(values, listItem.FindAllString(text[1:len(text)-1], -1)...)
	} else if text != "" {
		values = append(values, text)
	}
	for i := range values {
		values[i] = escaped.ReplaceAllString(values[i], "$1")
	}
	return values
}

// String is what Parse reads.
func (r Rule) String() string {
	values := make([]string, len(r.Values))
	for i, value := range r.Values {
		values[i] = strings.ReplaceAll(value, ",", `\,`)
	}
	text := strings.Join(values, ",")
	if len(values) > 1 || strings.HasPrefix(text, "[") {
		text = "[" + text + "]"
	}
	return r.Key + operators[r.Type][r.Operator].spelling + text
}
