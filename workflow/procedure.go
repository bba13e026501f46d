package workflow

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// errDeclined ends a guard that does not hold.
var errDeclined = errors.New("its tasks are passed over")

func (d *Deployment) testGuard(ctx context.Context, guard *graph.Guard) error {
	for _, test := range guard.Tests {
		result, err := d.evaluateTainted(test.Expression.V, test.Subject, d.scope(ctx))
		if err != nil || value.Reveal(result) == true {
			return err
		}
	}
	if guard.Refusal != "" {
		return plugins.Fatalf("%s", guard.Refusal)
	}
	return errDeclined
}

// answerFailures adds to an idle machine the steps that a procedure has for those that failed, if it has any.
func (r *run) answerFailures() bool {
	failed := r.machine.Recovery().Unanswered()
	if len(failed) == 0 || r.stopped() || r.leaving() {
		return false
	}
	request := r.planning(r.ctx)
	request.Workflow, request.Parameters = r.execution.Workflow, r.execution.Parameters
	g, err := planner.Recover(request, failed)
	if err != nil {
		r.reporter().emitQuoting(model.Event{Type: model.WorkflowStage, Message: "No step can answer the failure: "},
			err.Error())
	}
	if err != nil || len(g.Tasks) == 0 {
		return false
	}
	r.reporter().announce(model.WorkflowStage, "Running the steps that follow a failure")
	r.machine.Recovery().Add(g)
	return true
}
