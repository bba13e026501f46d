// Package heat is the front end for Heat's languages, HOT and CFN.
//
// A stack becomes one flat plan. The resources of a nested template, and the
// members of a group, are nodes whose ids start with their parent's and a
// slash, and the parent is a node that waits for them. All that does not depend
// on a resource is evaluated here. A parent whose conditions or size do depend
// on one, or that can be scaled, is dynamic: its node carries all that Children
// needs to compile its inside at run time.
package heat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Blueprint is a template with all its files. It is not modified after Parse.
type Blueprint struct {
	Description string
	Inputs      map[string]plan.Parameter
	InputGroups []plan.InputGroup

	files
	main        *document
	environment environment
	library     library
	report      *diag.Report
	shallow     bool
	// allowed is the operator's limit of resources, or 0.
	allowed int
}

// load reads the files that a template and its environments name.
func load(ctx context.Context, options frontend.Request, report *diag.Report) *Blueprint {
	main, root := options.Main, cmp.Or(options.Root, &yaml.Node{})
	b := &Blueprint{main: &document{location: main, root: root}, report: report, shallow: options.Shallow}
	b.allowed = options.MaxResources
	b.files = files{documents: map[string]*document{main.String(): b.main}, texts: map[string]string{}, local: []string{}}
	if main.Files != nil {
		b.local = append(b.local, main.Path)
	}
	b.environment = environment{
		parameters: map[string]setting{}, defaults: map[string]setting{}, registry: newRegistry(),
		strategies: map[string]string{}, places: map[string][]diag.Pos{},
	}
	for name, target := range stockAliases {
		b.environment.registry.Types[name] = mapping{Target: target}
	}
	l := &loader{files: &b.files, ctx: ctx, fetch: options.Fetch, report: report}
	l.gather(b.main, root, nil)
	for _, at := range options.Environments {
		if d := l.document(at, nil, report.Errorf); d != nil {
			l.environment(&b.environment, d)
		}
	}
	return b
}

// Paths lists the local files that load read, the main one included.
func (b *Blueprint) Paths() []string {
	slices.Sort(b.local)
	return slices.Compact(b.local)
}

// parse loads a template and checks all that needs no parameters. The result is
// usable only if no error was reported.
func parse(ctx context.Context, options frontend.Request, report *diag.Report) *Blueprint {
	b := load(ctx, options, report)
	b.library, b.Inputs = readLibrary(options.Types, report), map[string]plan.Parameter{}
	c := b.compilation(report)
	c.checking = true
	t := c.template(b.main)
	if t == nil {
		return b
	}
	parameters := map[string]any{}
	for name, p := range t.parameters {
		declared := p.Parameter
		if set, found := b.environment.parameters[name]; found {
			declared.Default.V, declared.HasDefault = set.value, true
		}
		b.Inputs[name], parameters[name] = declared, unknown
	}
	b.Description, b.InputGroups = c.plan(t, parameters).Description, t.inputGroups()
	return b
}

// compilation is one pass over a stack.
type compilation struct {
	*Blueprint
	shape.Reader
	// checking is set for the pass that has no parameters.
	checking  bool
	templates map[*document]*template
	// expansion is the dynamic resource whose inside is being compiled, if any.
	expansion *expansion
	// described is nil unless the stacks are to be shown.
	described plan.Stacks
	// configs holds the ids of the nodes that are software configs.
	configs map[any]bool
	nodes   []*plan.Node
	// hidden is the plan's HiddenTexts.
	hidden map[string]bool
	// immutable is the plan's Immutable.
	immutable value.Map
	// lookups are the nodes that ask the cloud what a function returns.
	lookups map[string]*plan.Node
	// parameterChecks and nestedNames are for the cloud to confirm. Each of the
	// names has the id of a resource that uses it.
	parameterChecks []any
	nestedNames     map[cloudCheck]string
	// kinds holds the built-in types that are used, at any depth.
	kinds map[string]bool

	budget expr.Budget
	// built and links count the resources and their dependencies.
	built, links int
	exhausted    bool
}

func (b *Blueprint) compilation(report *diag.Report) *compilation {
	return &compilation{
		Blueprint:   b,
		Reader:      shape.Reader{Report: report},
		templates:   map[*document]*template{},
		lookups:     map[string]*plan.Node{},
		configs:     map[any]bool{},
		hidden:      map[string]bool{},
		nestedNames: map[cloudCheck]string{},
		kinds:       map[string]bool{},
		immutable:   value.Map{},
	}
}

// Plan compiles the stack. The result is usable only if no error is listed.
func (b *Blueprint) Plan(values value.Map, texts map[string]string) (*plan.Plan, diag.List) {
	return b.compilation(b.report.Fork()).compile(values, texts)
}

func (c *compilation) compile(values value.Map, texts map[string]string) (*plan.Plan, diag.List) {
	t, given := c.template(c.main), maps.Clone(c.environment.parameters)
	for name, v := range values {
		if v != nil || t.parameters[name] == nil {
			given[name] = setting{value: v}
		}
	}
	for name, text := range texts {
		given[name] = setting{value: text}
	}
	parameters := c.bind(t, given)
	p := c.plan(t, parameters)
	p.Inputs = parameters
	for _, name := range slices.Sorted(maps.Keys(t.parameters)) {
		if t.parameters[name].Hidden {
			p.HiddenInputs = append(p.HiddenInputs, name)
		}
		_, asValue := values[name]
		if _, asText := texts[name]; !asText && !asValue {
			p.FloatingInputs = append(p.FloatingInputs, name)
		}
		if t.parameters[name].immutable {
			p.Immutable[name] = parameters[name]
		}
	}
	if c.Failures() == 0 {
		plan.Validate(p, c.Report)
	}
	earlier := c.report.List()
	return p, slices.DeleteFunc(c.List(), func(d diag.Diagnostic) bool {
		return slices.ContainsFunc(earlier,
			func(told diag.Diagnostic) bool { return told.Pos == d.Pos && told.Message == d.Message })
	})
}

// bind gives each parameter of the main template its value.
func (c *compilation) bind(t *template, given map[string]setting) map[string]any {
	for name, set := range given {
		if t.parameters[name] == nil && !c.Full() {
			d := c.Errorf(set.pos, "the template has no parameter %q", name)
			d.Code, d.Hint = diag.UnknownInput, diag.Suggest(name, maps.Keys(t.parameters))
			d.Upstream = fmt.Sprintf("The Parameter (%s) was not defined in template.", name)
		}
	}
	bound := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(t.parameters)) {
		p := t.parameters[name]
		set, found := given[name]
		if !found {
			set.value = p.Default.V
		}
		isArgument := found && set.pos.File == ""
		if set.pos.File == "" {
			set.pos = p.pos
		}
		bound[name] = unknown
		if set.value == nil {
			d := c.Errorf(p.pos, "the parameter %q needs a value", name)
			d.Code, d.Hint, d.Upstream = diag.MissingInput, "give it with -i "+name+"=VALUE", notProvided(name)
			continue
		}
		v, err := p.accept(set.value)
		if err != nil && isArgument {
			message := fmt.Sprintf("the value given for the parameter %q %v", name, err)
			c.Add(param.OfArgument(diag.Diagnostic{Severity: diag.Error, Code: diag.BrokenConstraint, Message: message}, p.pos))
			continue
		} else if err != nil {
			c.Errorf(set.pos, "the parameter %q %v", name, err).Code = diag.BrokenConstraint
			continue
		}
		if p.Hidden {
			v = hide(v, nil)
		}
		bound[name] = v
		for _, constraint := range p.Constraints {
			if kind, _ := constraint["custom_constraint"].(string); needsCloud(kind) && value.Reveal(v) != "" {
				c.parameterChecks = append(c.parameterChecks, map[string]any{"parameter": name, "constraint": kind, "value": v})
			}
		}
	}
	return bound
}

func (c *compilation) plan(t *template, parameters map[string]any) *plan.Plan {
	s := &stack{compilation: c, template: t, registry: c.environment.registry, parameters: parameters}
	s.build()
	c.addCloudChecks()
	p := c.newPlan()
	p.Description, p.Outputs = t.description(), s.plannedOutputs()
	for _, entry := range t.outputs {
		if failure := s.outputs[entry.Key].failure; failure != nil {
			c.Warnf(failure.Pos, "the output will have no value: %s", failure.Message).Hint = failure.Hint
		}
	}
	return p
}

func (c *compilation) newPlan() *plan.Plan {
	p := &plan.Plan{
		Nodes: c.nodes, Outputs: map[string]plan.Output{}, HiddenTexts: slices.Sorted(maps.Keys(c.hidden)),
		Order: plan.SuccessorFirst, Immutable: c.immutable,
		Plugins: map[string]plan.Plugin{pluginName: {Name: pluginName, Executor: plan.OnManager}},
	}
	for _, name := range slices.Sorted(maps.Keys(c.lookups)) {
		p.Nodes = append(p.Nodes, c.lookups[name])
	}
	return p
}

// The limits on one stack, nested ones included.
const (
	maxResources = 200_000
	maxLinks     = 2_000_000
	maxNesting   = 16
)

func (c *compilation) refuseSize(pos diag.Pos) {
	d := c.Errorf(pos, "the stack may have %d resources", c.allowed)
	d.Code, d.Upstream = diag.TooManyResources, "Maximum resources per stack exceeded."
}

// spend counts a value, and tells whether the stack is still within its limits.
func (c *compilation) spend(v any, pos diag.Pos) bool {
	if c.exhausted {
		return false
	}
	c.exhausted = true
	switch err := c.budget.SpendAll(v); {
	case err != nil:
		c.Errorf(pos, "%v", err)
	case c.built > maxResources:
		c.Errorf(pos, "the stack passes the limit of %d resources", maxResources)
	case c.allowed > 0 && c.built > 2*c.allowed: // some are built only to be checked
		c.refuseSize(pos)
	case c.links > maxLinks:
		c.Errorf(pos, "the stack passes the limit of %d dependencies", maxLinks)
	default:
		c.exhausted = false
	}
	return !c.exhausted
}
