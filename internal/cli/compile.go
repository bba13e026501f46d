package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

func (c *connection) compiler() (options dsl.Options, err error) {
	var cache download.Cache
	if base, err := os.UserCacheDir(); err == nil {
		cache = download.Cache(filepath.Join(base, "cfy-go", "imports"))
	}
	options = dsl.Options{Types: c.Plugins.Types(), Fetch: cache.Import, Blueprint: c.uploadedSource}
	if name := cmp.Or(c.importMap, os.Getenv("CFY_IMPORT_MAP")); name != "" {
		options.ImportMap, err = readImportMap(name)
	}
	return options, err
}

// uploadedSource answers a "blueprint:" import, for which compiling needs a manager.
func (c *connection) uploadedSource(ctx context.Context, id string) (dsl.Source, error) {
	if err := c.connect(ctx); err != nil {
		return dsl.Source{}, err
	}
	blueprint, err := c.api.Blueprint(ctx, id)
	if err != nil {
		return dsl.Source{}, err
	}
	return c.downloadSource(ctx, blueprint)
}

// readImportMap takes a relative path as starting from the map's own folder.
func readImportMap(name string) (map[string]string, error) {
	data, err := os.ReadFile(name)
	if err == nil {
		data, err = unicode.UTF8BOM.NewDecoder().Bytes(data)
	}
	if err != nil {
		return nil, fmt.Errorf("import map: %w", err)
	}
	replacements := map[string]string{}
	for i, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		written, replacement, ok := strings.Cut(line, "\t")
		if !ok {
			return nil, fmt.Errorf("%s:%d:1: a line of an import map must be an import, a tab and its replacement", name, i+1)
		}
		replacement = strings.TrimSpace(replacement)
		if !download.IsURL(replacement) && !strings.HasPrefix(replacement, "plugin:") && !filepath.IsAbs(replacement) {
			replacement = filepath.Join(filepath.Dir(name), replacement)
		}
		replacements[strings.TrimSpace(written)] = replacement
	}
	return replacements, nil
}

// compileFlags are those of the commands that compile here.
type compileFlags struct {
	sourceFlags
	inputs []string
}

func (f *compileFlags) register(command *cobra.Command) {
	f.sourceFlags.register(command)
	command.Flags().StringArrayVarP(&f.inputs, "inputs", "i", nil, "inputs, as `K=V`, JSON or a YAML file")
}

// plan returns a sketch of one, or none, if the list holds an error.
func (f *compileFlags) plan(ctx context.Context, a *app, location string) (*plan.Plan, diag.List, error) {
	s, err := f.locate(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	files, unreadable := s.open(ctx)
	inputs, badInputs := dsl.ParseArguments(f.inputs)
	options, badOptions := a.compiler()
	if err := cmp.Or(unreadable, badInputs, badOptions); err != nil {
		return nil, nil, err
	}
	options.Plugins = (&catalog{connection: a.connection}).versionsOf
	blueprint, problems := dsl.Parse(ctx, files, options)
	if blueprint == nil {
		return nil, problems, nil
	}
	p, later := blueprint.Sketch(inputs)
	return p, append(problems, later...), nil
}

// expand numbers the instances, so that the same files give the same result.
func (f *compileFlags) expand(ctx context.Context, a *app, location string) (*plan.Plan, []*plan.Instance, error) {
	p, problems, err := f.plan(ctx, a, location)
	if err != nil {
		return nil, nil, err
	}
	if problems.Err() != nil {
		return nil, nil, slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	}
	instances, err := plan.Expand(p, counter(""))
	return p, instances, err
}

func counter(prefix string) func() string {
	n := 0
	return func() string {
		n++
		return prefix + strconv.Itoa(n)
	}
}

func compileCommand(a *app) *cobra.Command {
	var flags compileFlags
	run := func(ctx context.Context, args []string) error {
		p, instances, err := flags.expand(ctx, a, args[0])
		if err != nil {
			return err
		}
		return show(a, plan.Describe(p, instances), nil)
	}
	command := a.offline("compile PATH", "Print a blueprint's plan with its instances", oneArgument, run)
	flags.register(command)
	return command
}

func validateCommand(a *app) *cobra.Command {
	var flags compileFlags
	run := func(ctx context.Context, args []string) error {
		p, problems, err := flags.plan(ctx, a, args[0])
		if err != nil {
			return err
		}
		if len(flags.inputs) == 0 {
			problems = slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Code == diag.MissingInput })
		}
		if problems.Err() == nil {
			problems = append(problems, manager.Validate(p, a.Plugins)...)
		}
		if a.json {
			if err := printJSON(a, append(diag.List{}, problems...)); err != nil {
				return err
			}
			return problems.Err()
		}
		if problems.Err() != nil {
			return problems
		}
		a.printDiagnostics(problems)
		if slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Code == diag.Undeployable }) {
			a.tell("%s is valid, but cannot be deployed as it is", args[0])
		} else {
			a.tell("%s is valid", args[0])
		}
		return nil
	}
	command := a.offline("validate PATH", "List a blueprint's mistakes, and what looks like one", oneArgument, run)
	flags.register(command)
	return command
}

func graphCommand(a *app) *cobra.Command {
	var flags compileFlags
	var workflow, format string
	var parameters []string
	run := func(ctx context.Context, args []string) error {
		write := map[string]func(drawing.Picture) string{
			"mermaid": drawing.Picture.Mermaid, "dot": drawing.Picture.DOT,
		}[format]
		if write == nil {
			return usagef("--format must be mermaid or dot, not %q", format)
		}
		p, instances, err := flags.expand(ctx, a, args[0])
		if err != nil {
			return err
		}
		picture := drawing.Topology(p)
		if workflow != "" {
			if picture, err = drawWorkflow(topology.Fresh(p, instances), workflow, parameters); err != nil {
				return err
			}
		}
		return conclude(a, picture, "%s", strings.TrimSpace(write(picture)))
	}
	command := a.offline("graph PATH", "Draw a blueprint's topology, or a workflow's tasks", oneArgument, run)
	flags.register(command)
	command.Flags().StringVarP(&workflow, "workflow-id", "w", "", "draw the tasks of this `workflow`")
	command.Flags().StringArrayVarP(&parameters, "parameters", "p", nil,
		"the workflow's parameters, as `K=V`, JSON or a YAML file")
	command.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	return command
}

// drawWorkflow plans an install from nothing, and any other workflow as after one.
func drawWorkflow(t *topology.Topology, workflow string, arguments []string) (drawing.Picture, error) {
	if !planner.Means(t.Plan(), workflow, "install") && workflow != "install" {
		t.AssumeStarted()
	}
	parameters, err := readParameters(arguments)
	if err == nil {
		parameters, err = planner.Bind(t.Plan(), workflow, parameters, false)
	}
	if err != nil {
		return drawing.Picture{}, err
	}
	g, err := planner.Plan(planner.Request{
		Topology: t, Workflow: workflow, Parameters: parameters, Suffix: counter("new"), Facts: planner.NoFacts,
	})
	if err != nil {
		return drawing.Picture{}, err
	}
	return drawing.Steps(drawing.Describe(g, t)), nil
}

// readParameters leaves K=V as text, which a workflow reads as the type that it declares.
func readParameters(arguments []string) (value.Map, error) {
	given, err := dsl.ParseArguments(arguments)
	parameters := value.Map{}
	maps.Copy(parameters, given.Values)
	for name, text := range given.Text {
		parameters[name] = text
	}
	return parameters, err
}
