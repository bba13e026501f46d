package cloudinit

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

//go:embed types/cloudconfig.yaml
var types string

// typeFiles returns the CloudConfig type, which comes with the utilities plugin.
func typeFiles() []plan.TypeFile {
	return []plan.TypeFile{{Package: "cloudify-utilities-plugin", Source: types}}
}
