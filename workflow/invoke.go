package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// invoke calls one operation, on a goroutine of its own, and reports back.
func (r *run) invoke(ctx context.Context, dispatch machine.Dispatch) {
	inv, began := r.newInvocation(dispatch), time.Now()
	outcome := machine.Outcome{
		MaxRetries:    inv.maxRetries(),
		Interval:      r.execution.RetryInterval,
		OwnsResources: inv.ownsResources(),
	}
	if seconds := inv.mapping.RetryInterval; seconds != nil {
		outcome.Interval = new(duration(*seconds))
	}
	outcome.Queued, outcome.Err = inv.withRoom(ctx)
	outcome.Took, outcome.Result = time.Since(began)-outcome.Queued, inv.result
	if errors.Is(outcome.Err, store.ErrUnavailable) { // which is not the operation's fault
		outcome.Err = plugins.Wait(math.MaxInt64, "the database")
	}
	if errors.Is(outcome.Err, errExpanded) {
		outcome.Err, outcome.Children, outcome.Nested = nil, inv.children, inv.nests
	}
	if errors.Is(outcome.Err, errDeclined) {
		outcome.Err, outcome.Declined = nil, true
	}
	outcome.CutOff = outcome.Err != nil && (r.stopping() || ctx.Err() != nil)
	changes, err := inv.changes()
	if err != nil {
		outcome.Err = plugins.Fatal(err)
	}
	r.reporter().observeCall(outcome, began)
	r.post(func() {
		outcome.Err = changes.conclude(outcome.Err)
		r.machine.Report(dispatch.Task, outcome, time.Now())
	})
	inv.carrier().putDown()
}

func duration(seconds float64) time.Duration {
	const longest = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(seconds, longest) * float64(time.Second))
}

func (inv *invocation) maxRetries() int {
	if inv.mapping.MaxRetries != nil {
		return *inv.mapping.MaxRetries
	}
	return inv.run.execution.Retries
}

// withRoom waits for room first, so that neither the timeout nor the manager's capacity is spent on that.
func (inv *invocation) withRoom(ctx context.Context) (queued time.Duration, err error) {
	for err = errHeavier; errors.Is(err, errHeavier); {
		asked := time.Now()
		inv.carrier().awaitRoom(ctx)
		forRoom := time.Since(asked)
		inv.Began = inv.Began.Add(forRoom)
		var forSlot time.Duration
		forSlot, err = inv.inTurn(ctx)
		queued += forRoom + forSlot
	}
	return queued, err
}

// inTurn waits until the manager has the capacity.
func (inv *invocation) inTurn(ctx context.Context) (queued time.Duration, err error) {
	if !inv.Spec.OnAgent {
		slots, asked := inv.run.executor.slots, time.Now()
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			queued = time.Since(asked)
		case <-inv.run.executor.draining:
			return 0, plugins.Wait(math.MaxInt64, "another manager")
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	inv.Began = inv.Began.Add(queued)
	return queued, inv.timed(ctx)
}

// timed bounds the whole attempt, its waits included, by the operation's timeout.
func (inv *invocation) timed(ctx context.Context) error {
	limit := cmp.Or(inv.Spec.Timeout, duration(inv.mapping.Timeout))
	if limit <= 0 {
		return inv.perform(ctx)
	}
	ctx, cancel := context.WithDeadline(ctx, inv.Began.Add(limit))
	defer cancel()
	err := ctx.Err()
	if err == nil {
		err = inv.perform(ctx)
	}
	if err == nil || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	inv.detachedWorkEnded()
	err = fmt.Errorf("timed out after %s", limit)
	if inv.mapping.TimeoutRecoverable {
		return err
	}
	return plugins.Fatal(err)
}

// detachedWorkEnded has the next call begin anew, and not collect or repeat this one's work.
func (inv *invocation) detachedWorkEnded() {
	if inv.call != nil {
		delete(inv.call.Memo, plugins.Detached)
	}
}

// survive is deferred, and turns a plugin's panic into its failure.
func (inv *invocation) survive(err *error) {
	if cause := recover(); cause != nil {
		inv.run.executor.config.Logger.Error("plugin panicked", "function", inv.mapping.Function, "stack",
			string(debug.Stack()))
		*err = plugins.Fatalf("%s panicked: %v", inv.mapping.Function, cause)
	}
}

func (inv *invocation) perform(ctx context.Context) (err error) {
	defer inv.survive(&err)
	ctx = guarded{ctx, inv.run}
	if err := ctx.Err(); err != nil {
		return err
	}
	if inv.Spec.Continuation != nil {
		return inv.nester().planContinuation(ctx)
	}
	if inv.Spec.RunsWorkflow() {
		return inv.conductor().conduct(ctx)
	}
	if inv.carrier().needsRoom(inv.carrier().cargo()) {
		return errHeavier
	}
	if err := inv.refreshReadings(ctx); err != nil {
		return err
	}
	if err := inv.prepare(ctx); err != nil {
		return plugins.Fatal(err)
	}
	if inv.carrier().needsRoom(inv.carrier().handed()) {
		inv.call, inv.drafts, inv.given = nil, nil, redact.Given{}
		return errHeavier
	}
	operation, err := inv.route(ctx)
	if err != nil {
		return err
	}
	result, err := operation(ctx, inv.call)
	if conflict := inv.conflictBehind(err); conflict != nil {
		return conflict
	}
	if err == nil {
		if err := inv.expandForced(ctx); err != nil {
			return err
		}
	}
	if err == nil && inv.Spec.UntilTrue && !value.Truthy(result) {
		inv.detachedWorkEnded()
		return plugins.Wait(math.MaxInt64, "the host to report that it is up")
	}
	if inv.Spec.Check && ctx.Err() == nil {
		return inv.recorder().noteFinding(result, err)
	}
	if err == nil {
		err = inv.keepResult(result)
	}
	inv.recorder().noteOutcome(ctx, err)
	return err
}

// route chooses between the host's agent and this process.
func (inv *invocation) route(ctx context.Context) (plugins.Operation, error) {
	config, host := inv.run.executor.config, inv.call.Self.Host
	if inv.mapping.Executor != plan.OnManager && host != "" {
		if config.Agents != nil {
			if has, err := config.Agents.Has(ctx, inv.call); has || err != nil {
				inv.onAgent = true
				return config.Agents.Run, err
			}
		}
		if model.HasNamedAgent(inv.view.RuntimeProperties(host)) {
			return nil, plugins.Fatalf(
				"%s runs on the agent of %s, which is Cloudify's: replace it with \"cfy-go agents install\"",
				inv.Spec.Operation, host)
		}
		if !config.Local {
			return nil, plugins.Fatalf(
				"%s runs on the agent of %s, which has none: give the host an agent, or the operation \"executor: %s\"",
				inv.Spec.Operation, host, plan.OnManager)
		}
	}
	if inv.operation == nil {
		return nil, plugins.Fatal(unknownFunction(inv.mapping))
	}
	return inv.operation, inv.run.checkConfinable(inv.plugin)
}

func (d *Deployment) checkConfinable(plugin *plugins.Plugin) error {
	if plugin.Confinable {
		return nil
	}
	return d.confinement.Refuse("use the " + plugin.Name + " plugin but on a host's agent")
}

func unknownFunction(mapping plan.Operation) error {
	err := fmt.Errorf("cfy-go has no function %s of plugin %q", mapping.Function, mapping.Plugin)
	if mapping.Pos.File != "" {
		err = fmt.Errorf("%s: %w", mapping.Pos, err)
	}
	return err
}
