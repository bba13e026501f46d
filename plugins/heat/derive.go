package heat

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// deriveConfig returns a deployment's software config with its values in it, in the form that the
// guests' hooks know from Heat. It has no id yet.
func deriveConfig(
	ctx context.Context, call *plugins.Call, signals plugins.Signals, action, signalURL string,
) (*plugins.SoftwareConfig, error) {
	p, source := call.Self.Properties, mappingOf(call.Self.Properties["config"])
	stack, resource, err := addressOf(ctx, call, signals)
	if err != nil {
		return nil, err
	}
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
	add("deploy_stack_id", "String", stack)
	add("deploy_resource_name", "String", resource)
	if p["signal_transport"] == "NO_SIGNAL" {
		add("deploy_signal_transport", "String", "NO_SIGNAL")
	} else {
		// Every transport becomes the one that needs only a URL.
		add("deploy_signal_transport", "String", "CFN_SIGNAL")
		add("deploy_signal_id", "String", signalURL)
		add("deploy_signal_verb", "String", "POST")
	}
	config := configOf(source)
	name, _ := p["name"].(string)
	sourceName, _ := source["name"].(string)
	// The client may keep a config in a file of this name.
	config.Name = cmp.Or(name, sourceName, strings.ReplaceAll(string(call.Self.Node), "/", "-"))
	config.Content["inputs"] = inputs
	if config.Content["config"] == nil {
		config.Content["config"] = ""
	}
	key, structured := p["input_key"].(string)
	if !structured {
		return config, nil
	}
	var unknown []string
	config.Content["config"] = withInputs(config.Content["config"], key, func(name string) any {
		v, known := values[name]
		if !known {
			unknown = append(unknown, name)
		}
		return v
	})
	if unknown != nil && p["input_values_validate"] == "STRICT" {
		return nil, plugins.Fatalf("resource %q: the input %q has no value", call.Self.Node, slices.Min(unknown))
	}
	return config, nil
}

// addressOf names a resource and its stack as Heat's API does, or else by its deployment and node.
func addressOf(ctx context.Context, call *plugins.Call, signals plugins.Signals) (stack, resource string, err error) {
	var isStack bool
	err = signals.ViewMailboxes(ctx, func(boxes plugins.Mailboxes) { _, isStack = boxes.Software().Stack() })
	if err != nil || !isStack {
		return call.Deployment, string(call.Self.Node), err
	}
	nester, err := nesterOf(call)
	if err != nil {
		return "", "", err
	}
	nameAndID, err := nester.Evaluate(ctx, dsl.StackOf(call.Self.Node))
	return strings.Join(value.Strings(nameAndID), "/"), path.Base(string(call.Self.Node)), plugins.Fatal(err)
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
