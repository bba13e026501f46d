// Package dsl compiles blueprints to plans and evaluates their expressions. It
// reaches no store, broker or cloud.
package dsl

// TypeFile is a file of type definitions that answers a plugin's well-known
// imports, by URL or by "plugin:" name, with no network.
type TypeFile struct {
	// Package is the name under which blueprints import the plugin, such as
	// cloudify-openstack-plugin.
	Package string
	// Since is the lowest version that the file answers. An import gets the
	// file with the highest Since that its version allows.
	Since string
	// Source is the file's text, in the blueprint language.
	Source string
}
