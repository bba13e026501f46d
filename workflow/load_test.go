package workflow_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

type panicky struct{}

func (panicky) MarshalJSON() ([]byte, error) { panic("a bug") }

func TestWhatCannotBeStoredFailsItsOperation(t *testing.T) {
	endless, deep := map[string]any{}, []any{}
	endless["self"] = endless
	for range 9999 {
		deep = []any{deep}
	}
	for want, property := range map[string]any{
		"deeper than the limit": endless, "levels": deep, "panicked": panicky{},
		"larger than the limit of 64 MiB": strings.Repeat("x", 65<<20),
	} {
		r := newRig(t, single)
		r.on(lifecycle.Create, func(_ context.Context, call *plugins.Call) error {
			call.Self.Runtime["p"] = property
			return nil
		})
		if failure := r.expect(r.start(request("install", nil)), store.Failed).Error; !strings.Contains(failure, want) {
			t.Errorf("got %.300q, want %q", failure, want)
		}
		r.run("uninstall", nil)
	}
}

func TestOperationsWithLargeInputsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, prelude+`
node_templates:
  web:
    type: part
    instances: {deploy: 20}
    interfaces:
      cloudify.interfaces.lifecycle:
        create:
          implementation: *record
          inputs: {text: &text `+strings.Repeat("x", 1<<20)+`, more: [*text, *text, *text, *text, *text, *text, *text]}
`)
		var running, crowded atomic.Int64
		r.on(lifecycle.Create, func(context.Context, *plugins.Call) error {
			if running.Add(1) > 4 {
				crowded.Add(1)
			}
			time.Sleep(time.Second)
			running.Add(-1)
			return nil
		})
		r.run("install", nil)
		if crowded.Load() > 0 {
			t.Errorf("%d operations ran beside 32 MiB of others' inputs", crowded.Load())
		}
	})
}
