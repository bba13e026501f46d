package dsl

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Source is a blueprint's files. Nothing outside Files is read on its behalf.
type Source struct {
	Files fs.FS
	// Main is the path of the main file in Files.
	Main string
	// Environments are the paths of a template's environment files. Later ones win.
	Environments []string
	// Later holds environments from other files, which win over these. It has no Main.
	Later *Source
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

	plan func(Inputs) (*plan.Plan, diag.List)
}

// Inputs are the values given for a blueprint's inputs.
type Inputs struct {
	Values value.Map
	// Text holds those given as K=V, where a string becomes the declared type.
	// They win over Values.
	Text map[string]string
}

// Parse reads a blueprint, or a HOT or CFN template, with all the files that it
// names, and lists every independent mistake in it. The Blueprint is nil if, and only if, the list holds an error.
func Parse(ctx context.Context, src Source, options Options) (*Blueprint, diag.List) {
	report := &diag.Report{}
	var b *Blueprint
	switch main, root := src.open(ctx, report); {
	case root == nil:
	case isTemplate(root):
		b = parseTemplate(ctx, main, root, options.forHeat(src), report)
	case len(src.Environments) > 0 || src.Later != nil:
		report.Errorf(root.Pos, "environments are for HOT and CFN templates, and this is a blueprint")
	default:
		parsed := cloudify.Parse(ctx, main, root, options.forCloudify(), report)
		b = &Blueprint{
			Description: parsed.Draft.Description, Inputs: parsed.Inputs, Imported: parsed.Imported, Labels: parsed.Draft.BlueprintLabels,
			plan: func(in Inputs) (*plan.Plan, diag.List) { return parsed.Plan(in.Values, in.Text) },
		}
	}
	if report.Failures() > 0 {
		return nil, report.List()
	}
	return b, report.List()
}

func isTemplate(root *yaml.Node) bool {
	return heat.IsTemplate(root) && root.Get(cloudify.VersionKey) == nil
}

func parseTemplate(ctx context.Context, main source.Location, root *yaml.Node, options heat.Options, report *diag.Report) *Blueprint {
	parsed := heat.Parse(ctx, main, root, options, report)
	workflows := cloudify.StandardWorkflows("install", "uninstall", "reinstall", "scale", "heal", "check_status", "check_drift", "execute_operation")
	return &Blueprint{Description: parsed.Description, Inputs: parsed.Inputs, plan: func(in Inputs) (*plan.Plan, diag.List) {
		p, problems := parsed.Plan(in.Values, in.Text)
		p.Workflows = workflows
		for _, name := range slices.Sorted(maps.Keys(p.Inputs)) {
			_, asText := in.Text[name]
			if _, given := in.Values[name]; !given && !asText {
				p.FloatingInputs = append(p.FloatingInputs, name)
			}
		}
		return p, problems
	}}
}

// Referenced lists the files that a HOT or CFN template needs: itself, its
// environments and all that they name, as far as they can be read. To find
// those in parent folders, give it Files that reach that far. It returns nil
// for anything else, such as a blueprint, which needs its whole folder.
// With no Main it lists what the environments need.
func Referenced(ctx context.Context, src Source) []string {
	report := &diag.Report{}
	main, root := source.Location{}, &yaml.Node{}
	if src.Main != "" {
		if main, root = src.open(ctx, report); !isTemplate(root) {
			return nil
		}
	}
	return heat.Load(ctx, main, root, Options{}.forHeat(src), report).Paths()
}

// Children compiles what a nested template or a group holds, for a node that
// could not be expanded with the rest. Types is the plugins' library, and
// properties are the node's, evaluated. Members, unless
// nil, names the members of a group that can be scaled.
//
// The plan's node ids start with the node's own. Each output is a runtime
// property that others expect of the node. The Plan is nil if, and only if, the
// list holds an error.
func Children(types []TypeFile, properties value.Map, members []string) (*plan.Plan, diag.List) {
	report := &diag.Report{}
	p := heat.Children(Options{Types: types}.forHeat(Source{}).Types, properties, members, report)
	if report.Failures() > 0 {
		return nil, report.List()
	}
	return p, report.List()
}

// open returns no root if the main file is unusable.
func (s Source) open(ctx context.Context, report *diag.Report) (source.Location, *yaml.Node) {
	main := s.locate(s.Main)
	data, err := main.Read(ctx, nil)
	if err != nil {
		report.Errorf(diag.Pos{}, "cannot read %s: %v", s.Main, err)
		return main, nil
	}
	return main, yaml.Parse(main.String(), data, nil, report)
}

func (s Source) locate(name string) source.Location {
	return source.Location{Files: s.Files, Path: path.Clean(name)}
}

func (o Options) forHeat(src Source) heat.Options {
	converted := heat.Options{Fetch: o.Fetch}
	for _, name := range src.Environments {
		converted.Environments = append(converted.Environments, src.locate(name))
	}
	if src.Later != nil {
		for _, name := range src.Later.Environments {
			at := src.Later.locate(name)
			at.Label = "(deployment)/"
			converted.Environments = append(converted.Environments, at)
		}
	}
	for _, file := range o.Types {
		if file.Package == ResourceTypes {
			converted.Types = append(converted.Types, file.Source)
		}
	}
	return converted
}

func (o Options) forCloudify() cloudify.Options {
	converted := cloudify.Options{Fetch: o.Fetch, ImportMap: o.ImportMap}
	for _, file := range o.Types {
		if file.Package != ResourceTypes {
			converted.Types = append(converted.Types, cloudify.TypeFile(file))
		}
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
	p, problems := b.plan(inputs)
	if problems.Err() != nil {
		return nil, problems
	}
	return p, problems
}

// Sketch is Plan for inputs that may be missing or wrong. What depends on those is
// an unknown call, or is left out, so the plan is for checks and cannot be run.
func (b *Blueprint) Sketch(inputs Inputs) (*plan.Plan, diag.List) { return b.plan(inputs) }
