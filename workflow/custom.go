package workflow

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// A custom workflow is a plugin's function, which is the only task of its graph. While it runs it
// asks for Steps, and each joins the journal under a key. So the function can be run again from
// the top at any time: what it has asked for before is answered from the record.

const unforeseen = "the workflow is a function, so its steps are not known before it runs"

// findWorkflow returns what runs the function of a custom workflow.
func (d *Deployment) findWorkflow(mapping plan.Operation) (plugins.Operation, error) {
	declared := d.topology.Plan().Plugins[mapping.Plugin]
	for i := range d.executor.config.Plugins {
		plugin := &d.executor.config.Plugins[i]
		if plugin.Workflow == nil {
			continue
		}
		if function := plugin.Workflow(declared, mapping.Function); function != nil {
			return function, d.checkConfinable(plugin)
		}
	}
	return nil, unknownFunction(mapping)
}

// conductor calls the function of a custom workflow.
type conductor struct{ *invocation }

func (inv *invocation) conductor() conductor { return conductor{inv} }

func (inv conductor) prepare() {
	inv.call = inv.newCall(value.CloneMap(inv.Spec.Inputs))
	inv.call.MaxRetries = inv.run.execution.Retries // which its operations have
}

func (inv conductor) conduct(ctx context.Context) error {
	function, err := inv.run.findWorkflow(inv.mapping)
	if err != nil {
		return plugins.Fatal(err)
	}
	inv.prepare()
	// The function would never end by itself in a manager that begins no more operations.
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	go func() {
		select {
		case <-inv.run.executor.draining:
			leave(plugins.ErrShutdown)
		case <-ctx.Done():
		}
	}()
	_, err = function(ctx, inv.call)
	if err == nil {
		err = inv.confirm()
	}
	if err != nil && (inv.run.executor.drains() || errors.Is(err, ErrNotNow)) {
		return plugins.Wait(math.MaxInt64, "a manager to go on with it")
	}
	return err
}

// confirm keeps a function that has caught the stop of its execution from passing for finished.
func (inv conductor) confirm() error {
	return Steps{inv.invocation}.durably(func() error {
		if inv.run.machine.Requests().Stopping() {
			return plugins.Fatal(ErrStopping)
		}
		return nil
	})
}

// keepResult saves what an operation has returned, if a workflow's function waits for that.
func (inv *invocation) keepResult(result any) (err error) {
	if inv.Spec.Request == nil {
		return nil
	}
	if err = weight.Check(result, weight.MaxProperties); err == nil {
		inv.result, err = value.From(result)
	}
	if err != nil {
		return plugins.Fatal(fmt.Errorf("its result cannot be handed to the workflow: %w", err))
	}
	return nil
}

func isCustom(g graph.Graph) bool { return len(g.Tasks) == 1 && g.Tasks[0].RunsWorkflow() }
