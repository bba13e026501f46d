package wagon

import (
	"cmp"
	"regexp"
	"slices"
)

var languageSuffix = regexp.MustCompile(`_(\d_\d)\.ya?ml$`)

// TypeFileFor chooses among the names of a plugin's YAML files for a version of the language, such as "1_4",
// or with "" for the latest. That is the file for the highest version up to it, else plugin.yaml or another
// that names no version, else the one for the lowest.
func TypeFileFor(names []string, language string) string {
	var fitting, plain, later []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		switch version := languageOf(name); {
		case name == "plugin.yaml":
			plain = slices.Insert(plain, 0, name)
		case version == "":
			plain = append(plain, name)
		case language == "" || version <= language:
			fitting = append(fitting, name)
		default:
			later = append(later, name)
		}
	}
	slices.SortStableFunc(fitting, func(a, b string) int { return cmp.Compare(languageOf(b), languageOf(a)) })
	slices.SortStableFunc(later, func(a, b string) int { return cmp.Compare(languageOf(a), languageOf(b)) })
	return cmp.Or(slices.Concat(fitting, plain, later)...)
}

func languageOf(name string) string {
	if match := languageSuffix.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}
