package heat

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

func (c *compilation) hide(v any) {
	for _, text := range value.Strings(v) {
		if text != "" {
			c.hidden[text] = true
		}
	}
}

// hideDerived makes a secret of what a function has cut or computed from one. A
// text that holds the whole secret, or that was an argument itself, needs nothing.
func (c *compilation) hideDerived(args, result any) {
	if len(c.hidden) == 0 {
		return
	}
	given := value.Strings(args)
	secrets := slices.DeleteFunc(slices.Clone(given), func(text string) bool { return !c.hidden[text] })
	if len(secrets) == 0 {
		return
	}
	for _, text := range value.Strings(result) {
		holdsOne := slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(text, secret) })
		if !holdsOne && !slices.Contains(given, text) {
			c.hide(text)
		}
	}
}
