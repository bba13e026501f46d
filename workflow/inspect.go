package workflow

import (
	"context"
	"io/fs"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Inspect implements planner.Inquirer.
func (f facts) Inspect(inspector plugins.Inspector, inquiry planner.Inquiry) (plugins.Findings, error) {
	asked, id := plugins.Inspection{Remedy: inquiry.Remedy}, inquiry.Record.ID
	var err error
	if asked.Wanted, err = f.callUnder(id, inquiry.Wanted, f.filesUnder(f.wanted, f.blueprint)); err != nil {
		return plugins.Findings{}, err
	}
	asked.Wanted.Workflow = "heal"
	if inquiry.Was != nil {
		asked.Wanted.Workflow = UpdateWorkflow
		asked.Wanted.Update = &plugins.Update{From: f.record.Revision, Skips: inquiry.Skips}
		files := f.filesUnder(f.topology.Plan(), f.topology.Blueprint())
		if asked.Was, err = f.callUnder(id, inquiry.Was, files); err != nil {
			return plugins.Findings{}, err
		}
	}
	found, err := inspector.Inspect(f.ctx, asked)
	return f.redactFindings(found), err
}

// Forecast implements planner.Foreseer.
func (f facts) Forecast(forecaster plugins.Forecaster, t *topology.Topology, id plan.InstanceID) (value.Map, error) {
	inv := f.inspection(&graph.Task{Instance: id, Operation: lifecycle.Create}, t)
	if err := inv.prepare(f.ctx); err != nil {
		return nil, err
	}
	inv.call.Update = f.update
	ctx, cancel := context.WithTimeout(f.ctx, preflightLimit)
	defer cancel()
	return forecaster.Forecast(ctx, inv.call)
}

// callUnder returns the call of an instance's update, or else of its create, if it had this node and these files.
func (f facts) callUnder(id plan.InstanceID, node *plan.Node, files fs.FS) (*plugins.Call, error) {
	task := &graph.Task{Instance: id, Operation: lifecycle.Update}
	if _, updates := node.Operations[task.Operation]; !updates {
		task.Operation = lifecycle.Create
	}
	inv := f.inspection(task, f.topology)
	inv.mapping = node.Operations[task.Operation]
	// The node has plain values for its calls, and those are no proof that a text is no secret.
	inv.mapping.Inputs = f.taintPlain(inv.mapping.Inputs)
	if written := f.wanted.Node(node.ID); written != nil {
		inv.given.Add(written.WithSecrets().Properties)
	}
	if err := inv.prepare(f.ctx); err != nil {
		return nil, err
	}
	inv.call.Self.Properties, inv.call.Engine = value.CloneMap(node.Properties), engineWithFiles{inv.engine(), files}
	return inv.call, nil
}

type engineWithFiles struct {
	*engine
	files fs.FS
}

func (e engineWithFiles) Files() fs.FS { return e.files }
