package cloudify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/pep440"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// CheckPluginFile reports what keeps a file from being the plugin.yaml of a package.
func CheckPluginFile(pkg, name string, root *yaml.Node, report *diag.Report) {
	reader, start := shape.Reader{Report: report}, diag.Pos{File: name, Line: 1, Column: 1}
	reader.Fields(yaml.Entry{Key: name, Pos: start, Value: root}, slices.Collect(maps.Keys(sectionRules))...)
	var others []yaml.Entry
	declarations := reader.Entries(root.Find("plugins"))
	for _, declaration := range declarations {
		field := declaration.Value.Find("package_name")
		if named := reader.Text(field); named != "" && pep440.Normalize(named) != pep440.Normalize(pkg) {
			others = append(others, field)
		}
	}
	switch {
	case report.Failures() > 0:
	case len(declarations) == 0:
		report.Errorf(start, "%s declares no plugin", name).Hint = "a plugin.yaml has a section named plugins"
	case len(others) == len(declarations):
		report.Errorf(others[0].Pos, "%s is for the package %s, and the wagon holds %s", name, others[0].Value.Text, pkg)
	}
}

// PluginFunctions returns the functions of its own plugins to which a plugin.yaml maps an operation or a workflow.
func PluginFunctions(root *yaml.Node) (functions []string) {
	mappings := slices.Clone(root.Get("workflows").Pairs())
	for _, declared := range slices.Concat(root.Get("node_types").Pairs(), root.Get("relationships").Pairs()) {
		for _, key := range []string{"interfaces", "source_interfaces", "target_interfaces"} {
			for _, operations := range declared.Value.Get(key).Pairs() {
				mappings = append(mappings, operations.Value.Pairs()...)
			}
		}
	}
	for _, mapping := range mappings {
		text, _ := cmp.Or(mapping.Value.Get("implementation"), mapping.Value.Get("mapping"), mapping.Value).AsString()
		for plugin := range root.Get("plugins").Keys() {
			if function, own := strings.CutPrefix(text, plugin+"."); own {
				functions = append(functions, function)
			}
		}
	}
	return functions
}
