package plan

import (
	"context"
	"slices"
)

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

// UploadedPlugin is one version of a plugin that a manager has, as the compiler sees it.
type UploadedPlugin struct {
	ID, Version string
	// Distribution is the Linux distribution that it was built on, if it says.
	Distribution string
	// Pinned versions are chosen before all others, wherever the blueprint allows one.
	Pinned bool
	// Types returns the name and the text of its plugin.yaml for a version of the language, such as "1_4".
	Types func(ctx context.Context, language string) (name, text string, err error)
}

// Catalog returns the uploaded versions of a package.
type Catalog func(ctx context.Context, pkg string) ([]UploadedPlugin, error)

// Uploads returns, in order, the ids of the uploaded plugins that were chosen for the plan.
func (p *Plan) Uploads() (ids []string) {
	for _, declared := range p.Plugins {
		if declared.Upload != "" {
			ids = append(ids, declared.Upload)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
