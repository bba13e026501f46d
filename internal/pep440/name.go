package pep440

import (
	"strings"

	"github.com/cfy-go/cfy-go/internal/lazy"
)

var separators = lazy.Regexp(`[-_.]+`)

// Normalize returns the one form of all spellings of a package's name, such as my-plugin for My_Plugin.
func Normalize(name string) string { return strings.ToLower(separators().ReplaceAllString(name, "-")) }
