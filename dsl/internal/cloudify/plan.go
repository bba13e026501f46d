package cloudify

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/param"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

func (b *Blueprint) resolver(inputs value.Map, report *diag.Report) *resolver {
	return &resolver{Blueprint: b, report: report, inputs: inputs, secrets: map[string]bool{}, looping: map[string]bool{}}
}

// check finds the mistakes in functions and counts that no input could mend.
func (c *compiler) check() {
	r := c.resolver(nil, c.Report)
	r.lenient, r.flawed = c.incomplete, c.flawed
	p := r.plan()
	if c.Failures() == 0 {
		plan.Validate(p, c.Report)
	}
}

// Plan fills in the inputs, of which texts are still to be read as their types.
// The result is usable only if no error is listed.
func (b *Blueprint) Plan(values value.Map, texts map[string]string) (*plan.Plan, diag.List) {
	report := b.report.Fork()
	r := b.resolver(b.bindInputs(values, texts, report), report)
	p := r.plan()
	if report.Failures() == 0 {
		plan.Validate(p, report)
		b.warnOfMissingScripts(p, report, b.Draft.Nodes)
	}
	p.Inputs, p.Secrets = r.inputs, slices.Sorted(maps.Keys(r.secrets))
	for _, name := range slices.Sorted(maps.Keys(b.Inputs)) {
		if b.Inputs[name].Hidden {
			p.HiddenInputs = append(p.HiddenInputs, name)
		}
	}
	return p, report.List()
}

// bindInputs leaves out each input whose value is wrong or missing.
func (b *Blueprint) bindInputs(values value.Map, texts map[string]string, report *diag.Report) value.Map {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(values)), slices.Collect(maps.Keys(texts))) {
		if _, declared := b.Inputs[name]; !declared && !report.Full() {
			d := report.Errorf(diag.Pos{}, "the blueprint has no input %q", name)
			d.Code, d.Hint = diag.UnknownInput, diag.Suggest(name, maps.Keys(b.Inputs))
		}
	}
	bound, budget := value.Map{}, shape.Budget{Report: report}
	for name, p := range b.Inputs {
		pos, before := b.inputAt[name], report.Failures()
		what, flaws := "the value given for the input "+quoted(name), &diag.Report{}
		marked, given := values[name]
		v := value.Reveal(marked)
		var unreadable error
		if text, isText := texts[name]; isText {
			v, unreadable = inputFromText(p, text)
			given = true
		}
		switch {
		case unreadable != nil:
			flaws.Errorf(pos, "%s must be of type %s", what, p.Type)
		case !given && p.Required():
			d := report.Errorf(pos, "the input %s needs a value", quoted(name))
			d.Code, d.Hint = diag.MissingInput, "give it with -i "+name+"=VALUE"
		case !given:
			v = p.Default.V
		case v != nil || !p.Optional:
			f := fitter{dataTypes: b.dataTypes, budget: &budget, report: flaws, owner: what, at: yaml.Entry{Pos: pos}}
			v = f.fit(markCalls(v), nil, p.Type, nil)
			if flaws.Failures() == 0 && report.Failures() == before {
				param.Check(what, p, v, pos, flaws)
			}
		}
		for _, flaw := range flaws.List() {
			report.Add(param.OfArgument(flaw, pos))
		}
		if _, isText := texts[name]; value.HasSecret(marked) && !isText {
			v = value.HideChanged(v, markCalls(value.Mask(marked)), marked)
		}
		if report.Failures() == before {
			bound[name] = v
		}
	}
	return bound
}

// inputFromText takes a function, written as a blueprint writes it, for an input of any type.
func inputFromText(p plan.Parameter, text string) (any, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		if v, err := param.FromText(plan.Parameter{Type: "dict"}, text); err == nil && expr.IsCall(markCalls(v)) {
			return v, nil
		}
	}
	return param.FromText(p, text)
}

func (r *resolver) plan() *plan.Plan {
	p := r.Draft
	p.Nodes = make([]*plan.Node, len(r.Draft.Nodes))
	for i, draft := range r.Draft.Nodes {
		p.Nodes[i] = r.resolveNode(draft)
	}
	p.ScalingGroups = maps.Clone(p.ScalingGroups)
	for name, group := range p.ScalingGroups {
		group.Counts = r.resolveCounts(name, scope{})
		p.ScalingGroups[name] = group
	}
	p.Outputs, p.Capabilities = r.resolveOutputs(p.Outputs), r.resolveOutputs(p.Capabilities)
	p.Settings, p.ResourceTags = r.resolveMap(p.Settings, scope{}), r.resolveMap(p.ResourceTags, scope{})
	p.PluginProperties = maps.Clone(p.PluginProperties)
	for name, properties := range p.PluginProperties {
		p.PluginProperties[name] = r.resolveMap(properties, scope{})
	}
	p.Labels, p.LateLabels = map[string][]string{}, value.Map{}
	for key, resolved := range r.resolveMap(r.labels, scope{}) {
		values, _ := resolved.([]any)
		texts, known := shownLabels(key, values)
		if known {
			p.Labels[key] = texts
		}
		if !known || value.HasSecret(values) {
			p.LateLabels[key] = values
		}
	}
	return &p
}

func (r *resolver) resolveNode(draft *plan.Node) *plan.Node {
	n, s := *draft, scope{self: draft}
	r.at = n.Pos
	n.Properties, n.Operations, n.Counts = r.resolveMap(n.Properties, s), r.resolveOperations(
		n.Operations,
		s,
	), r.resolveCounts(string(n.ID), s)
	n.Relationships = slices.Clone(n.Relationships)
	for i := range n.Relationships {
		link := &n.Relationships[i]
		s := scope{source: draft, target: r.nodes[link.Target]}
		link.SourceOperations, link.TargetOperations = r.resolveOperations(link.SourceOperations, s), r.resolveOperations(
			link.TargetOperations,
			s,
		)
	}
	return &n
}

func (r *resolver) resolveOperations(drafts plan.Operations, s scope) plan.Operations {
	if len(drafts) == 0 {
		return nil
	}
	resolved := make(plan.Operations, len(drafts))
	for name, op := range drafts {
		op.Inputs = r.resolveMap(op.Inputs, s)
		resolved[name] = op
	}
	return resolved
}

func (r *resolver) resolveOutputs(drafts map[string]plan.Output) map[string]plan.Output {
	resolved := make(map[string]plan.Output, len(drafts))
	for name, output := range drafts {
		output.Value.V = r.resolve(output.Value.V, scope{})
		resolved[name] = output
	}
	return resolved
}
