package workflow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Validate warns of what an install or an uninstall of p would refuse, as far as that shows with no cloud.
func Validate(p *plan.Plan, set plugins.Set) diag.List {
	var report diag.Report
	for _, node := range p.Nodes {
		mapped := []plan.Operations{node.Operations}
		for _, relationship := range node.Relationships {
			mapped = append(mapped, relationship.SourceOperations, relationship.TargetOperations)
		}
		told := map[string]bool{}
		for _, operations := range mapped {
			for _, name := range slices.Sorted(maps.Keys(operations)) {
				if problem := whyRefused(p, set, node, name, operations[name]); problem != "" && !told[problem] {
					told[problem] = true
					report.Warnf(node.Pos, "a run would be refused: %s", problem)
				}
			}
		}
	}
	return report.List()
}

func whyRefused(p *plan.Plan, set plugins.Set, node *plan.Node, name string, mapping plan.Operation) string {
	if !lifecycle.Installs(name) {
		return ""
	}
	declared := p.Plugins[mapping.Plugin]
	plugin, _ := set.Find(declared, mapping.Function)
	if plugin == nil && (declared.Upload != "" || python.AtURL(declared) && !declared.Preinstalled) {
		return ""
	} else if plugin == nil {
		mapping.Pos = diag.Pos{}
		return fmt.Sprintf("node %q: %v", node.ID, notUploaded(declared, mapping))
	}
	if plugin.Validate == nil || name != lifecycle.Create && name != lifecycle.CreateAgent {
		return ""
	}
	err := plugin.Validate(&plugins.Call{
		Operation: name, Function: mapping.Function, Inputs: value.CloneMap(mapping.Inputs),
		Self: &plugins.Instance{
			ID: plan.InstanceID(node.ID), Host: plan.InstanceID(node.Host), // these stand for any instance's
			Node: node.ID, Types: node.Types, Properties: value.CloneMap(node.Properties),
		},
	})
	if err != nil {
		return value.Scrub(err.Error(), node.WithSecrets().Expressions())
	}
	return ""
}
