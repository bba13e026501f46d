package utilities

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

//go:embed types/utilities.yaml
var types string

// typeFiles returns the plugin's types.
func typeFiles() []plan.TypeFile {
	return []plan.TypeFile{{Package: "cloudify-utilities-plugin", Source: types}}
}
