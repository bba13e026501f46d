package fabric

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

//go:embed types/fabric.yaml
var types string

// typeFiles returns the plugin's declaration.
func typeFiles() []plan.TypeFile {
	return []plan.TypeFile{{Package: "cloudify-fabric-plugin", Source: types}}
}
