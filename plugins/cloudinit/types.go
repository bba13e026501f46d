package cloudinit

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/cloudconfig.yaml
var types string

// typeFiles returns the CloudConfig type, which comes with the utilities plugin.
func typeFiles() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: "cloudify-utilities-plugin", Source: types}}
}
