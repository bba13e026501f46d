// Package diamond stands in for Cloudify's Diamond plugin, which collects metrics.
package diamond

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/diamond.yaml
var types string

// typeFiles returns the plugin's declaration.
func typeFiles() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-diamond-plugin", Source: types}}
}
