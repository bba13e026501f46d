package fabric

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/fabric.yaml
var types string

// typeFiles returns the plugin's declaration.
func typeFiles() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-fabric-plugin", Source: types}}
}
