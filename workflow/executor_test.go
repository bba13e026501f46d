package workflow_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

const (
	single = prelude + "node_templates:\n  web: {type: part}\n"
	pair   = single + "  balancer: {type: part, relationships: [{type: uses, target: web}]}\n"
)

func wantCalls(t *testing.T, r *rig, want ...string) {
	t.Helper()
	got := r.takeCalls()
	for i := range got {
		got[i] = strings.NewReplacer("relationship_lifecycle.", "", "lifecycle.", "").Replace(got[i])
	}
	if !slices.Equal(got, want) {
		t.Fatalf("ran %q, want %q", got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

func wantRefusal(t *testing.T, err error, reason workflow.Reason) {
	t.Helper()
	if refusal, ok := errors.AsType[*workflow.Refusal](err); !ok || refusal.Reason != reason {
		t.Fatalf("got %v, want refusal %d", err, reason)
	}
}

// on has one operation do act, and the others nothing.
func (r *rig) on(operation string, act func(context.Context, *plugins.Call) error) {
	r.act = func(ctx context.Context, call *plugins.Call) error {
		if call.Operation != operation {
			return nil
		}
		return act(ctx, call)
	}
}

// hold blocks an operation until release is called or it is stopped.
func (r *rig) hold(operation string) (entered <-chan struct{}, release func()) {
	in, out := make(chan struct{}, 16), make(chan struct{})
	r.on(operation, func(ctx context.Context, _ *plugins.Call) error {
		in <- struct{}{}
		select {
		case <-out:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return in, func() { close(out) }
}

func TestRetriesRunOutAndResumeGivesMore(t *testing.T) {
	r := newRig(t, single)
	var failures atomic.Int32
	r.on(lifecycle.Configure, func(context.Context, *plugins.Call) error {
		if failures.Add(1) <= 3 {
			return errors.New("not yet")
		}
		return nil
	})
	install := request("install", nil)
	install.Retries = 1
	id := r.start(install)
	wantText(t, r.expect(id, store.Failed).Error, "web_1.configure: not yet")
	wantCalls(t, r, "web_1 create", "web_1 configure", "web_1 configure")

	_, err := r.executor.Resume(t.Context(), id)
	r.check(err)
	r.expect(id, store.Terminated)
	wantCalls(t, r, "web_1 configure", "web_1 configure", "web_1 start")
}

func TestWaitingUsesNoRetryAndHasADeadline(t *testing.T) {
	r := newRig(t, single)
	r.on(lifecycle.Start, func(_ context.Context, call *plugins.Call) error {
		if polls, _ := call.Memo["polls"].(int64); polls < 2 {
			call.Memo["polls"] = polls + 1
			return plugins.Wait(time.Hour, "the server")
		}
		return nil
	})
	id := r.start(request("install", nil))
	r.expect(id, store.Terminated)
	if log := r.log(id); strings.Count(log, "for the server") != 1 {
		t.Fatalf("want one event for the whole wait:\n%s", log)
	}

	r.on(lifecycle.Stop, func(context.Context, *plugins.Call) error { return plugins.Wait(time.Millisecond, "a miracle") })
	wantText(t, r.expect(r.start(request("uninstall", nil)), store.Failed).Error, "gave up", "a miracle")
}

func TestTimeoutStopsAnOperationForGood(t *testing.T) {
	r := newRig(t, prelude+`node_templates:
  web:
    type: part
    interfaces: {cloudify.interfaces.lifecycle: {create: {implementation: *record, timeout: 1, max_retries: 5}}}
`)
	r.hold(lifecycle.Create)
	wantText(t, r.expect(r.start(request("install", nil)), store.Failed).Error, "timed out after 1s")
	wantCalls(t, r, "web_1 create")
}

func TestCancelLetsTheRunningOperationFinish(t *testing.T) {
	r := newRig(t, single)
	entered, release := r.hold(lifecycle.Create)
	id := r.start(request("install", nil))
	<-entered
	_, err := r.executor.Cancel(t.Context(), id, false)
	r.check(err)
	release()
	r.expect(id, store.Cancelled)
	wantCalls(t, r, "web_1 create")

	_, err = r.executor.Resume(t.Context(), id)
	r.check(err)
	r.expect(id, store.Terminated)
	wantCalls(t, r, "web_1 configure", "web_1 start")
}

func TestForceCancelStopsTheRunningOperation(t *testing.T) {
	r := newRig(t, single)
	entered, _ := r.hold(lifecycle.Create)
	id := r.start(request("install", nil))
	<-entered
	_, err := r.executor.Cancel(t.Context(), id, true)
	r.check(err)
	r.expect(id, store.Cancelled)

	r.on(lifecycle.Create, func(_ context.Context, call *plugins.Call) error {
		if !call.Interrupted {
			return plugins.Fatalf("not told of the interruption")
		}
		return nil
	})
	_, err = r.executor.Resume(t.Context(), id)
	r.check(err)
	r.expect(id, store.Terminated)
	wantCalls(t, r, "web_1 create", "web_1 create", "web_1 configure", "web_1 start")
}

func TestAPassingFaultRefusesOnlyThoseWhoCanAskAgain(t *testing.T) {
	r := newRig(t, single)
	attended, scheduled := request("install", nil), request("install", nil)
	scheduled.Claim = func(*store.Tx, *store.Execution) error { return nil }

	r.object = func() error { panic("a bug") }
	_, _, err := r.executor.Start(t.Context(), scheduled)
	wantRefusal(t, err, workflow.BadParameters)

	r.object = func() error { return errors.New("the cloud is away") }
	_, _, err = r.executor.Start(t.Context(), attended)
	wantRefusal(t, err, workflow.BadParameters)
	r.expect(r.start(scheduled), store.Terminated)
}

func TestOneOfRivalRequestsIsAdmitted(t *testing.T) {
	r := newRig(t, single)
	r.hold(lifecycle.Create)
	var rivals sync.WaitGroup
	refusals := make([]error, 16)
	for i := range refusals {
		rivals.Go(func() { _, _, refusals[i] = r.executor.Start(t.Context(), request("install", nil)) })
	}
	rivals.Wait()
	refusals = slices.DeleteFunc(refusals, func(err error) bool { return err == nil })
	if len(refusals) != 15 {
		t.Fatalf("%d of 16 were refused", len(refusals))
	}
	for _, err := range refusals {
		wantRefusal(t, err, workflow.Busy)
	}
}

func TestQueueSurvivesARestart(t *testing.T) {
	r := newRig(t, single)
	entered, release := r.hold(lifecycle.Start)
	r.start(request("install", nil))
	<-entered
	queue := func(name string) store.ExecutionID {
		queued := request(name, nil)
		queued.Queue, queued.User = true, store.Admin
		return r.start(queued)
	}
	dropped, last := queue("install"), queue("uninstall")
	_, err := r.executor.Cancel(t.Context(), dropped, false)
	r.check(err)
	r.executor.Close()
	release()
	r.restart(r.backend)
	r.expect(last, store.Terminated)
	r.expect(dropped, store.Cancelled)
	wantCalls(t, r, "web_1 create", "web_1 configure", "web_1 start", "web_1 start", "web_1 stop", "web_1 delete")
}

func TestFailedScaleOutRemovesAllThatItAdded(t *testing.T) {
	r := newRig(t, pair)
	r.run("install", nil)
	var mu sync.Mutex
	live := map[string]bool{}
	r.act = func(_ context.Context, call *plugins.Call) error {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case call.Self.ID == "web_1" || (call.Self.ID == "balancer_1" && call.Source == nil):
			t.Errorf("%s touches what was there", nameOfCall(call))
		case call.Operation == lifecycle.Create:
			live[string(call.Self.ID)] = true
		case call.Operation == lifecycle.Delete:
			delete(live, string(call.Self.ID))
		case call.Operation == lifecycle.Start && call.Self.Index == 3:
			return plugins.Fatalf("no room")
		}
		return nil
	}
	failed := r.expect(r.start(request("scale", value.Map{"scalable_entity_name": "web", "delta": int64(3)})),
		store.Failed)
	wantText(t, failed.Error, "no room", "has been removed")
	after := r.open().Topology()
	if len(live) > 0 || len(after.Records()) != 2 || len(after.Record("balancer_1").Links) != 1 ||
		after.Counts()["web"] != 1 {
		t.Fatalf("left %v, with %d instances and the counts %v", live, len(after.Records()), after.Counts())
	}
	_, err := r.executor.Resume(t.Context(), failed.ID)
	wantRefusal(t, err, workflow.WrongStatus)
}

func TestFollowUpRunsBeforeTheExecutionEnds(t *testing.T) {
	r := newRig(t, single)
	r.on(lifecycle.Create, func(_ context.Context, call *plugins.Call) error {
		if call.Self.Runtime["made"] == nil {
			call.Self.Runtime["made"] = true
			call.Engine.FollowUp(call.Function, 100*time.Millisecond)
		}
		return nil
	})
	r.run("install", nil)
	if calls := r.takeCalls(); !sameItems(calls, []string{
		"web_1 lifecycle.create", "web_1 lifecycle.create", "web_1 lifecycle.configure", "web_1 lifecycle.start",
	}) {
		t.Fatalf("ran %q", calls)
	}
}

func TestPanicFailsOnlyItsOperation(t *testing.T) {
	r := newRig(t, single)
	r.on(lifecycle.Create, func(context.Context, *plugins.Call) error { panic("oops") })
	wantText(t, r.expect(r.start(request("install", nil)), store.Failed).Error, "panicked: oops")
	r.run("uninstall", nil)
}

func TestIgnoreFailureGoesOn(t *testing.T) {
	r := newRig(t, single)
	r.run("install", nil)
	r.takeCalls()
	r.on(lifecycle.Stop, func(context.Context, *plugins.Call) error { return errors.New("stuck") })
	r.run("uninstall", value.Map{"ignore_failure": true})
	wantCalls(t, r, "web_1 stop", "web_1 delete")
}

func TestLifecycleWorkflowsAndTheirFilters(t *testing.T) {
	r := newRig(t, pair)
	r.run("install", nil)
	r.takeCalls()
	r.run("restart", nil)
	wantCalls(t, r, "web_1 stop", "balancer_1 stop", "web_1 start", "balancer_1 start")
	r.run("stop", value.Map{"node_ids": []any{"balancer"}})
	wantCalls(t, r, "balancer_1 stop")
	r.run("start", value.Map{"node_instance_ids": "web_1", "type_names": "part"})
	wantCalls(t, r, "web_1 start")
	r.run("reinstall", value.Map{"node_ids": "web"})
	wantCalls(t, r, "balancer_1 unlink source web_1", "balancer_1 unlink target web_1", "web_1 stop", "web_1 delete",
		"web_1 create", "web_1 configure", "web_1 start", "balancer_1 establish source web_1",
		"balancer_1 establish target web_1")
	_, _, err := r.executor.Start(t.Context(), request("stop", value.Map{"node_ids": "wbe"}))
	wantRefusal(t, err, workflow.BadParameters)
}
