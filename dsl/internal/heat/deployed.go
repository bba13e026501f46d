package heat

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// lacksOutput tells that the config of a software deployment is known, and declares no output of this name.
func (r *resource) lacksOutput(name string) bool {
	properties, _ := r.properties.(map[string]any)
	lookUp, _ := properties["config"].(*value.Call)
	if lookUp == nil || lookUp.Name != "get_config" {
		return false
	}
	reference, _ := lookUp.Args.([]any)[0].(*value.Call)
	at := slices.IndexFunc(r.requires, func(config *resource) bool {
		return reference != nil && reference.Name == "get_resource" && config != unresolved &&
			config.kind != nil && config.node != nil && reference.Args == string(config.node.ID)
	})
	if at < 0 || r.requires[at].is(noneType) {
		return false
	}
	config, known := r.requires[at].properties.(map[string]any)
	if !known || hasCall(config["outputs"]) || hasUnknown(config["outputs"]) {
		return false
	}
	outputs, isList := config["outputs"].([]any)
	return (isList || config["outputs"] == nil) && !slices.ContainsFunc(outputs, func(output any) bool {
		declared, _ := output.(map[string]any)
		text, isText := declared["name"].(string)
		return !isText || text == name
	})
}
