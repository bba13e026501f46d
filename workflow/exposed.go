package workflow

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// newlyHidden returns the values that old has in the open where wanted has secrets, as after
// an input has been made hidden. The deployment holds those untainted.
func newlyHidden(old, wanted *plan.Plan) (secrets []redact.Secret) {
	if old == nil || wanted == nil {
		return nil
	}
	var tainted []any
	for _, name := range wanted.HiddenInputs {
		if !slices.Contains(old.HiddenInputs, name) {
			tainted = append(tainted, value.Hide(old.Inputs[name], nil))
		}
	}
	before := make(map[plan.NodeID]*plan.Node, len(old.Nodes))
	for _, node := range old.Nodes {
		before[node.ID] = node.WithSecrets()
	}
	for _, node := range wanted.Nodes {
		if was := before[node.ID]; was != nil && node.Tainted != nil {
			tainted = appendExposed(tainted, map[string]any(was.Properties), map[string]any(node.Tainted.Properties))
			for name, operation := range node.Tainted.Operations {
				tainted = appendExposed(tainted, map[string]any(was.Operations[name].Inputs), map[string]any(operation.Inputs))
			}
		}
	}
	secrets = redact.Of(tainted)
	for i := range secrets {
		secrets[i].Untainted = true
	}
	return secrets
}

// appendExposed adds, as a secret, each plain part of old in whose place wanted has one.
func appendExposed(tainted []any, old, wanted any) []any {
	if secret, isSecret := value.AsSecret(wanted); isSecret {
		if !value.HasSecret(old) && old != nil {
			secret.V = old
			tainted = append(tainted, secret.Tainted())
		}
		return tainted
	}
	switch wanted := wanted.(type) {
	case map[string]any:
		items, _ := old.(map[string]any)
		for key, item := range wanted {
			tainted = appendExposed(tainted, items[key], item)
		}
	case []any:
		if items, _ := old.([]any); len(items) == len(wanted) {
			for i, item := range wanted {
				tainted = appendExposed(tainted, items[i], item)
			}
		}
	case *value.Call:
		if call, isCall := old.(*value.Call); isCall && call.Name == wanted.Name {
			tainted = appendExposed(tainted, call.Args, wanted.Args)
		}
	}
	return tainted
}
