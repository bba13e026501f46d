// Package diamond stands in for Cloudify's Diamond plugin, which collects metrics.
package diamond

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/diamond.yaml
var types string

// Types returns the plugin's declaration.
func Types() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-diamond-plugin", Source: types}}
}
