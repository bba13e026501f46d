package heat

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Version is a version of one of Heat's languages.
type Version struct {
	// Name is the key that states it, a dot and its date. Aliases are its other names in that form.
	Name    string
	Aliases []string
	IsCFN   bool
	// Functions are those of values, and Conditions those of conditions.
	Functions, Conditions []string
}

// Versions lists all that can be compiled, by name.
func Versions() []Version {
	found := map[version]*Version{}
	for key, named := range versions {
		for _, name := range slices.Sorted(maps.Keys(named)) { // in which a date comes before its alias
			if v := named[name]; found[v] != nil {
				found[v].Aliases = append(found[v].Aliases, key+"."+name)
			} else {
				found[v] = &Version{key + "." + name, nil, v.isCFN(), v.among(valueFunctions), v.among(conditionFunctions)}
			}
		}
	}
	var all []Version
	for _, v := range found {
		all = append(all, *v)
	}
	slices.SortFunc(all, func(a, b Version) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return all
}

func (v version) among(functions map[string]span) []string {
	names := slices.Sorted(maps.Keys(functions))
	return slices.DeleteFunc(names, func(name string) bool { return !v.has(functions, name) })
}
