package kubernetes

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

var (
	//go:embed types/1.yaml
	earlyTypes string
	//go:embed types/2.yaml
	types string
)

// typeFiles returns the plugin's types. Those of version 1 are laid over the rest.
func typeFiles() []plan.TypeFile {
	const name = "cloudify-kubernetes-plugin"
	return []plan.TypeFile{
		{Package: name, Since: "1", Source: types},
		{Package: name, Since: "1", Source: earlyTypes},
		{Package: name, Since: "2", Source: types},
	}
}
