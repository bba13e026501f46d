package workflow_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

func TestAPanicOfTheLoopFailsItsExecution(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, single)
		r.on(lifecycle.Create, func(ctx context.Context, _ *plugins.Call) error {
			<-ctx.Done()
			return ctx.Err()
		})
		id := r.start(request("install", nil))
		synctest.Wait()
		r.executor.Close()
		// The journal now names an instance that there is not.
		r.check(r.store.Update(t.Context(), func(tx *store.Tx) error {
			tx.Instances().Delete(deployment, "web_1")
			return nil
		}))
		r.restart(r.backend)
		if failure := r.expect(id, store.Failed).Error; !strings.Contains(failure, "a bug of its own") {
			t.Errorf("got %q", failure)
		}
	})
}
