// Package dsl compiles blueprints to plans and evaluates their expressions. It
// reaches no store, broker or cloud.
package dsl

import (
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
)

// StandardTypes is the Package of a TypeFile that adds to the types which every
// blueprint imports as types.yaml.
const StandardTypes = cloudify.StandardTypes

// ResourceTypes is the Package of a TypeFile that declares resource types for
// HOT and CFN templates. The files in plugins/heat/types show its form.
const ResourceTypes = "heat"

// ResourceID is the runtime property in which a resource type's create must
// leave what get_resource gives.
const ResourceID = heat.IDProperty

// Inside is the property of a nested template or a group that Children compiles
// from. Its key "functions" lists those that the children are created with, and
// "update_policy" holds the resource's own.
const Inside = heat.InsideProperty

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
	// Source is the file's text, in the blueprint language.
	Source string
}
