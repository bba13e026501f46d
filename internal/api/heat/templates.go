package heat

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

func (s *server) showTemplate(r *request) (answer, error) {
	text, err := s.Stacks.Template(r.Context(), r.who, r.stack())
	if err != nil {
		return answer{}, err
	}
	template, err := yaml.Decode("template", []byte(text))
	if err != nil {
		return answer{}, err
	}
	return ok(value.Box{V: value.Portable(template)})
}

func (s *server) showFiles(r *request) (answer, error) {
	source, _, err := s.Stacks.Source(r.Context(), r.who, r.stack())
	if err != nil {
		return answer{}, err
	}
	files := map[string]string{}
	maps.Copy(files, source.Files)
	return ok(files)
}

func (s *server) showEnvironment(r *request) (answer, error) {
	source, given, err := s.Stacks.Source(r.Context(), r.who, r.stack())
	if err != nil {
		return answer{}, err
	}
	merged, err := mergeEnvironments(source.Environments, given)
	if err != nil {
		return answer{}, err
	}
	return ok(merged)
}

// mergeEnvironments lays each section over the same of those before, and the given parameters over all.
func mergeEnvironments(texts []string, given value.Map) (value.Map, error) {
	merged := value.Map{
		"parameters": map[string]any{}, "parameter_defaults": map[string]any{}, "event_sinks": []any{},
		"resource_registry": map[string]any{"resources": map[string]any{}}, "encrypted_param_names": []any{},
	}
	for _, text := range texts {
		environment, err := yaml.Decode("environment", []byte(text))
		if err != nil {
			return nil, err
		}
		sections, _ := value.Portable(environment).(map[string]any)
		for name, section := range sections {
			entries, isMapping := section.(map[string]any)
			if into, merges := merged[name].(map[string]any); merges && isMapping {
				maps.Copy(into, entries)
			} else if section != nil && !merges {
				merged[name] = section
			}
		}
	}
	for name, v := range given {
		if v == value.Redacted {
			v = masked
		}
		merged["parameters"].(map[string]any)[name] = v
	}
	return merged, nil
}

type templateVersion struct {
	Name    string   `json:"version"`
	Type    string   `json:"type"`
	Aliases []string `json:"aliases"`
}

func listTemplateVersions(*request) (answer, error) {
	versions := describeAll(dsl.TemplateVersions(), func(v dsl.TemplateVersion) templateVersion {
		described := templateVersion{v.Name, "hot", append([]string{}, v.Aliases...)}
		if v.IsCFN {
			described.Type = "cfn"
		}
		return described
	})
	return ok(map[string][]templateVersion{"template_versions": versions})
}

type function struct {
	Name        string `json:"functions"`
	Description string `json:"description"`
}

func listFunctions(r *request) (answer, error) {
	withConditions, err := flag(r.query, "with_condition_func", false)
	if err != nil {
		return answer{}, err
	}
	name := r.PathValue("version")
	for _, v := range dsl.TemplateVersions() {
		if v.Name != name && !slices.Contains(v.Aliases, name) {
			continue
		} else if withConditions {
			v.Functions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.Functions, v.Conditions))))
		}
		functions := describeAll(v.Functions, func(name string) function { return function{name, functionPurposes[name]} })
		return ok(map[string][]function{"template_functions": functions})
	}
	return answer{}, fault.New(fault.NotFound, "Template with version %.80s not found", name)
}
