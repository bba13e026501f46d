package manager

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
)

var (
	softwareTypes = []string{"String", "Number", "CommaDelimitedList", "Json", "Boolean"}
	// softwareFields has the keys that each of a config's inputs and outputs may have.
	softwareFields = map[string][]string{
		"inputs":  {"name", "description", "type", "default", "replace_on_change", "value"},
		"outputs": {"name", "description", "type", "error_output"},
	}
)

// completeContent checks that of a software config, and adds its defaults.
func completeContent(content value.Map) error {
	if !value.Truthy(content["options"]) {
		content["options"] = map[string]any{}
	} else if _, isMapping := content["options"].(map[string]any); !isMapping {
		return fault.New(fault.Invalid, "options must be a mapping")
	}
	for _, list := range []string{"inputs", "outputs"} {
		items, isList := content[list].([]any)
		if !isList && value.Truthy(content[list]) {
			return fault.New(fault.Invalid, "%s must be a list", list)
		}
		content[list] = append([]any{}, items...)
		for _, item := range items {
			declared, _ := item.(map[string]any)
			if err := completeDeclared(list, declared); err != nil {
				return err
			}
		}
	}
	return nil
}

// completeDeclared takes an item of the list of inputs or of outputs.
func completeDeclared(list string, declared map[string]any) error {
	name, named := declared["name"].(string)
	if !named {
		return fault.New(fault.Invalid, "each of %s must be a mapping with a name", list)
	}
	maps.DeleteFunc(declared, func(key string, v any) bool { return v == nil && key != "value" })
	for key, v := range declared {
		_, isBoolean := v.(bool)
		typeName, _ := v.(string)
		switch {
		case !slices.Contains(softwareFields[list], key):
			return fault.New(fault.Invalid, "%.80q of %s has the unknown key %.80q", name, list, key)
		case key == "type" && !slices.Contains(softwareTypes, typeName):
			return fault.New(fault.Invalid, "the type of %.80q must be one of %v", name, softwareTypes)
		case (key == "error_output" || key == "replace_on_change") && !isBoolean:
			return fault.New(fault.Invalid, "%s of %.80q must be true or false", key, name)
		}
	}
	if declared["type"] == nil {
		declared["type"] = "String"
	}
	if list == "outputs" {
		declared["error_output"] = declared["error_output"] == true
	}
	return nil
}

// checkTransport refuses a config whose result Heat would fetch from Swift or Zaqar, as it would never come.
func checkTransport(content value.Map) error {
	inputs, _ := value.Reveal(content["inputs"]).([]any)
	for _, item := range inputs {
		input, _ := item.(map[string]any)
		transport := input["value"]
		if input["name"] == "deploy_signal_transport" && (transport == "TEMP_URL_SIGNAL" || transport == "ZAQAR_SIGNAL") {
			return fault.New(fault.WrongState, "%s is not supported for a deployment that no stack declares: "+
				"use NO_SIGNAL", transport)
		}
	}
	return nil
}
