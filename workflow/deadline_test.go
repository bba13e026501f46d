package workflow_test

import (
	"context"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func TestADeadlineFailsTheExecutionAndAResumeForgetsIt(t *testing.T) {
	for name, block := range map[string]func(*rig){
		"running": func(r *rig) { r.hold(lifecycle.Create) },
		"waiting": func(r *rig) {
			r.on(lifecycle.Create, func(context.Context, *plugins.Call) error {
				return plugins.Wait(time.Hour, "ever")
			})
		},
		"between retries": func(r *rig) {
			r.on(lifecycle.Create, func(context.Context, *plugins.Call) error {
				return plugins.RetryAfter(time.Second, "no")
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, single)
			block(r)
			install := request("install", nil)
			install.Deadline, install.Retries = 50*time.Millisecond, -1
			id := r.start(install)
			wantText(t, r.expect(id, store.Failed).Error, "the deadline of 50ms has passed")

			_, err := r.executor.ResumeFor(t.Context(), id, 20*time.Millisecond)
			r.check(err)
			wantText(t, r.expect(id, store.Failed).Error, "the deadline of 20ms has passed")

			r.takeCalls()
			r.act = nil
			_, err = r.executor.Resume(t.Context(), id)
			r.check(err)
			r.expect(id, store.Terminated)
			wantCalls(t, r, "web_1 create", "web_1 configure", "web_1 start")
		})
	}
}

func TestADeadlineThatPassesWhileNoManagerRunsStartsNothing(t *testing.T) {
	r := newRig(t, single)
	entered, _ := r.hold(lifecycle.Create)
	install := request("install", nil)
	install.Deadline = time.Hour
	id := r.start(install)
	<-entered
	r.executor.Close()
	r.check(r.store.Update(t.Context(), func(tx *store.Tx) error {
		execution, err := tx.Executions().Get(id)
		if err == nil {
			execution.Deadline.At = execution.Deadline.At.Add(-time.Hour)
			tx.Executions().Put(execution)
		}
		return err
	}))
	r.restart(r.backend)
	wantText(t, r.expect(id, store.Failed).Error, "the deadline of 1h0m0s has passed")
	wantCalls(t, r, "web_1 create")
}

func TestARunningExecutionTakesANewDeadline(t *testing.T) {
	r := newRig(t, single)
	entered, _ := r.hold(lifecycle.Create)
	id := r.start(request("install", nil))
	<-entered
	_, err := r.executor.ResumeFor(t.Context(), id, time.Millisecond)
	r.check(err)
	wantText(t, r.expect(id, store.Failed).Error, "the deadline of 1ms has passed")
}
