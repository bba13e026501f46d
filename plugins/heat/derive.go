package heat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// deriveConfig returns a software config with a deployment's values in it, in
// the form that the guests' hooks know from Heat.
func deriveConfig(call *plugins.Call, source map[string]any, action, signalURL string) (map[string]any, error) {
	p := call.Self.Properties
	given := maps.Clone(mappingOf(p["input_values"]))
	var inputs []any
	values := map[string]any{}
	add := func(name string, typeName, v any) {
		inputs, values[name] = append(inputs, map[string]any{"name": name, "type": typeName, "value": v}), v
	}
	for _, declared := range mappings(source["inputs"]) {
		name := value.Text(declared["name"])
		v, stated := given[name]
		if !stated {
			v = declared["default"]
		}
		add(name, declared["type"], v)
		delete(given, name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		add(name, "String", given[name])
	}
	add("deploy_server_id", "String", p["server"])
	add("deploy_action", "String", action)
	add("deploy_stack_id", "String", call.Deployment)
	add("deploy_resource_name", "String", string(call.Self.Node))
	if p["signal_transport"] == "NO_SIGNAL" {
		add("deploy_signal_transport", "String", "NO_SIGNAL")
	} else {
		// Every transport becomes the one that needs only a URL.
		add("deploy_signal_transport", "String", "CFN_SIGNAL")
		add("deploy_signal_id", "String", signalURL)
		add("deploy_signal_verb", "String", "POST")
	}
	name, _ := p["name"].(string)
	// The client may keep a config in a file of this name.
	name = cmp.Or(name, strings.ReplaceAll(string(call.Self.Node), "/", "-"))
	group, _ := source["group"].(string)
	config := map[string]any{
		"name": name, "group": cmp.Or(group, "Heat::Ungrouped"), "config": source["config"],
		"inputs": inputs, "outputs": listOf(source["outputs"]), "options": mappingOf(source["options"]),
	}
	if source["configs"] != nil {
		config["group"], config["config"] = "component", map[string]any{"configs": source["configs"]}
	} else if source["config"] == nil {
		config["config"] = ""
	}
	key, structured := p["input_key"].(string)
	if !structured {
		return config, nil
	}
	var unknown []string
	config["config"] = withInputs(config["config"], key, func(name string) any {
		v, known := values[name]
		if !known {
			unknown = append(unknown, name)
		}
		return v
	})
	if unknown != nil && p["input_values_validate"] == "STRICT" {
		return nil, fmt.Errorf("the input %q has no value", slices.Min(unknown))
	}
	return config, nil
}

// withInputs replaces each {key: NAME} in a structured config.
func withInputs(v any, key string, input func(name string) any) any {
	switch v := v.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = withInputs(item, key, input)
		}
		return items
	case map[string]any:
		if name, isInput := v[key].(string); isInput && len(v) == 1 {
			return input(name)
		}
		mapping := make(map[string]any, len(v))
		for name, item := range v {
			mapping[name] = withInputs(item, key, input)
		}
		return mapping
	}
	return v
}
