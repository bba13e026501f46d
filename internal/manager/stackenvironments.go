package manager

import (
	"encoding/json"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// sectionsOf is empty for a text that is no environment, of which the compiler tells.
func sectionsOf(environment string) map[string]any {
	document, _ := yaml.Decode("", []byte(environment))
	sections, _ := document.(map[string]any)
	return sections
}

// entriesOf returns what any of some environments sets in a section.
func entriesOf(environments []string, section string) map[string]any {
	all := map[string]any{}
	for _, text := range environments {
		entries, _ := sectionsOf(text)[section].(map[string]any)
		for name, v := range entries {
			if v != nil {
				all[name] = v
			}
		}
	}
	return all
}

// outlasting returns a stack's environments without their parameters, and without what those of an update set anew.
// So a merge strategy joins only the files of one request, as in Heat, and updates do not pile up environments.
func outlasting(older, newer []string) (kept []string) {
	newDefaults, newTypes := entriesOf(newer, "parameter_defaults"), entriesOf(newer, "resource_registry")
	for _, text := range older {
		sections := sectionsOf(text)
		defaults, _ := sections["parameter_defaults"].(map[string]any)
		types, _ := sections["resource_registry"].(map[string]any)
		before := len(defaults) + len(types)
		maps.DeleteFunc(defaults, func(name string, _ any) bool { return newDefaults[name] != nil })
		maps.DeleteFunc(types, func(name string, target any) bool {
			_, byResource := target.(map[string]any)
			return name != "base_url" && newTypes[name] != nil && (!byResource || value.Equal(target, newTypes[name]))
		})
		switch left := len(defaults) + len(types); {
		case left == 0:
		case left == before && sections["parameters"] == nil:
			kept = append(kept, text)
		default:
			delete(sections, "parameters")
			rewritten, _ := json.MarshalIndent(value.Box{V: value.Portable(sections)}, "", "  ") // it is portable
			kept = append(kept, string(rewritten))
		}
	}
	return kept
}
