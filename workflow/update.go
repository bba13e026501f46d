package workflow

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// UpdateWorkflow names the executions that Update starts.
const UpdateWorkflow = "update"

// Target is what a deployment is to become.
type Target struct {
	Plan      *plan.Plan
	Blueprint string
	// Fingerprint is the same for blueprints of the same files.
	Fingerprint string
	// Files and Store are set for a blueprint that is not stored yet: they are
	// its files from its main file on, and what stores it as the update begins.
	Files        fs.FS
	Store        func(*store.Tx) error
	Environments *store.Environments
	// Returns is the revision that a rollback goes back to.
	Returns int
	Options planner.UpdateOptions
}

// Planned is an update's graph, with the deployment that it was planned for.
type Planned struct {
	Deployment *Deployment
	Graph      graph.Graph
	Update     *store.Update
	// Digest is set for a dry run, and for a request that has one.
	Digest string
	// Warnings is as in store.Execution.
	Warnings []string
	// Obstacle is what a dry run has found that the run would not get past, other than a running execution.
	Obstacle error
	// Execution is nil for a dry run.
	Execution *store.Execution
}

// Update makes a deployment match what target returns for it. Of request it
// reads not the workflow or Queue. A dry run stores nothing at all.
func (e *Executor) Update(
	ctx context.Context, request Request, target func(*Deployment) (Target, error),
) (Planned, error) {
	for {
		planned, err := e.starter().tryUpdate(ctx, request, target)
		if !errors.Is(err, errStale) {
			return planned, err
		}
	}
}

func (e starter) tryUpdate(
	ctx context.Context, request Request, target func(*Deployment) (Target, error),
) (planned Planned, err error) {
	d, err := e.Open(ctx, request.Deployment)
	if err != nil {
		return planned, err
	}
	if err := cmp.Or(request.passHold(d.record, d.topology.Plan()), d.checkTakeover(UpdateWorkflow)); err != nil {
		return planned, err
	}
	to, err := target(d)
	if err != nil {
		return planned, err
	}
	if d.record.Busy() && !request.DryRun && !e.interrupted(d.record) {
		return planned, refusef(Busy, "deployment %q is running execution %s: wait for it, or cancel it",
			d.record.ID, d.record.Latest)
	}
	planned.Deployment = d
	if planned.Graph, err = d.planUpdate(ctx, to, request.DryRun); err != nil {
		return planned, err
	}
	update := &store.Update{
		From: d.record.Revision, Returns: to.Returns, Nodes: touchedNodes(planned.Graph, d.topology.Plan(), to.Plan),
		To: store.NewRevision(to.Plan, to.Blueprint, to.Environments, request.User),
	}
	if planned.Graph.Actions, err = d.previewNested(ctx, planned.Graph, to); err != nil {
		return planned, d.unfit(err)
	}
	if request.DryRun || request.Digest != "" {
		if planned.Digest, err = d.digester().updateDigest(ctx, planned.Graph, to); err != nil {
			return planned, err
		}
		if err := checkDigest(request.Digest, planned.Digest); err != nil {
			return planned, err
		}
	}
	request.Workflow = UpdateWorkflow
	execution := request.execution(to.Blueprint, to.parameters())
	execution.Update = to.asToldFrom(update.From)
	r := e.newRun(d, execution)
	planned.Update = update
	if request.DryRun {
		if request.Parent == "" { // a Component asks at each look, and reads no warning
			refusal, breaches := d.unfit(r.preflight(ctx, planned.Graph)), wouldBreach(planned.Graph)
			planned.Warnings, planned.Obstacle = append(d.wouldRefuse(refusal), breaches...), refusal
			if refusal == nil && len(breaches) > 0 {
				planned.Obstacle = d.unfit(errors.New(breaches[0]))
			}
		}
		return planned, nil
	}
	if d.record.Busy() {
		return planned, cmp.Or(e.displaceInterrupted(ctx, request.Deployment), errStale)
	}
	claim := request.Claim
	request.Claim = func(tx *store.Tx, execution *store.Execution) error {
		if claim != nil {
			if err := claim(tx, execution); err != nil {
				return err
			}
		}
		update.To.Execution = execution.ID
		tx.Revisions().PutUpdate(request.Deployment, update)
		if to.Store != nil {
			return to.Store(tx)
		}
		_, err := tx.Blueprints().Get(store.BlueprintKey{Tenant: request.Deployment.Tenant, ID: to.Blueprint})
		return err
	}
	if err := r.preflight(ctx, planned.Graph); err != nil {
		return planned, d.unfit(err)
	}
	r.begin(planned.Graph)
	planned.Execution, err = e.admit(ctx, request, r)
	return planned, err
}

// asToldFrom is the update as its operations are told of it.
func (to Target) asToldFrom(revision int) *plugins.Update {
	return &plugins.Update{From: revision, Returns: to.Returns, Skips: to.Options.Skips()}
}

// updateFor adds to what all operations are told of an update, if any, what concerns one instance.
func updateFor(common *plugins.Update, t *topology.Topology, id plan.InstanceID) *plugins.Update {
	if common == nil {
		return nil
	}
	own := *common
	own.Failed = planner.FailedNodes(t, id)
	if record := t.Record(id); record != nil { // a preview has none for a parent that a rollback brings back
		own.SparesDrift = record.Broken == "" && (len(record.Drift) == 0 || common.Skips.Drift)
	}
	return &own
}

func touchedNodes(g graph.Graph, old, wanted *plan.Plan) map[plan.NodeID]string {
	const inOld, inWanted = 1, 2
	where := map[plan.NodeID]int{}
	for _, node := range old.Nodes {
		where[node.ID] |= inOld
	}
	for _, node := range wanted.Nodes {
		where[node.ID] |= inWanted
	}
	touched := map[plan.NodeID]string{}
	for _, action := range g.Actions {
		if step := [...]string{inOld: "remove", inWanted: "add", inOld | inWanted: "modify"}[where[action.Node]]; step != "" {
			touched[action.Node] = step
		}
	}
	return touched
}
