package heat

import (
	"context"
	"maps"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Language implements frontend.Language for HOT and CFN.
type Language struct {
	// Workflows returns the declarations of built-in workflows, as a template has none of its own.
	Workflows func(names ...string) map[string]plan.Workflow
}

// Recognizes implements frontend.Language, even for a template that lacks its version.
func (Language) Recognizes(root *yaml.Node) bool {
	return versionField(root).Value != nil || root.Get("resources") != nil || root.Get("Resources") != nil
}

// Parse implements frontend.Language.
func (l Language) Parse(ctx context.Context, request frontend.Request, report *diag.Report) frontend.Parsed {
	b := parse(ctx, request, report)
	workflows := ownWorkflows()
	maps.Copy(workflows, l.Workflows(
		"install", "uninstall", "reinstall", "scale", "heal", "check_status", "check_drift", "execute_operation"))
	return frontend.Parsed{
		Description: b.Description, Inputs: b.Inputs, InputGroups: b.InputGroups, IsTemplate: true, Stacks: b.Stacks,
		Plan: func(values value.Map, texts map[string]string) (*plan.Plan, diag.List) {
			p, problems := b.Plan(values, texts)
			p.Workflows = workflows
			return p, problems
		},
	}
}

// Files implements frontend.Language. With no main file it lists what the environments need.
func (Language) Files(ctx context.Context, request frontend.Request) []string {
	return load(ctx, request, &diag.Report{}).Paths()
}

// Functions implements frontend.Language.
func (Language) Functions() expr.Functions { return functions() }

// table is expr.Functions while it is being filled.
type table expr.Functions

var functions = sync.OnceValue(func() expr.Functions {
	all := table{}
	addTextFunctions(all)
	addCollectionFunctions(all)
	addURLFunctions(all)
	addLiveFunctions(all)
	return expr.Functions(all)
})

// HiddenInputs implements frontend.Language.
func (Language) HiddenInputs(root *yaml.Node) map[string]*yaml.Node {
	hidden := map[string]*yaml.Node{}
	for _, v := range []version{cfnAWS, icehouse} {
		for _, parameter := range root.Get(v.key("parameters")).Pairs() {
			if isHidden, _ := toBool(parameter.Value.Get(v.key("hidden")).Value()); isHidden {
				hidden[parameter.Key] = parameter.Value.Get(v.key("default"))
			}
		}
	}
	return hidden
}
