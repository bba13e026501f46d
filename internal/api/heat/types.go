package heat

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const supported = "SUPPORTED"

// resourceTypes returns the entries of the type files, by name. They are read when they are first asked for.
type resourceTypes func() (value.Map, error)

func newResourceTypes(files []dsl.TypeFile) resourceTypes {
	return sync.OnceValues(func() (value.Map, error) {
		all := value.Map{}
		for _, file := range files {
			if file.Package != plan.ResourceTypes {
				continue
			}
			entries, err := yaml.Decode("resource types", []byte(file.Source))
			if err != nil {
				return nil, err
			}
			maps.Copy(all, mappingOf(entries))
		}
		return all, nil
	})
}

func mappingOf(v any) map[string]any {
	mapping, _ := v.(map[string]any)
	return mapping
}

// schemaOf also takes the short form, which is the type alone.
func schemaOf(v any) map[string]any {
	if name, isShort := v.(string); isShort {
		return map[string]any{"type": name}
	}
	return mappingOf(v)
}

type describedType struct {
	Name        string `json:"resource_type"`
	Description string `json:"description"`
}

func (s *server) listTypes(r *request) (answer, error) {
	all, err := s.types()
	if err != nil {
		return answer{}, err
	}
	pattern, err := regexp.Compile("^(?:" + r.query.Get("name") + ")")
	if err != nil {
		return answer{}, invalid("name is not a regular expression: %v", err)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		return !pattern.MatchString(name) || !s.Stacks.MayUse(r.who, name) ||
			cmp.Or(r.query.Get("support_status"), supported) != supported
	})
	if described, err := flag(r.query, "with_description", false); err != nil {
		return answer{}, err
	} else if described {
		entries := describeAll(names, func(name string) describedType { return describedType{Name: name} })
		return ok(map[string][]describedType{"resource_types": entries})
	}
	return ok(map[string][]string{"resource_types": append([]string{}, names...)})
}

func (types resourceTypes) find(r *request) (name string, entry map[string]any, err error) {
	all, err := types()
	name = r.PathValue("type")
	if _, known := all[name]; !known && err == nil {
		err = fault.New(fault.NotFound, "The Resource Type (%.200s) could not be found.", name)
	}
	return name, mappingOf(all[name]), err
}

func attributesOf(entry map[string]any) []string {
	return append(value.Strings(entry["attributes"]), "show")
}

func (types resourceTypes) show(r *request) (answer, error) {
	name, entry, err := types.find(r)
	if err != nil {
		return answer{}, err
	}
	attributes := map[string]any{}
	for _, attribute := range attributesOf(entry) {
		attributes[attribute] = map[string]any{}
	}
	return ok(value.Map{
		"resource_type": name, "properties": describeProperties(entry["properties"]), "attributes": attributes,
		"support_status": map[string]any{"status": supported, "version": nil, "message": nil, "previous_status": nil},
	})
}

func describeProperties(schemas any) map[string]any {
	described := map[string]any{}
	for name, v := range mappingOf(schemas) {
		schema := schemaOf(v)
		property := map[string]any{"type": schema["type"], "required": schema["required"] == true}
		if schema["default"] != nil {
			property["default"] = schema["default"]
		}
		if constraints := constraintsOf(schema); constraints != nil {
			property["constraints"] = constraints
		}
		if schema["fields"] != nil {
			property["schema"] = describeProperties(schema["fields"])
		} else if schema["items"] != nil {
			property["schema"] = describeProperties(map[string]any{"*": schema["items"]})
		}
		described[name] = property
	}
	return described
}

func constraintsOf(schema map[string]any) (constraints []any) {
	for _, kind := range []string{"range", "length", "allowed_values", "allowed_pattern", "custom_constraint"} {
		if schema[kind] != nil {
			constraints = append(constraints, map[string]any{kind: schema[kind]})
		}
	}
	return constraints
}

// parameterFor gives the type of the parameter that passes a property of each type.
var parameterFor = map[string]string{
	"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "list": "comma_delimited_list",
}

// showTemplate makes a template of one resource, with a parameter for each property and an output for each attribute.
func (types resourceTypes) showTemplate(r *request) (answer, error) {
	name, entry, err := types.find(r)
	if err != nil {
		return answer{}, err
	}
	kind := cmp.Or(strings.ToLower(r.query.Get("template_type")), "cfn")
	if kind != "hot" && kind != "cfn" {
		return answer{}, invalid("Template type is not supported: %.80q is neither cfn nor hot", kind)
	}
	say := func(hot, cfn string) string { return map[string]string{"hot": hot, "cfn": cfn}[kind] }
	short := name[strings.LastIndexByte(name, ':')+1:]
	parameters, properties, outputs := map[string]any{}, map[string]any{}, map[string]any{}
	for key, v := range mappingOf(entry["properties"]) {
		passed := cmp.Or(parameterFor[value.Text(schemaOf(v)["type"])], "json")
		parameter := map[string]any{say("type", "Type"): say(passed, parameterTypes[passed])}
		if fallback := schemaOf(v)["default"]; fallback != nil {
			parameter[say("default", "Default")] = fallback
		}
		parameters[key], properties[key] = parameter, map[string]any{say("get_param", "Ref"): key}
	}
	for _, key := range attributesOf(entry) {
		call := map[string]any{say("get_attr", "Fn::GetAtt"): []any{short, key}}
		outputs[key] = map[string]any{say("value", "Value"): call}
	}
	resource := map[string]any{say("type", "Type"): name, say("properties", "Properties"): properties}
	return ok(value.Map{
		say("heat_template_version", "HeatTemplateFormatVersion"): say("2016-10-14", "2012-12-12"),
		say("description", "Description"):                         "Initial template of " + short,
		say("parameters", "Parameters"):                           parameters,
		say("resources", "Resources"):                             map[string]any{short: resource},
		say("outputs", "Outputs"):                                 outputs,
	})
}
