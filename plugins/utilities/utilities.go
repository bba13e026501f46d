// Package utilities makes RSA keys, reads and writes secrets, and sends REST
// requests, as Cloudify's utilities plugin does.
//
// Its Go names are not promised to users.
package utilities

import (
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// New returns the plugin.
func New() plugins.Plugin {
	return plugins.Plugin{
		Name: "utilities", Confinable: true,
		Types:   typeFiles(),
		Adopter: adopter{},
		Operations: map[string]plugins.Operation{
			"cloudify_ssh_key.operations.create":          createKey,
			"cloudify_ssh_key.operations.delete":          deleteKey,
			"cloudify_secrets.tasks.create":               createSecrets,
			"cloudify_secrets.tasks.update":               updateSecrets,
			"cloudify_secrets.tasks.delete":               deleteSecrets,
			"cloudify_secrets.tasks.read":                 readSecrets,
			"cloudify_rest.tasks.execute":                 once(execute),
			"cloudify_rest.tasks.execute_as_relationship": execute,
			"cloudify_rest.tasks.bunch_execute":           once(executeBunch),
		},
	}
}

// merged returns a shallow merge in which later maps win. What is not a map is
// passed over.
func merged(layers ...any) map[string]any {
	all := map[string]any{}
	for _, layer := range layers {
		switch layer := layer.(type) {
		case value.Map:
			maps.Copy(all, layer)
		case map[string]any:
			maps.Copy(all, layer)
		}
	}
	return all
}
