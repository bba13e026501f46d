package yaql

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatRunsAwayMeetsALimit(t *testing.T) {
	var bindings []string
	for i := range 2000 {
		bindings = append(bindings, fmt.Sprintf("v%d => 1", i))
	}
	for name, source := range map[string]string{
		"a large pattern":     `$ =~ '(a{1,30}){1,30}b'`,
		"a long pattern":      `'' =~ $`,
		"repeated searches":   `regex('a*b|a').searchAll($.substring(0, 200000))`,
		"many groups":         `regex('` + strings.Repeat("()", 2000) + `').split($)`,
		"many parts":          `$.split('')`,
		"a long key":          `let(k => $) -> range(100000).select({a => 1}.get($k))`,
		"a long set to trim":  `$.trim('é' + $.replace('a', 'b') + 'a')`,
		"many variables":      `range(1000).select(let(` + strings.Join(bindings, ", ") + `) -> 1)`,
		"a list that doubles": `range(99).aggregate([$1, $1])`,
	} {
		t.Run(name, func(t *testing.T) {
			expression, err := Parse(source)
			if err == nil {
				_, err = expression.Evaluate(strings.Repeat("a", 8<<20))
			}
			if err == nil || !strings.Contains(err.Error(), "limit") {
				t.Errorf("got %v", err)
			}
		})
	}
}
