package workflow_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// join installs so many clients of web, which each act in establish, with no retries. It counts their runs.
func join(t *testing.T, clients int, act func(context.Context, *plugins.Call) error) (r *rig, runs int) {
	r = newRig(t, single+fmt.Sprintf(
		"  client: {type: part, instances: {deploy: %d}, relationships: [{type: uses, target: web}]}\n", clients))
	var count atomic.Int64
	r.on(lifecycle.Establish, func(ctx context.Context, call *plugins.Call) error {
		if call.Self != call.Source {
			return nil
		}
		count.Add(1)
		time.Sleep(time.Second)
		return act(ctx, call)
	})
	r.run("install", nil)
	return r, int(count.Load())
}

func increment(instance *plugins.Instance) int64 {
	count, _ := instance.Runtime["count"].(int64)
	instance.Runtime["count"] = count + 1
	return count + 1
}

func wantCount(t *testing.T, r *rig, want int64) {
	t.Helper()
	if count := r.open().Topology().RuntimeProperties("web_1")["count"]; count != want {
		t.Fatalf("the count is %v, want %d", count, want)
	}
}

func TestWritersOfDifferentKeysRunOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, runs := join(t, 20, func(_ context.Context, call *plugins.Call) error {
			call.Target.Runtime[string(call.Source.ID)] = true
			return nil
		})
		if runtime := r.open().Topology().RuntimeProperties("web_1"); len(runtime) != 20 || runs != 20 {
			t.Fatalf("web has %d of 20 properties after %d runs", len(runtime), runs)
		}
	})
}

func TestManyWritersOfOneKeyTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, runs := join(t, 200, func(_ context.Context, call *plugins.Call) error {
			increment(call.Target)
			increment(call.Source)
			return nil
		})
		wantCount(t, r, 200)
		if runs > 410 {
			t.Errorf("200 writers ran %d times", runs)
		}
		for _, client := range r.open().Topology().InstancesOf("client") {
			if count := r.open().Topology().RuntimeProperties(client.ID)["count"]; count != int64(1) {
				t.Fatalf("%s counts %v: a run that conflicted was saved in part", client.ID, count)
			}
		}
	})
}

func TestWritersThatWaitForEachOtherAllGetATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var quorum sync.WaitGroup
		quorum.Add(5)
		r, _ := join(t, 5, func(ctx context.Context, call *plugins.Call) error {
			increment(call.Target)
			if err := call.Engine.Checkpoint(ctx); err != nil {
				return plugins.Fatal(err)
			}
			quorum.Done()
			quorum.Wait()
			return nil
		})
		wantCount(t, r, 5)
	})
}

func TestAClaimOutlastsAConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var created atomic.Int64
		r, _ := join(t, 10, func(ctx context.Context, call *plugins.Call) error {
			if call.Source.Private["claim"] == nil {
				call.Source.Private["claim"] = true
				if err := call.Engine.Checkpoint(ctx); err != nil {
					return err
				}
				created.Add(1)
			} else if !call.Interrupted {
				t.Error("an operation is not told that it has run before")
			}
			increment(call.Target)
			return nil
		})
		wantCount(t, r, 10)
		if created.Load() != 10 {
			t.Fatalf("10 operations created %d resources", created.Load())
		}
	})
}

func TestAConflictThatIsUndoneUsesNoRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := join(t, 2, func(ctx context.Context, call *plugins.Call) error {
			if call.Source.Index == 2 {
				time.Sleep(time.Second)
			}
			increment(call.Target)
			err := call.Engine.Checkpoint(ctx)
			time.Sleep(2 * time.Second)
			if err != nil {
				return plugins.Fatalf("the script exited with code 1")
			} else if call.Source.Index == 1 {
				delete(call.Target.Runtime, "count")
			}
			return nil
		})
		wantCount(t, r, 1)
	})
}

func TestWritersThatSaveKeysInOppositeOrdersBothEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tried atomic.Int64
		_, runs := join(t, 2, func(ctx context.Context, call *plugins.Call) error {
			keys := []string{"a", "b"}
			if call.Source.Index == 2 {
				slices.Reverse(keys)
			}
			if tried.Add(1) > 50 {
				return plugins.Fatalf("the two keep overtaking each other")
			}
			call.Target.Runtime[keys[0]] = call.ID
			if err := call.Engine.Checkpoint(ctx); err != nil {
				return err
			}
			time.Sleep(time.Minute)
			call.Target.Runtime[keys[1]] = call.ID
			return nil
		})
		if runs < 3 {
			t.Errorf("in %d runs there was no conflict", runs)
		}
	})
}
