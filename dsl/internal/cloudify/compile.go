// Package cloudify is the front end for Cloudify's blueprint language, DSL 1.0
// to 1.5. Parse checks all that can be checked without inputs, and leaves a
// draft of the plan whose functions are not evaluated yet.
package cloudify

import (
	"context"
	"iter"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Blueprint is a checked blueprint. It is not modified after Parse.
type Blueprint struct {
	// Draft is the plan but for inputs, counts and labels.
	Draft  plan.Plan
	Inputs map[string]plan.Parameter
	// Imported lists the ids of the blueprints that it imports.
	Imported []string
	// Uploads has, in order, the ids of the uploaded plugins that were chosen.
	Uploads []string

	// bases holds the main file of each imported blueprint, and under "" its own.
	bases     map[string]source.Location
	version   version
	report    *diag.Report
	inputAt   map[string]diag.Pos
	nodes     map[plan.NodeID]*plan.Node
	counts    map[string]counts
	labels    value.Map
	dataTypes map[string]schema
	// expected holds the type that a get_input must yield, if one is declared.
	expected map[*value.Call]string
}

// located is a value that may hold calls, and the place to blame for it.
type located struct {
	value any
	pos   diag.Pos
}

type compiler struct {
	shape.Reader
	*Blueprint
	uploads  uploads
	sections map[string]*section
	budget   shape.Budget
	// incomplete is set when an import failed. A name that seems unknown may
	// be defined there, so it is no independent mistake.
	incomplete bool
	// flawed holds the nodes that lack their type or one of their relationships.
	flawed map[plan.NodeID]bool
	// looped is set when relationships form a loop.
	looped bool

	nodeTypes, relationshipTypes map[string]*entityType
	// deriving is the chain of types being resolved, to find loops.
	deriving []string
	// routes remembers where each implementation leads.
	routes map[implementation]route
	// usedInputs has the key "" if some get_input computes its input's name.
	usedInputs map[string]bool
}

// parse returns a blueprint that is usable only if no error was reported.
func parse(ctx context.Context, options frontend.Request, report *diag.Report) *Blueprint {
	main, root := options.Main, options.Root
	c := &compiler{
		Reader: shape.Reader{Report: report}, budget: shape.Budget{Report: report},
		Blueprint: &Blueprint{
			bases: map[string]source.Location{
				"": main,
			},
			report:    report,
			Inputs:    map[string]plan.Parameter{},
			inputAt:   map[string]diag.Pos{},
			nodes:     map[plan.NodeID]*plan.Node{},
			counts:    map[string]counts{},
			labels:    value.Map{},
			dataTypes: map[string]schema{},
			expected:  map[*value.Call]string{},
		},
		sections: map[string]*section{}, nodeTypes: map[string]*entityType{}, relationshipTypes: map[string]*entityType{},
		routes: map[implementation]route{}, usedInputs: map[string]bool{}, flawed: map[plan.NodeID]bool{},
	}
	c.uploads = uploads{
		catalog: options.Plugins, chosen: map[string]*plan.UploadedPlugin{}, awaited: map[string]string{},
	}
	if root.Kind != yaml.Mapping {
		c.Errorf(root.Pos, "a blueprint must be a mapping, not %s", shape.Kind(root))
		return c.Blueprint
	}
	c.readVersion(root)
	documents := c.load(ctx, &document{location: main, base: main, root: root}, options)
	c.merger().merge(documents)
	c.readPlugins(ctx)
	c.typeReader().readTypes()
	c.readInputs()
	c.nodeReader().readNodes()
	c.groupReader().readGroups()
	c.readWorkflows()
	c.readPublished()
	c.check()
	if report.Failures() == 0 {
		c.linter().lint()
	}
	return c.Blueprint
}

// unknown reports a reference to something that is not defined.
func (c *compiler) unknown(pos diag.Pos, kind, name string, defined iter.Seq[string]) {
	if c.incomplete {
		return
	}
	d := c.Errorf(pos, "there is no %s %q", kind, name)
	if !c.Full() {
		d.Hint = diag.Suggest(name, defined)
	}
}

// lookup returns the definition that a field names, or nil once it is reported.
func (c *compiler) lookup(in *document, field yaml.Entry, sectionName, kind string) *definition {
	written := c.Text(field)
	if _, isText := field.Value.AsString(); !isText {
		return nil
	}
	s := c.section(sectionName)
	found := s.byName[in.qualify(written)]
	if found == nil {
		c.unknown(shape.At(field), kind, in.qualify(written), s.names())
	}
	return found
}
