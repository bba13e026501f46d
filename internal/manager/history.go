package manager

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// Revision is one of the plans that a deployment has had.
type Revision struct {
	Number    int
	Blueprint string
	Inputs    value.Map
	// Execution is the update that brought it, and Status how that stands. Both are "" for the first.
	Execution store.ExecutionID
	Status    store.Status
	Origin
	// Environments names the files that were given for this deployment alone.
	Environments []string
	Expired      bool
	// InputChanges, Nodes and Returns are those of the update that brought it.
	InputChanges []drawing.Cause
	Nodes        map[plan.NodeID]string
	Returns      int
}

// attempt is one update, with the revision at which it left the deployment.
type attempt struct {
	*store.Update
	execution *store.Execution
	reached   int
}

func (a attempt) succeeded() bool { return a.execution.Status == store.Terminated }

func attemptsOf(v *store.View, d *store.Deployment) ([]attempt, error) {
	updates, err := v.Revisions().Updates(d.DeploymentKey)
	attempts := make([]attempt, len(updates))
	for i := 0; i < len(updates) && err == nil; i++ {
		attempts[i] = attempt{Update: updates[i], reached: d.Revision}
		if i+1 < len(updates) {
			attempts[i].reached = updates[i+1].From
		}
		attempts[i].execution, err = v.Executions().Get(updates[i].To.Execution)
	}
	return attempts, err
}

// lastGood returns the latest revision that the deployment has wholly been at,
// but for one at which it is whole now. A rollback that did not finish is tried again.
func lastGood(attempts []attempt, present int) int {
	if len(attempts) == 0 {
		return 0
	}
	last := attempts[len(attempts)-1]
	if !last.succeeded() && last.Returns != 0 {
		return last.Returns
	}
	for _, a := range slices.Backward(attempts) {
		if a.succeeded() && (a.reached < present || !last.succeeded()) {
			return a.reached
		}
	}
	if first := attempts[0].From; first < present || !last.succeeded() {
		return first
	}
	return 0
}

// rollbackTarget returns the revision with a number, or for 0, the last good one.
func rollbackTarget(v *store.View, d *store.Deployment, number int) (*store.Revision, error) {
	attempts, err := attemptsOf(v, d)
	if number == 0 && err == nil {
		number = lastGood(attempts, d.Revision)
	}
	switch {
	case err != nil:
		return nil, err
	case number == 0:
		return nil, fault.New(fault.Invalid, "deployment %q has no earlier revision to return to", d.ID)
	case number < 0 || number > d.Revision:
		return nil, fault.New(fault.Invalid, "deployment %q has no revision %d: its revisions are 1 to %d",
			d.ID, number, d.Revision)
	}
	target, err := v.Revisions().Get(d.DeploymentKey, number)
	if err == nil && target.Expired {
		err = fault.New(fault.Invalid, "the files of revision %d have been deleted for their age: apply them anew", number)
	}
	return target, err
}

func redactorOf(v *store.View, key store.DeploymentKey) (*redact.Redactor, error) {
	concealed, err := v.Deployments().Concealed(key)
	return redact.New(concealed), err
}

// Revisions lists a deployment's revisions, oldest first.
func (s *Updates) Revisions(ctx context.Context, who auth.Principal, id string) ([]Revision, error) {
	key := deploymentKey(who, id)
	return store.Read(ctx, s.store, func(v *store.View) (listed []Revision, err error) {
		d, err := readDeployment(v, who, id)
		if err != nil {
			return nil, err
		}
		attempts, err := attemptsOf(v, d)
		if err != nil {
			return nil, err
		}
		redactor, err := redactorOf(v, key)
		if err != nil {
			return nil, err
		}
		revisions, err := v.Revisions().List(key)
		for at, r := range revisions {
			brought := slices.IndexFunc(attempts, func(a attempt) bool { return a.execution.ID == r.Execution })
			// A repeat may have finished what the update that brought it did not.
			finished := func(a attempt) bool { return a.reached == r.Number && a.succeeded() }
			if i := slices.IndexFunc(attempts, finished); i >= 0 && r.Execution != "" {
				r.Execution = attempts[i].execution.ID
			}
			shown := Revision{
				Number: r.Number, Blueprint: r.Blueprint, Inputs: showInputs(redactor, r.Inputs, r.HiddenInputs),
				Execution: r.Execution, Origin: originOf(who.Tenant, store.Shared, r.CreatedAt, r.CreatedBy),
				Environments: cmp.Or(r.Environments, &store.Environments{}).Paths, Expired: r.Expired,
			}
			if at > 0 {
				shown.InputChanges = inputChanges(revisions[at-1], r, redactor)
			}
			if brought >= 0 {
				shown.Nodes, shown.Returns = attempts[brought].Nodes, attempts[brought].Returns
			}
			if execution, err := optional(v.Executions().Get(r.Execution)); err != nil {
				return nil, err
			} else if execution != nil {
				shown.Status = execution.Status
			}
			listed = append(listed, shown)
		}
		return listed, err
	})
}

// Get returns one update, by the id of its execution.
func (s *Updates) Get(ctx context.Context, who auth.Principal, id string) (Update, error) {
	return store.Read(ctx, s.store, func(v *store.View) (Update, error) {
		execution, err := readExecution(v, who, id)
		if err != nil {
			return Update{}, err
		}
		return readUpdate(v, execution)
	})
}

// List lists the updates of a deployment, or with "" of all.
func (s *Updates) List(ctx context.Context, who auth.Principal, deployment string) ([]Update, error) {
	return store.Read(ctx, s.store, func(v *store.View) (all []Update, err error) {
		q := store.Where(who.Tenant, "workflow_id", workflow.UpdateWorkflow)
		q.Scopes[0] = who.Scope()
		if deployment != "" {
			q.Where = append(q.Where, store.Filter{Field: "deployment_id", Values: []string{deployment}})
		}
		executions, _, err := v.Executions().Find(q)
		for _, execution := range executions {
			update, err := readUpdate(v, execution)
			if found, err := optional(&update, err); err != nil {
				return nil, err
			} else if found != nil {
				all = append(all, update)
			}
		}
		return all, err
	})
}

func readUpdate(v *store.View, execution *store.Execution) (Update, error) {
	update, err := v.Revisions().Update(execution.Deployment, execution.ID)
	if err != nil {
		return Update{}, err
	}
	old, err := v.Revisions().Get(execution.Deployment, update.From)
	if err != nil {
		return Update{}, err
	}
	redactor, err := redactorOf(v, execution.Deployment)
	return showUpdate(execution.Deployment, old, update, execution, redactor), err
}

// showUpdate takes no execution for a preview.
func showUpdate(
	key store.DeploymentKey, old *store.Revision, u *store.Update, execution *store.Execution, r *redact.Redactor,
) Update {
	shown := Update{
		Deployment: key.ID, OldBlueprint: old.Blueprint, NewBlueprint: u.To.Blueprint,
		OldInputs: showInputs(r, old.Inputs, old.HiddenInputs), NewInputs: showInputs(r, u.To.Inputs, u.To.HiddenInputs),
		Nodes: u.Nodes, Returns: u.Returns, Origin: originOf(key.Tenant, store.Shared, u.To.CreatedAt, u.To.CreatedBy),
	}
	if execution != nil {
		shown.Execution, shown.Status, shown.Digest = execution.ID, execution.Status, execution.Digest
	}
	return shown
}
