package workflow_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const withCustom = prelude + `
node_templates:
  db: {type: part}
  web: {type: part, relationships: [{type: uses, target: db}]}
workflows:
  custom: recorder.conformance.flow
  missing: recorder.conformance.other
`

// flow is a custom workflow's function as it runs.
type flow struct {
	ctx context.Context
	workflow.Steps
}

func newCustomRig(t *testing.T, function func(f flow) error) *rig {
	r := newRig(t, withCustom)
	r.flow = func(ctx context.Context, call *plugins.Call) (any, error) {
		steps, _ := workflow.StepsOf(call)
		return nil, plugins.Fatal(function(flow{ctx, steps}))
	}
	return r
}

func (f flow) await(step workflow.Step) (any, error) {
	for ; f.ctx.Err() == nil; time.Sleep(time.Millisecond) {
		switch report, err := f.Run([]workflow.Step{step}, nil); {
		case err != nil:
			return nil, err
		case report.Stopping:
			return nil, workflow.ErrStopping
		case len(report.Ended) > 0 && report.Ended[0].Error != "":
			return nil, errors.New(report.Ended[0].Error)
		case len(report.Ended) > 0:
			return report.Ended[0].Result, nil
		}
	}
	return nil, f.ctx.Err()
}

func stepOn(instance plan.InstanceID, operation string, inputs value.Map) workflow.Step {
	return workflow.Step{
		Key: string(instance) + operation, Inputs: inputs,
		Invocation: planner.Invocation{Instance: instance, Operation: operation},
	}
}

func (f flow) do(instance plan.InstanceID, operations ...string) error {
	for _, operation := range operations {
		if result, err := f.await(stepOn(instance, operation, nil)); err != nil {
			return err
		} else if result != true {
			return errors.New("the operation's result is lost")
		}
	}
	return nil
}

func (r *rig) expectCalls(want ...string) {
	r.t.Helper()
	if got := r.takeCalls(); !slices.Equal(got, want) {
		r.t.Fatalf("the calls are %q, want %q", got, want)
	}
}

func (r *rig) resume(id store.ExecutionID, status store.Status) *store.Execution {
	r.t.Helper()
	_, err := r.executor.Resume(context.Background(), id)
	r.check(err)
	return r.expect(id, status)
}

// failOnce has the first call of an operation fail for good.
func (r *rig) failOnce(operation string) {
	var failed atomic.Bool
	r.act = func(_ context.Context, call *plugins.Call) error {
		if call.Operation == operation && !failed.Swap(true) {
			return plugins.Fatalf("it is broken")
		}
		return nil
	}
}

// holdOnce has the first call of an operation wait to be stopped, or for release.
func (r *rig) holdOnce(operation string) (reached, release chan struct{}) {
	var held atomic.Bool
	reached, release = make(chan struct{}), make(chan struct{})
	r.act = func(ctx context.Context, call *plugins.Call) error {
		if call.Operation == operation && !held.Swap(true) {
			close(reached)
			select {
			case <-ctx.Done():
			case <-release:
			}
		}
		return ctx.Err()
	}
	return reached, release
}

func threeSteps(f flow) error {
	return f.do("db_1", lifecycle.Create, lifecycle.Configure, lifecycle.Start)
}

func TestCustomWorkflowGoesOnAfterRestart(t *testing.T) {
	r := newCustomRig(t, threeSteps)
	reached, _ := r.holdOnce(lifecycle.Configure)
	id := r.start(request("custom", nil))
	<-reached
	r.restart(r.backend)
	if execution := r.expect(id, store.Terminated); execution.FinishedOperations != execution.TotalOperations {
		t.Errorf("%d of %d operations have finished", execution.FinishedOperations, execution.TotalOperations)
	}
	r.expectCalls(
		"db_1 lifecycle.create", "db_1 lifecycle.configure", "db_1 lifecycle.configure", "db_1 lifecycle.start")
}

func TestCustomWorkflowIsLeftByDrain(t *testing.T) {
	r := newCustomRig(t, threeSteps)
	reached, release := r.holdOnce(lifecycle.Configure)
	id := r.start(request("custom", nil))
	<-reached
	time.AfterFunc(20*time.Millisecond, func() { close(release) })
	r.executor.Drain(context.Background())
	r.restart(r.backend)
	r.expect(id, store.Terminated)
	r.expectCalls("db_1 lifecycle.create", "db_1 lifecycle.configure", "db_1 lifecycle.start")
}

func TestCustomWorkflowDecidesOnFailure(t *testing.T) {
	r := newCustomRig(t, func(f flow) error {
		if err := f.do("db_1", lifecycle.Create); err == nil || err.Error() != "it is broken" {
			t.Errorf("the failure is %v", err)
		}
		if err := f.do("db_9", lifecycle.Create); err == nil || !strings.Contains(err.Error(), `no instance "db_9"`) {
			t.Errorf("an unknown instance gives %v", err)
		}
		unlink := stepOn("web_1", lifecycle.Unlink, nil)
		unlink.Target, unlink.OnTarget = "db_1", true
		_, err := f.await(unlink)
		return err
	})
	r.failOnce(lifecycle.Create)
	r.run("custom", nil)
	r.expectCalls("db_1 lifecycle.create", "web_1 relationship_lifecycle.unlink target db_1")
}

func TestResumeOfCustomWorkflow(t *testing.T) {
	var runs int64
	var recalled []bool
	r := newCustomRig(t, func(f flow) error {
		read := func(key string) {
			answer, _ := f.Recall(key)
			if recalled = append(recalled, answer != nil); answer == nil {
				_ = f.Record(key, graph.Answer{Read: true})
			}
		}
		runs++
		read("before")
		_, _ = f.await(stepOn("db_1", lifecycle.Create, value.Map{"time": runs}))
		failure := f.do("db_1", lifecycle.Configure)
		read("after")
		_, _ = f.await(stepOn("web_1", lifecycle.Start, value.Map{"failed": failure != nil}))
		return failure
	})
	r.failOnce(lifecycle.Configure)
	id := r.start(request("custom", nil))
	if failed := r.expect(id, store.Failed); failed.Error != "workflow custom: it is broken" {
		t.Errorf("the error is %q", failed.Error)
	}
	r.expectCalls("db_1 lifecycle.create", "db_1 lifecycle.configure", "web_1 lifecycle.start")
	r.resume(id, store.Terminated)
	r.expectCalls("db_1 lifecycle.configure", "web_1 lifecycle.start")
	if want := []bool{false, false, true, false}; !slices.Equal(recalled, want) {
		t.Errorf("the reads that were recalled are %v, want %v", recalled, want)
	}
}

func TestCancelOfCustomWorkflow(t *testing.T) {
	for _, force := range []bool{false, true} {
		r := newCustomRig(t, func(f flow) error {
			_ = threeSteps(f) // to catch the stop is not to finish
			return nil
		})
		reached, release := r.holdOnce(lifecycle.Configure)
		id := r.start(request("custom", nil))
		<-reached
		_, err := r.executor.Cancel(context.Background(), id, force)
		r.check(err)
		rest := []string{"db_1 lifecycle.configure", "db_1 lifecycle.start"}
		if !force {
			close(release)
			rest = rest[1:]
		}
		r.expect(id, store.Cancelled)
		r.expectCalls("db_1 lifecycle.create", "db_1 lifecycle.configure")
		r.resume(id, store.Terminated)
		r.expectCalls(rest...)
	}
}

func TestModificationThatWasRolledBackBeginsAnew(t *testing.T) {
	r := newCustomRig(t, func(f flow) error {
		m, err := f.StartModification(f.ctx, "grow", map[string]planner.Count{"db": {Instances: 2}})
		if err != nil {
			return err
		}
		failure, status := f.do(m.Added[0], lifecycle.Create), workflow.ModificationFinished
		if failure != nil {
			status = workflow.ModificationRolledBack
		}
		_, err = f.EndModification(m.ID, status)
		return errors.Join(failure, err)
	})
	expectSize := func(want int) {
		t.Helper()
		now := r.open().Topology()
		got := []int{len(now.InstancesOf("db")), len(now.Record("web_1").Links), now.Counts()["db"]}
		if !slices.Equal(got, []int{want, want, want}) {
			t.Errorf("the instances, links and count are %v, want %d", got, want)
		}
	}
	r.failOnce(lifecycle.Create)
	id := r.start(request("custom", nil))
	r.expect(id, store.Failed)
	expectSize(1)
	r.resume(id, store.Terminated)
	expectSize(2)
}

func TestModificationRemovesNothingInUse(t *testing.T) {
	var reached, release chan struct{}
	r := newCustomRig(t, func(f flow) error {
		counts := map[string]planner.Count{"web": {Instances: 0}, "db": {Instances: 2}}
		m, err := f.StartModification(f.ctx, "swap", counts)
		if err != nil {
			return err
		}
		if _, err := f.StartModification(f.ctx, "other", counts); err == nil {
			t.Error("two modifications are under way")
		}
		_, _ = f.Run([]workflow.Step{stepOn("web_1", lifecycle.Delete, nil)}, nil)
		<-reached
		if _, err := f.EndModification(m.ID, workflow.ModificationFinished); !errors.Is(err, workflow.ErrNotNow) {
			t.Errorf("a finish under an operation gives %v", err)
		}
		close(release)
		failure := f.do("web_1", lifecycle.Delete)
		_, err = f.EndModification(m.ID, workflow.ModificationFinished)
		return errors.Join(failure, err)
	})
	reached, release = r.holdOnce(lifecycle.Delete)
	r.run("custom", nil)
	if now := r.open().Topology(); len(now.InstancesOf("web")) != 0 || len(now.InstancesOf("db")) != 2 {
		t.Errorf("the instances are %v", now.Records())
	}
}

func TestPreviewAndRefusalOfCustomWorkflow(t *testing.T) {
	r := newCustomRig(t, func(flow) error { panic("a preview has run the function") })
	preview := request("custom", nil)
	preview.DryRun = true
	execution, _, err := r.executor.Start(context.Background(), preview)
	r.check(err)
	if len(execution.Warnings) != 1 || !strings.Contains(execution.Warnings[0], "not known before it runs") {
		t.Errorf("the warnings are %q", execution.Warnings)
	}
	_, _, err = r.executor.Start(context.Background(), request("missing", nil))
	if err == nil || !strings.Contains(err.Error(), "conformance.other") {
		t.Errorf("a function that no plugin has gives %v", err)
	}
}
