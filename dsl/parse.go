package dsl

import (
	"context"
	"io/fs"
	"path"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/dsl/yaml"
)

// Source is a blueprint's files. Nothing outside Files is read on its behalf.
type Source struct {
	Files fs.FS
	// Main is the path of the main file in Files.
	Main string
}

// Options says where imports come from. With the zero Options a blueprint has
// its own files and the standard types.
type Options struct {
	// Types is the plugins' part of the built-in library.
	Types []TypeFile
	// Fetch downloads a URL that the library does not answer.
	Fetch func(ctx context.Context, url string) ([]byte, error)
	// ImportMap replaces an import, as it is written, by a URL, a "plugin:"
	// import or the path of a file on this machine.
	ImportMap map[string]string
	// Blueprint returns an uploaded blueprint, for a "blueprint:" import.
	Blueprint func(ctx context.Context, id string) (Source, error)
}

// Blueprint is a checked blueprint that waits for its inputs. It is safe for
// concurrent use, and its fields must not be modified.
type Blueprint struct {
	Description string
	Inputs      map[string]plan.Parameter
	// Imported lists the ids of the blueprints that it imports.
	Imported []string
	// Labels are the blueprint's own, not those of its deployments.
	Labels map[string][]string
	// Draft is the plan as far as it is known without inputs. It is for
	// showing: its values hold unevaluated calls, and it has no counts.
	Draft *plan.Plan

	plan func(values value.Map, texts map[string]string) (*plan.Plan, diag.List)
}

// Inputs are the values given for a blueprint's inputs.
type Inputs struct {
	Values value.Map
	// Text holds those given as K=V, where a string becomes the declared type.
	// They win over Values.
	Text map[string]string
}

// Parse reads a blueprint with its imports, and lists every independent mistake
// in it. The Blueprint is nil if, and only if, the list holds an error.
func Parse(ctx context.Context, src Source, options Options) (*Blueprint, diag.List) {
	report := &diag.Report{}
	main := source.Location{Files: src.Files, Path: path.Clean(src.Main)}
	data, err := main.Read(ctx, nil)
	if err != nil {
		report.Errorf(diag.Pos{}, "cannot read %s: %v", src.Main, err)
		return nil, report.List()
	}
	root := yaml.Parse(main.String(), data, nil, report)
	if root == nil {
		return nil, report.List()
	}
	b := cloudify.Parse(ctx, main, root, options.forCloudify(), report)
	if report.Failures() > 0 {
		return nil, report.List()
	}
	return &Blueprint{
		Description: b.Draft.Description, Inputs: b.Inputs, Imported: b.Imported, Labels: b.Draft.BlueprintLabels,
		Draft: &b.Draft, plan: b.Plan,
	}, report.List()
}

func (o Options) forCloudify() cloudify.Options {
	converted := cloudify.Options{Fetch: o.Fetch, ImportMap: o.ImportMap}
	for _, file := range o.Types {
		converted.Types = append(converted.Types, cloudify.TypeFile(file))
	}
	if o.Blueprint != nil {
		converted.Blueprint = func(ctx context.Context, id string) (fs.FS, string, error) {
			src, err := o.Blueprint(ctx, id)
			return src.Files, path.Clean(src.Main), err
		}
	}
	return converted
}

// Plan fills in the inputs and evaluates all that needs no deployment. It lists
// only what Parse could not know. The Plan is nil if, and only if, the list
// holds an error.
func (b *Blueprint) Plan(inputs Inputs) (*plan.Plan, diag.List) {
	p, problems := b.plan(inputs.Values, inputs.Text)
	if problems.Err() != nil {
		return nil, problems
	}
	return p, problems
}
