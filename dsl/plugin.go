package dsl

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// CheckPluginTypes lists the mistakes that make a file unfit to be the plugin.yaml of a package, and the
// functions that it maps. Its types are checked when a blueprint uses them, as they may build on others' types.
func CheckPluginTypes(pkg, name string, text []byte) (functions []string, problems diag.List) {
	report := &diag.Report{}
	if root := yaml.Parse(name, text, nil, report); report.Failures() == 0 {
		cloudify.CheckPluginFile(pkg, name, root, report)
		functions = cloudify.PluginFunctions(root)
	}
	return functions, report.List()
}
