package heat

import "github.com/cfy-go/cfy-go/dsl/plan"

// ownWorkflows are built in like Cloudify's, and only templates declare them.
func ownWorkflows() map[string]plan.Workflow {
	workflows := map[string]plan.Workflow{}
	for name, parameters := range map[string]map[string]plan.Parameter{
		"suspend":         nil,
		"resume":          nil,
		"abandon":         nil,
		"snapshot":        {"name": {Type: "string", Optional: true}},
		"delete_snapshot": {"snapshot_id": {Type: "string"}},
	} {
		workflows[name] = plan.Workflow{
			Plugin: "default_workflows", Function: "cloudify.plugins.workflows." + name, Parameters: parameters,
		}
	}
	// A blueprint's instances are adopted in another way.
	workflows["adopt"] = plan.Workflow{Plugin: "default_workflows", Function: "cloudify.plugins.workflows.take_over"}
	return workflows
}
