package planner

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

func TestPluginsKnowAStandardWorkflowByItsOwnName(t *testing.T) {
	p := &plan.Plan{Workflows: map[string]plan.Workflow{
		"undeploy":     {Function: builtInModule + "uninstall", Procedure: &plan.Procedure{}},
		"builtin.heal": {Function: builtInModule + "auto_heal_reinstall_node_subgraph"},
		"backup":       {Function: plan.RunProcedure, Procedure: &plan.Procedure{}},
		"tear_down":    {Function: builtInModule + "uninstall"},
	}}
	for name, want := range map[string]string{
		"undeploy": "uninstall", "builtin.heal": "heal", "backup": "backup", "tear_down": "tear_down", "update": "update",
	} {
		if got := KnownAs(p, name); got != want {
			t.Errorf("%s is known as %s, want %s", name, got, want)
		}
	}
}
