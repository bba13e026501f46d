// Package lazy puts off work that would else be done at the start of every command.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile at the first use. It is worth it for a pattern with counted repeats or classes of
// Unicode, which compiles to a hundred kilobytes or more.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
