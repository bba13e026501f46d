package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
	"github.com/cfy-go/cfy-go/plugins"
)

// mortal is a backend whose process dies at a chosen commit.
type mortal struct {
	store.Backend
	dead chan struct{}

	mu sync.Mutex // guards the fields below
	// left counts the commits that still succeed, and lands tells whether the
	// fatal one is written first.
	left  int
	lands bool
}

func (m *mortal) Update(ctx context.Context, change func(store.Writer) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left--
	if m.left >= 0 {
		return m.Backend.Update(ctx, change)
	}
	if m.left == -1 {
		if m.lands {
			_ = m.Backend.Update(ctx, change) // the process dies before it learns the outcome
		}
		close(m.dead)
	}
	return errors.New("killed")
}

func drawBlueprint(t *rapid.T) string {
	text := prelude + "node_templates:\n"
	for i := range rapid.IntRange(1, 5).Draw(t, "nodes") {
		var relationships []string
		for target := range i {
			if rapid.Bool().Draw(t, "related") {
				relationships = append(relationships, fmt.Sprintf("{type: uses, target: n%d}", target))
			}
		}
		text += fmt.Sprintf("  n%d: {type: part, instances: {deploy: %d}, relationships: [%s]}\n",
			i, rapid.IntRange(1, 3).Draw(t, "instances"), strings.Join(relationships, ", "))
	}
	return text
}

// TestCrashesLoseNothing kills the executor at random commits of random
// workflows. Each operation leaves its receipt in its instance, where that is
// stored with its result: so one that finds its own has finished before.
func TestCrashesLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		backend := &storetest.Memory{}
		r := rigOn(t, backend, drawBlueprint(t))
		defer func() { r.executor.Close() }()
		r.act = func(_ context.Context, call *plugins.Call) error {
			receipt := call.Execution + nameOfCall(call)
			if call.Self.Runtime[receipt] != nil {
				return plugins.Fatalf("a finished operation ran again")
			}
			call.Self.Runtime[receipt] = true
			return nil
		}
		scale := func(delta int64) value.Map { return value.Map{"scalable_entity_name": "n0", "delta": delta} }
		runWithCrashes(t, r, "install", nil)
		runWithCrashes(t, r, "scale", scale(2))
		runWithCrashes(t, r, "scale", scale(-1))
		if !r.open().Topology().Activity().All {
			t.Fatal("not all instances are started")
		}
		runWithCrashes(t, r, "uninstall", nil)
		if activity := r.open().Topology().Activity(); !activity.None || activity.Partial {
			t.Fatal("not all instances are deleted")
		}
	})
}

func runWithCrashes(t *rapid.T, r *rig, name string, parameters value.Map) {
	// doomed restarts on a backend that dies. Opening it takes one commit.
	doomed := func(spared int) *mortal {
		m := &mortal{Backend: r.backend, dead: make(chan struct{}), lands: rapid.Bool().Draw(t, "lands")}
		m.left = spared + rapid.IntRange(0, 6).Draw(t, "commits")
		r.restart(m)
		return m
	}
	life := doomed(2)
	execution, g, err := r.executor.Start(context.Background(), request(name, parameters))
	r.check(err)
	for range rapid.IntRange(1, 3).Draw(t, "crashes") {
		for changed := r.executor.Changed(execution.ID); changed != nil; changed = r.executor.Changed(execution.ID) {
			select {
			case <-changed:
				continue
			case <-life.dead:
			}
			break
		}
		life = doomed(1)
	}
	r.restart(r.backend)
	ended := r.expect(execution.ID, store.Terminated)

	calls, ordered := r.takeCalls(), precedes(g)
	for _, step := range g.Steps() {
		if !slices.Contains(calls, nameOfTask(step.Task)) {
			t.Fatalf("%s never ran", nameOfTask(step.Task))
		}
	}
	for i, earlier := range calls {
		for _, later := range calls[i+1:] {
			if ordered(later, earlier) {
				t.Fatalf("%s ran after %s, which follows it", later, earlier)
			}
		}
	}
	if successes := strings.Count(r.log(ended.ID), "Task succeeded"); successes != len(g.Steps()) ||
		ended.FinishedOperations != successes {
		t.Fatalf("%d operations have %d successes and count as %d", len(g.Steps()), successes, ended.FinishedOperations)
	}
}
