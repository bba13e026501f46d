// Package diamond stands in for Cloudify's Diamond plugin, which collects metrics.
package diamond

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

//go:embed types/diamond.yaml
var types string

// typeFiles returns the plugin's declaration.
func typeFiles() []plan.TypeFile {
	return []plan.TypeFile{{Package: "cloudify-diamond-plugin", Source: types}}
}
