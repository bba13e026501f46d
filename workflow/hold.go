package workflow

import (
	"errors"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// ErrHeld is wrapped by the refusal of a workflow on a deployment that has a store.Hold.
var ErrHeld = errors.New("is held")

// CheckHold refuses a deployment that is held.
func CheckHold(d *store.Deployment) error {
	switch {
	case d.Hold == nil:
		return nil
	case d.Hold.Stage == store.Arriving:
		return refusef(WrongStatus, "deployment %q %w, and has not arrived whole: repeat \"cfy-go adopt cloudify\"",
			d.ID, ErrHeld)
	case d.Hold.Stage == store.Confirmed:
		return refusef(WrongStatus, "deployment %q %w until its resources are claimed: repeat \"cfy-go adopt confirm %[1]s\"",
			d.ID, ErrHeld)
	}
	return refusef(WrongStatus, "deployment %q %w, as Cloudify may still act on it: once that has stopped or has "+
		"forgotten it, run \"cfy-go adopt confirm %[1]s\"", d.ID, ErrHeld)
}

// passHold lets by only a preview, a confirmation, and giving up on one. The caller of a confirmation stores d.
func (r Request) passHold(d *store.Deployment, p *plan.Plan) error {
	switch {
	case d.Hold == nil || r.DryRun:
		return nil
	case r.Confirms && d.Hold.Stage != store.Arriving:
		d.Hold.Stage = store.Confirmed
		return nil
	case planner.Means(p, r.Workflow, planner.Abandon) && d.Hold.Stage == store.Confirmed:
		return nil
	}
	return CheckHold(d)
}

// endHold follows the success of an execution.
func endHold(d *store.Deployment, p *plan.Plan, execution *store.Execution) {
	if planner.Means(p, execution.Workflow, planner.Adopt) {
		d.Hold = nil
	}
}
