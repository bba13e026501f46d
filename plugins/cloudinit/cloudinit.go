// Package cloudinit runs the CloudConfig node type, which turns a mapping into
// the text that a server takes as its user data.
//
// Its Go names are not promised to users.
package cloudinit

import (
	"context"
	"encoding/base64"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/jinja"
)

const configKey = "resource_config"

// New returns the plugin.
func New() plugins.Plugin {
	return plugins.Plugin{
		Name: "cloudinit", Confinable: true, Types: typeFiles(), Operations: map[string]plugins.Operation{
			"cloudify_cloudinit.tasks.update": update,
			"cloudify_cloudinit.tasks.delete": forget,
		},
	}
}

func update(ctx context.Context, call *plugins.Call) (any, error) {
	if strings.HasSuffix(call.Operation, ".stop") && len(call.Inputs) == 0 {
		return nil, nil // a config that failed to install must not fail the uninstall too
	}
	node := call.Self
	config := map[string]any{}
	for _, layer := range []value.Map{node.Properties, node.Runtime, call.Inputs} {
		mapping, ok := value.Clone(layer[configKey]).(map[string]any)
		if !ok && value.Truthy(layer[configKey]) {
			return nil, plugins.Fatalf("the %s of %s must be a mapping", configKey, node.Node)
		}
		maps.Copy(config, mapping)
	}
	made, err := call.Derive(value.Map{configKey: config}, func(given value.Map) (value.Map, error) {
		config, _ := value.Clone(given[configKey]).(map[string]any)
		return encode(ctx, call, config)
	})
	maps.Copy(node.Runtime, made)
	return nil, err
}

// encode returns the runtime properties of a config.
func encode(ctx context.Context, call *plugins.Call, config map[string]any) (value.Map, error) {
	node := call.Self
	if err := loadFiles(ctx, call, config); err != nil {
		return nil, plugins.Fatalf("write_files of %s: %w", node.Node, err)
	}
	if err := weight.Check(config, weight.MaxProperties); err != nil {
		return nil, plugins.Fatalf("the settings of %s: %w", node.Node, err)
	}
	encoded, err := yaml.Encode(config)
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	text := string(encoded)
	if header := node.Properties["header"]; value.Truthy(header) {
		text = value.Text(header) + "\n" + text
	}
	if value.Truthy(node.Properties["encode_base64"]) {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return value.Map{configKey: config, "cloud_config": text, "json_config": value.SpacedJSON(config)}, nil
}

// loadFiles replaces each content that refers to a file of the blueprint with that file's text.
func loadFiles(ctx context.Context, call *plugins.Call, config map[string]any) error {
	files, loaded := call.Engine.Files(), weight.Scale{Limit: weight.MaxProperties}
	entries, _ := config["write_files"].([]any)
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		source, _ := entry["content"].(map[string]any)
		if source["resource_type"] != "file_resource" {
			continue
		}
		name := value.Text(source["resource_name"])
		data, err := jinja.ReadFile(files, name)
		text := string(data)
		if variables, _ := source["template_variables"].(map[string]any); err == nil && len(variables) > 0 {
			text, err = jinja.Render(ctx, call.Confinement, files, name, text, variables)
		}
		if err != nil {
			return err
		}
		if err := loaded.Add(text); err != nil {
			return err
		}
		entry["content"] = text
	}
	return nil
}

func forget(_ context.Context, call *plugins.Call) (any, error) {
	clear(call.Self.Runtime)
	return nil, nil
}
