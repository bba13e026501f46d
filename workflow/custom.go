package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// A custom workflow is a plugin's function, which is the only task of its graph. While it runs it
// asks for Steps, and each joins the journal under a key. So the function can be run again from
// the top at any time: what it has asked for before is answered from the record.

const unforeseen = "the workflow is a function, so its steps are not known before it runs"

// findWorkflow returns what runs the function of a custom workflow, if the deployment may use that.
func (d *Deployment) findWorkflow(
	ctx context.Context, mapping plan.Operation,
) (plugin *plugins.Plugin, function plugins.Operation, err error) {
	declared, set := d.topology.Plan().Plugins[mapping.Plugin], d.executor.config.Plugins
	for i := 0; i < len(set) && function == nil; i++ {
		if plugin = &set[i]; plugin.Workflow != nil {
			function = plugin.Workflow(declared, mapping.Function)
		}
	}
	if function == nil {
		return nil, nil, plugins.Fatal(unknownFunction(mapping))
	} else if plugin == d.executor.python {
		_, _, err = d.library().codeOfWorkflow(ctx, declared, mapping)
	}
	return plugin, function, cmp.Or(err, d.checkConfinable(plugin))
}

func (d library) codeOfWorkflow(
	ctx context.Context, declared plan.Plugin, mapping plan.Operation,
) (python.Code, *io.SectionReader, error) {
	if !python.InBlueprint(declared, mapping.Function) {
		return d.codeOf(ctx, declared, mapping, false)
	}
	var onlySDK python.Code
	onlySDK.Package = "the blueprints' own workflows"
	return onlySDK, nil, d.confinement.Refuse("run a workflow whose code is in the blueprint")
}

// conductor calls the function of a custom workflow.
type conductor struct{ *invocation }

func (inv *invocation) conductor() conductor { return conductor{inv} }

func (inv conductor) conduct(ctx context.Context) error {
	plugin, function, err := inv.run.findWorkflow(ctx, inv.mapping)
	if err != nil {
		return err
	}
	inv.plugin, inv.call = plugin, inv.newCall(value.CloneMap(inv.Spec.Inputs))
	inv.call.MaxRetries = inv.run.execution.Retries // which its operations have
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
