package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// Confirm takes an administrator's word that a held deployment's source will not act on it again. It returns the
// execution that claims its resources, whose success ends the hold, or nil if no hold is left. It can be repeated.
func (s *Estates) Confirm(ctx context.Context, who auth.Principal, id string) (*Execution, error) {
	if err := who.Require(auth.Administer); err != nil {
		return nil, err
	}
	var d *store.Deployment
	err := s.store.Update(ctx, func(tx *store.Tx) (err error) {
		d, err = readDeployment(&tx.View, who, id)
		switch {
		case err != nil || d.Hold == nil:
			return err
		case d.Hold.Stage == store.Arriving:
			return workflow.CheckHold(d)
		case !d.Hold.Unclaimed:
			d.Hold = nil
			tx.Deployments().Put(d)
		}
		return nil
	})
	if err != nil || d.Hold == nil {
		return nil, err
	}
	if d.Busy() {
		execution, err := s.executions.Resume(ctx, who, string(d.Latest), nil)
		return &execution, err
	}
	p, err := store.Read(ctx, s.store, func(v *store.View) (*plan.Plan, error) {
		return v.Deployments().Plan(d.DeploymentKey)
	})
	if err != nil {
		return nil, err
	}
	adopt := NewExecution{Deployment: id, Workflow: planner.NameOf(p, planner.Adopt)}
	request, err := s.executions.newRequest(ctx, who, adopt, delegation{})
	if err != nil {
		return nil, err
	}
	request.Confirms = true
	execution, _, err := s.executor.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	return new(showExecution(execution)), nil
}

// Drop forgets a deployment that has not been confirmed, whatever needs it. It touches nothing else.
func (s *Estates) Drop(ctx context.Context, who auth.Principal, id string) error {
	if err := who.Require(auth.Administer); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		d, err := readDeployment(&tx.View, who, id)
		if err != nil {
			return err
		} else if !d.Unconfirmed() {
			return fault.New(fault.WrongState,
				"deployment %q is this manager's own: to leave its resources, use \"cfy-go deployments abandon\"", id)
		}
		_, err = dropDeployment(tx, who, d)
		return err
	})
}
