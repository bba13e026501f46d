package dsl

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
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
	// Plugins finds the uploaded ones, for "plugin:" imports and for declarations with a package_name.
	Plugins plan.Catalog
	// Shallow leaves unjudged the properties in nested templates, as Heat's validation does.
	// What is parsed so must not be deployed.
	Shallow bool
	// MaxResources, unless 0, stops the compiling of a template that is plainly past so many.
	MaxResources int
}

// Blueprint is a checked blueprint that waits for its inputs. It is safe for
// concurrent use, and its fields must not be modified.
type Blueprint struct {
	Description string
	Inputs      map[string]plan.Parameter
	InputGroups []plan.InputGroup
	// Imported lists the ids of the blueprints that it imports.
	Imported []string
	// Uploads has, in order, the ids of the uploaded plugins that were chosen for it.
	Uploads []string
	// Labels are the blueprint's own, not those of its deployments.
	Labels map[string][]string
	// IsTemplate tells that it is in one of Heat's languages.
	IsTemplate bool

	plan   func(values value.Map, texts map[string]string) (*plan.Plan, diag.List)
	stacks func(values value.Map) plan.Stacks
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
	request := src.request(ctx, options, report)
	if request.Root == nil {
		return nil, report.List()
	}
	parsed := languageOf(request.Root).Parse(ctx, request, report)
	if report.Failures() > 0 {
		return nil, report.List()
	}
	return &Blueprint{
		parsed.Description, parsed.Inputs, parsed.InputGroups, parsed.Imported, parsed.Uploads, parsed.Labels,
		parsed.IsTemplate, parsed.Plan, parsed.Stacks,
	}, report.List()
}

// Referenced lists the files that a HOT or CFN template needs: itself, its
// environments and all that they name, as far as they can be read. To find
// those in parent folders, give it Files that reach that far. It returns nil
// for anything else, such as a blueprint, which needs its whole folder.
// With no Main it lists what the environments need.
func Referenced(ctx context.Context, src Source) []string {
	request := src.request(ctx, Options{}, &diag.Report{})
	if src.Main != "" {
		return languageOf(request.Root).Files(ctx, request)
	}
	var files []string
	for _, language := range languages {
		files = append(files, language.Files(ctx, request)...)
	}
	return files
}

// request has no Root if the main file is unusable.
func (s Source) request(ctx context.Context, options Options, report *diag.Report) frontend.Request {
	request := frontend.Request{
		Types: options.Types, Fetch: options.Fetch, ImportMap: options.ImportMap, Plugins: options.Plugins,
		Shallow: options.Shallow, MaxResources: options.MaxResources,
	}
	if s.isSent() {
		request.Fetch = s.fetchSent(options.Fetch)
	}
	for _, name := range s.Environments {
		request.Environments = append(request.Environments, s.locate(name))
	}
	if s.Later != nil {
		for _, name := range s.Later.Environments {
			at := s.Later.locate(name)
			at.Label = "(deployment)/"
			request.Environments = append(request.Environments, at)
		}
	}
	if options.Blueprint != nil {
		request.Uploaded = func(ctx context.Context, id string) (fs.FS, string, error) {
			uploaded, err := options.Blueprint(ctx, id)
			return uploaded.Files, path.Clean(uploaded.Main), err
		}
	}
	if s.Main == "" {
		report.Errorf(diag.Pos{}, "no main file is named")
		return request
	}
	request.Main = s.locate(s.Main)
	data, err := request.Main.Read(ctx, nil)
	if err != nil {
		report.Errorf(diag.Pos{}, "cannot read %s: %v", s.Main, err)
		return request
	}
	request.Root = yaml.Parse(request.Main.String(), data, nil, report)
	return request
}

func (s Source) locate(name string) source.Location {
	at := source.Location{Files: s.Files, Path: path.Clean(name)}
	if s.isSent() {
		at.Label = source.Sent
	}
	return at
}

// Plan fills in the inputs and evaluates all that needs no deployment. It lists
// only what Parse could not know. The Plan is nil if, and only if, the list
// holds an error.
func (b *Blueprint) Plan(inputs Inputs) (*plan.Plan, diag.List) {
	p, problems := b.Sketch(inputs)
	for i := range problems {
		if problems[i].Code == diag.Undeployable {
			problems[i].Severity = diag.Error
		}
	}
	if problems.Err() != nil {
		return nil, problems
	}
	return p, problems
}

// Sketch is Plan for inputs that may be missing or wrong. What depends on those is
// an unknown call, or is left out, so the plan is for checks and cannot be run.
func (b *Blueprint) Sketch(inputs Inputs) (*plan.Plan, diag.List) {
	p, problems := b.plan(inputs.Values, inputs.Text)
	p.SeparateSecrets()
	for _, name := range p.HiddenInputs {
		if slices.Contains(value.Strings(value.Reveal(p.Inputs[name])), value.Redacted) {
			problems = append(problems, diag.Diagnostic{
				Severity: diag.Error, Code: diag.BrokenConstraint,
				Message: fmt.Sprintf("the input %q is %s, which is only how its value is shown", name, value.Redacted),
				Hint:    "give the real value, or in an update leave the input out",
			})
		}
	}
	return p, problems
}
