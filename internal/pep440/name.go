package pep440

import (
	"regexp"
	"strings"
)

var separators = regexp.MustCompile(`[-_.]+`)

// Normalize returns the one form of all spellings of a package's name, such as my-plugin for My_Plugin.
func Normalize(name string) string { return strings.ToLower(separators.ReplaceAllString(name, "-")) }
