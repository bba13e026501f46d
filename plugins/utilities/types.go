package utilities

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/utilities.yaml
var types string

// typeFiles returns the plugin's types.
func typeFiles() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-utilities-plugin", Source: types}}
}
