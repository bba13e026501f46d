package openstack

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

var (
	//go:embed types/1.yaml
	legacyTypes string
	//go:embed types/2.14.yaml
	lateLegacyTypes string
	//go:embed types/3.yaml
	modernTypes string
)

// typeFiles returns the plugin's types. Version 3 has the older ones too, so that
// an import with no version serves blueprints of either generation.
func typeFiles() []plan.TypeFile {
	file := func(since, source string) plan.TypeFile {
		return plan.TypeFile{Package: "cloudify-openstack-plugin", Since: since, Source: source}
	}
	return []plan.TypeFile{
		file("1", legacyTypes),
		file("2.14", legacyTypes), file("2.14", lateLegacyTypes),
		file("3", legacyTypes), file("3", lateLegacyTypes), file("3", modernTypes),
	}
}
