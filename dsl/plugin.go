package dsl

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// CheckPluginTypes lists the mistakes that make a file unfit to be the plugin.yaml of a package.
// Its types are checked when a blueprint uses them, as they may build on those of other plugins.
func CheckPluginTypes(pkg, name string, text []byte) diag.List {
	report := &diag.Report{}
	if root := yaml.Parse(name, text, nil, report); report.Failures() == 0 {
		cloudify.CheckPluginFile(pkg, name, root, report)
	}
	return report.List()
}
