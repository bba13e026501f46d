package cloudinit

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/cloudconfig.yaml
var types string

// Types returns the CloudConfig type, which comes with the utilities plugin.
func Types() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-utilities-plugin", Source: types}}
}
