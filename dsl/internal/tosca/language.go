// Package tosca is the front end for OASIS TOSCA: the Simple Profile 1.0 to 1.3, and version 2.0.
//
// A loader reads the files, and define completes their types, once. Then, for each set of inputs, a scope
// turns the service template into nodes. Their values and their relationships are worked out as they are asked
// for, since each may depend on the other. The result is a service, of which package lower makes a plan.
//
// What is wrong as TOSCA is an error. What is right, but cannot be deployed here, is an obstacle.
package tosca

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/lower"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Language implements frontend.Language, frontend.Archiver and frontend.Concealer.
type Language struct{}

// Recognizes implements frontend.Language.
func (Language) Recognizes(root *yaml.Node) bool { return isTOSCA(root) }

// Functions implements frontend.Language.
func (Language) Functions() expr.Functions { return functions() }

// Files implements frontend.Language.
func (Language) Files(ctx context.Context, request frontend.Request) []string {
	if request.Root == nil {
		return nil
	}
	return load(ctx, request, &diag.Report{}).needed()
}

// HiddenInputs implements frontend.Language. It sees no types, so it knows a credential by its type's name.
func (Language) HiddenInputs(root *yaml.Node) map[string]*yaml.Node {
	hidden := map[string]*yaml.Node{}
	for _, input := range (&file{root: root}).template().Value.Get("inputs").Pairs() {
		isCredential := strings.HasSuffix(textOf(input.Value.Get("type")), "Credential")
		if isCredential || isHidden(input.Value.Get("metadata").Get("hidden")) {
			hidden[input.Key] = input.Value.Get("default")
		}
	}
	return hidden
}

// template is a main file whose types are complete.
type template struct {
	request frontend.Request
	files   []*file
	layout  layout
	inputs  map[string]plan.Parameter
	// obstacles are those that the types have.
	obstacles diag.List
	// sources knows the files, for the reports of plans.
	sources *diag.Report
}

// Parse implements frontend.Language.
func (Language) Parse(ctx context.Context, request frontend.Request, report *diag.Report) frontend.Parsed {
	if len(request.Environments) > 0 {
		report.Errorf(request.Root.Pos, "environments are for HOT and CFN templates, and this is TOSCA")
		return frontend.Parsed{}
	}
	l := load(ctx, request, report)
	// With a file lacking, every type that it defines would be reported too.
	if slices.Contains(slices.Collect(maps.Values(l.byPlace)), nil) {
		return frontend.Parsed{}
	}
	ofTypes := &diag.Report{}
	define(l.files, ofTypes)
	t := &template{request: request, files: l.files, layout: l.layout, sources: report}
	// With no inputs yet, only the errors are certain. Each plan tells the rest.
	s := t.scope(&diag.Report{})
	s.input = func(string) any { return unknown }
	nodes := map[plan.NodeID]plan.Hierarchy{}
	for _, n := range s.compose().Nodes {
		if s.ids[n.ID].index == 0 {
			nodes[n.ID] = n.Types
		}
	}
	problems := ofTypes.List()
	s.used.noteFields(s.declared)
	s.used.excuse(problems, l.files)
	for _, d := range append(problems, slices.DeleteFunc(s.List(), isWarning)...) {
		if d.Code == diag.Undeployable {
			t.obstacles = append(t.obstacles, d)
		} else {
			report.Add(d)
		}
	}
	report.WithholdAsIn(ofTypes)
	t.inputs = map[string]plan.Parameter{}
	maps.Copy(t.inputs, lower.Inputs(nodes))
	maps.Copy(t.inputs, s.describeAll(&s.declared))
	report.WithholdAsIn(s.Report)
	t.sources = report.Fork()
	return frontend.Parsed{Description: t.description(), Inputs: t.inputs, Plan: t.plan}
}

func isWarning(d diag.Diagnostic) bool { return d.Severity == diag.Warning }

func (t *template) description() string {
	main := t.files[0]
	if text := textOf(main.root.Get("description")); text != "" {
		return text
	}
	return textOf(main.template().Value.Get("description"))
}

func (t *template) scope(report *diag.Report) *scope {
	c := &composition{
		definitions: &definer{report: report, budget: shape.Budget{Report: report}},
		layout:      t.layout, main: t.files[0], ids: map[plan.NodeID]*node{}, used: usage{},
	}
	return c.newScope(t.files[0], nil)
}

func (t *template) plan(values value.Map, texts map[string]string) (*plan.Plan, diag.List) {
	report, bound := t.sources.Fork(), &plan.Plan{}
	s := t.scope(report)
	for _, d := range t.obstacles {
		report.Add(d)
	}
	if s.section.Value == nil {
		s.obstacle(s.root.Pos, "the file defines types, and has no service template to deploy")
	}
	settings := s.bindInputs(arguments{values, texts}, t.inputs, bound)
	p := lower.Plan(s.compose(), settings, t.request, report)
	checkOrder(p, report)
	p.Description, p.Inputs, p.HiddenInputs = t.description(), bound.Inputs, bound.HiddenInputs
	p.FloatingInputs = bound.FloatingInputs
	p.Secrets = slices.Compact(slices.Sorted(slices.Values(append(p.Secrets, s.secrets...))))
	return p, report.List()
}

// checkOrder finds the nodes that require each other. TOSCA allows that, but none of them could be installed first.
func checkOrder(p *plan.Plan, report *diag.Report) {
	var ids []plan.NodeID
	links, targets := map[plan.NodeID][]plan.Relationship{}, map[plan.NodeID][]plan.NodeID{}
	for _, n := range p.Nodes {
		ids, links[n.ID] = append(ids, n.ID), n.Relationships
		for _, r := range n.Relationships {
			targets[n.ID] = append(targets[n.ID], r.Target)
		}
	}
	shape.Sort(ids, func(id plan.NodeID) []plan.NodeID { return targets[id] }, func(from, to plan.NodeID, loop string) {
		service.Obstacle(report, links[from][slices.Index(targets[from], to)].Pos, "requirements form a loop: %s", loop).
			Hint = "a node is installed after all that it requires, so take one of these away"
	})
}
