package heat

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// componentGroup is that of a config which holds one for each action.
const componentGroup = "component"

func addConfigs(operations map[string]plugins.Operation) {
	for typeName, create := range map[string]plugins.Operation{
		"OS::Heat::SoftwareConfig":    creator(createConfig).operation,
		"OS::Heat::StructuredConfig":  creator(createConfig).operation,
		"OS::Heat::SoftwareComponent": creator(createConfig).operation,
		"OS::Heat::CloudConfig":       creator(createCloudConfig).operation,
		"OS::Heat::MultipartMime":     withNamedParts(creator(createMultipart).operation),
	} {
		operations[typeName+".create"] = shared(create)
		operations[typeName+".delete"] = signalled(deleteConfig).operation
	}
}

// shared lets a config that create has made be found by its id.
func shared(create plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		result, err := create(ctx, call)
		signals, ok := call.Engine.(plugins.Signals)
		if !ok || err != nil {
			return result, err
		}
		config := configOf(mappingOf(call.Self.Runtime["definition"]))
		config.ID, config.Name = value.Text(call.Self.Runtime[plan.ResourceID]), value.Text(call.Inputs["name"])
		config.Content = call.Tainted(config.Content)
		return result, putConfig(ctx, signals, config.ID, config)
	}
}

func deleteConfig(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	clear(call.Self.Runtime)
	return putConfig(ctx, signals, uuidOf(call.Self), nil)
}

func putConfig(ctx context.Context, signals plugins.Signals, id string, config *plugins.SoftwareConfig) error {
	return signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
		boxes.Software().PutConfig(id, config)
		return nil
	})
}

// configOf takes the properties of any type of config. The result has no id or name yet.
func configOf(definition map[string]any) *plugins.SoftwareConfig {
	group, _ := definition["group"].(string)
	config := &plugins.SoftwareConfig{Group: cmp.Or(group, "Heat::Ungrouped"), CreatedAt: time.Now(), Content: value.Map{
		"config": definition["config"], "options": mappingOf(definition["options"]),
		"inputs": listOf(definition["inputs"]), "outputs": listOf(definition["outputs"]),
	}}
	if definition["configs"] != nil {
		config.Group, config.Content["config"] = componentGroup, map[string]any{"configs": definition["configs"]}
	}
	return config
}

// findConfig returns nil if text is not the id of a config that the deployment can see. The
// compiler has looked up those that the template refers to, so this finds the others.
func findConfig(ctx context.Context, call *plugins.Call, text string) (config *plugins.SoftwareConfig, err error) {
	signals, ok := call.Engine.(plugins.Signals)
	isID := uuid.Validate(text) == nil
	if !ok || !isID {
		return nil, nil
	}
	err = signals.ViewMailboxes(ctx, func(boxes plugins.Mailboxes) { config = boxes.Software().Config(text) })
	return config, err
}

// findDefinition is findConfig with the result as the properties of a config.
func findDefinition(ctx context.Context, call *plugins.Call, id string) (map[string]any, error) {
	config, err := findConfig(ctx, call, id)
	if config == nil || err != nil {
		return nil, err
	}
	definition := call.Take(config.Content)
	definition["name"], definition["group"] = config.Name, config.Group
	if config.Group == componentGroup {
		definition["configs"] = mappingOf(definition["config"])["configs"]
	}
	return definition, nil
}

// textNamed returns the text of the config whose id is text, or else text itself. The former
// is a secret, as those who may only read stacks may not read configs.
func textNamed(ctx context.Context, call *plugins.Call, text string) (string, error) {
	config, err := findConfig(ctx, call, text)
	if config == nil || err != nil {
		return text, err
	}
	named, isText := call.Take(config.Content)["config"].(string)
	if !isText && config.Content["config"] != nil {
		return "", plugins.Fatalf("resource %q: the software config %s is no text", call.Self.Node, text)
	}
	call.Take(value.Map{"config": value.Hide(named, nil)})
	return named, nil
}

// withNamedParts has create see the texts of the configs that the parts of a multipart message name by id.
func withNamedParts(create plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (_ any, err error) {
		for _, part := range mappings(call.Self.Properties["parts"]) {
			text, _ := part["config"].(string)
			if part["config"], err = textNamed(ctx, call, text); err != nil {
				return nil, err
			}
		}
		return create(ctx, call)
	}
}
