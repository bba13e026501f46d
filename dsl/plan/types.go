package plan

// TypeFile is a file of type definitions that answers a plugin's well-known
// imports, by URL or by "plugin:" name, with no network.
type TypeFile struct {
	// Package is the name under which blueprints import the plugin, such as
	// cloudify-openstack-plugin.
	Package string
	// Since is the lowest version that the file answers. An import gets all
	// the files with the highest Since that its version allows, and a later
	// file's definitions replace an earlier one's.
	Since string
	// Source is the file's text.
	Source string
}

const (
	// StandardTypes is the Package of a TypeFile that adds to the types which every
	// blueprint imports as types.yaml.
	StandardTypes = "cloudify"
	// ResourceTypes is the Package of a TypeFile that declares resource types for
	// HOT and CFN templates. The files in plugins/heat/types show its form.
	ResourceTypes = "heat"
)
