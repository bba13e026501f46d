package fabric

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/fabric.yaml
var types string

// Types returns the plugin's declaration.
func Types() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-fabric-plugin", Source: types}}
}
