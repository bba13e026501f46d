package store

import (
	"errors"

	"github.com/cfy-go/cfy-go/workflow/planner"
)

// abandonedMarks outlasts deployments, as some resources cannot be rid of their marks.
var abandonedMarks = table[struct{}]{"abandoned-marks", "mark"}

// Abandon notes that a deployment has left its resources, which carry these marks, to others on purpose.
func (in DeploymentTx) Abandon(d *Deployment, marks []string) {
	in.tx.amend(deployments.name, d.UID, nil)
	for _, mark := range marks {
		abandonedMarks.put(in.tx, mark, struct{}{})
	}
}

// Reclaim undoes Abandon for a deployment that has been adopted again, and so has the same marks.
func (in DeploymentTx) Reclaim(d *Deployment, marks []string) {
	ledger.delete(in.tx, join(deployments.name, d.UID))
	for _, mark := range marks {
		abandonedMarks.delete(in.tx, mark)
	}
}

// IsAbandoned tells whether Abandon has been called for a mark.
func (in InstanceView) IsAbandoned(mark string) (bool, error) {
	_, err := abandonedMarks.get(in.v, mark)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// abandons drops the deployments whose resources have since been left to others. Each goes whole, as
// an unfinished execution, a policy or a signal would act on those resources with nobody asking.
func (u *upholding) abandons(drop func(*Tx, *Deployment) error) error {
	err := abandonedMarks.scan(u.replaced, "", "", func(mark string, _ struct{}) bool {
		abandonedMarks.put(u.tx, mark, struct{}{})
		return true
	})
	if err != nil {
		return err
	}
	keys, err := u.tx.Deployments().Keys()
	for i := 0; i < len(keys) && err == nil; i++ {
		err = u.dropIfAbandoned(keys[i], drop)
	}
	return err
}

func (u *upholding) dropIfAbandoned(k DeploymentKey, drop func(*Tx, *Deployment) error) error {
	restored, err := u.tx.Deployments().Get(k)
	if err != nil {
		return err
	}
	if _, abandoned := u.later[join(deployments.name, restored.UID)]; !abandoned {
		if begun, err := u.hasBegunAbandon(restored); !begun {
			return err
		}
		u.tx.Deployments().Abandon(restored, nil)
	}
	u.upheld.Abandoned++
	return drop(u.tx, restored)
}

// hasBegunAbandon tells of one that the replaced store would have finished, and the restored one does not know.
// Its export has been handed out already.
func (u *upholding) hasBegunAbandon(restored *Deployment) (bool, error) {
	later, err := u.replaced.Deployments().Get(restored.DeploymentKey)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	} else if err != nil || later.UID != restored.UID || !later.Busy() || later.Fence <= restored.Fence ||
		later.Latest == restored.Latest {
		return false, err
	}
	e, err := u.replaced.Executions().Get(later.Latest)
	if err != nil {
		return false, err
	}
	p, err := u.replaced.Deployments().Plan(later.DeploymentKey)
	return err == nil && planner.Means(p, e.Workflow, planner.Abandon), err
}
