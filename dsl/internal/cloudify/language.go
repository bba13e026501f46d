package cloudify

import (
	"context"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Language implements frontend.Language.
type Language struct{}

// Recognizes implements frontend.Language.
func (Language) Recognizes(root *yaml.Node) bool { return root.Get(versionKey) != nil }

// Parse implements frontend.Language.
func (Language) Parse(ctx context.Context, request frontend.Request, report *diag.Report) frontend.Parsed {
	if len(request.Environments) > 0 {
		report.Errorf(request.Root.Pos, "environments are for HOT and CFN templates, and this is a blueprint")
		return frontend.Parsed{}
	}
	request.Types = slices.DeleteFunc(slices.Clone(request.Types), func(file plan.TypeFile) bool {
		return file.Package == plan.ResourceTypes
	})
	b := parse(ctx, request, report)
	return frontend.Parsed{
		Description: b.Draft.Description, Inputs: b.Inputs, Imported: b.Imported, Labels: b.Draft.BlueprintLabels,
		Uploads: b.Uploads, Plan: b.Plan,
	}
}

// Files implements frontend.Language. A blueprint's scripts may download any file.
func (Language) Files(context.Context, frontend.Request) []string { return nil }

// Functions implements frontend.Language.
func (Language) Functions() expr.Functions { return functions() }

var functions = sync.OnceValue(func() expr.Functions {
	all := expr.Functions{}
	addAttributeFunctions(all)
	addDeploymentFunctions(all)
	addTextFunctions(all)
	return all
})

// HiddenInputs implements frontend.Language.
func (Language) HiddenInputs(root *yaml.Node) map[string]*yaml.Node {
	hidden := map[string]*yaml.Node{}
	for _, input := range root.Get("inputs").Pairs() {
		if input.Value.Get("hidden").Value() == true {
			hidden[input.Key] = input.Value.Get("default")
		}
	}
	return hidden
}
