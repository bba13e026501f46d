// Package planner turns a deployment and a workflow's parameters into a task
// graph. It changes nothing and reads no clock, so the graph that a preview
// prints is the one that a run executes.
//
// Its Go names are not promised to users.
package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Request is what to plan.
type Request struct {
	Topology *topology.Topology
	Workflow string
	// Parameters come from Bind.
	Parameters map[string]any
	// Suffix gives the random part of each new instance's id.
	Suffix func() string
	Facts  Facts
	// Execution and Revision are what a snapshot is known by, and what it returns to.
	Execution string
	Revision  int
	// Preview has the graph come with its Actions.
	Preview bool
}

type workflow func(b *builder, p *parameters) error

const builtInModule = "cloudify.plugins.workflows."

var builtIn = map[string]workflow{
	"install":                           planInstall,
	"uninstall":                         planUninstall,
	"reinstall":                         planReinstall,
	"start":                             planStart,
	"stop":                              planStop,
	"restart":                           planRestart,
	"pull":                              planPull,
	"execute_operation":                 planExecuteOperation,
	"validate_agents":                   planValidateAgents,
	"install_new_agents":                planInstallNewAgents,
	"suspend":                           planSuspend,
	"resume":                            planResume,
	"snapshot":                          planSnapshot,
	"delete_snapshot":                   planDeleteSnapshot,
	Adopt:                               planAdopt,
	Abandon:                             planAbandon,
	"take_over":                         planTakeover,
	"rollback":                          planRollback,
	"check_status":                      planCheckStatus,
	"check_drift":                       planCheckDrift,
	"auto_heal_reinstall_node_subgraph": planHeal,
	"scale":                             planScale,
	"scale_entity":                      planScale,
}

// Plan returns the graph of a workflow that the blueprint declares.
func Plan(r Request) (graph.Graph, error) {
	declared, err := declaration(r.Topology.Plan(), r.Workflow)
	if err != nil {
		return graph.Graph{}, err
	}
	name, isBuiltIn := strings.CutPrefix(declared.Function, builtInModule)
	if !isBuiltIn && declared.Procedure == nil {
		return planCustom(r, declared), nil
	}
	plan, p := builtIn[name], &parameters{values: r.Parameters}
	if followsProcedure(declared, p) {
		plan = func(b *builder, p *parameters) error { return planProcedure(b, declared, p) }
	}
	if plan == nil {
		return graph.Graph{}, fmt.Errorf("workflow %q is mapped to %s, which cfy-go cannot run",
			r.Workflow, declared.Function)
	}
	if isSuspended(r.Topology) && !slices.Contains(whileSuspended, name) {
		return graph.Graph{}, ErrSuspended
	}
	b := newBuilder(r.Topology)
	b.suffix, b.facts, b.execution, b.revision = r.Suffix, r.Facts, r.Execution, r.Revision
	err = plan(b, p)
	if p.err != nil {
		err = p.err
	}
	if err == nil && r.Preview {
		previewStates(&b.graph, r.Topology, r.Facts)
	}
	return b.graph, err
}
