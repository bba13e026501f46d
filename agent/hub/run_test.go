package hub

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

func mustBe[T error](t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[T](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %T %v; want %T with %q", err, err, *new(T), text)
	}
}

func TestScriptOnAnAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	r.startAgent(r.enrolled("vm"), nil)
	c := scriptCall("vm", `set -e
ctx source instance runtime-properties first @1.0; ctx source instance update
ctx target instance runtime-properties pop old >/dev/null
ctx download-resource big "$dir/big" >/dev/null; wc -c <"$dir/big" | tr -d ' '
ctx download-resource nothing || ctx retry-operation later @3`)
	c.Source, c.Target = c.Self, instance("db", "other")
	c.Inputs["dir"] = t.TempDir()
	c.Target.Runtime["old"] = true
	c.files["big"] = &fstest.MapFile{Data: make([]byte, 3<<20+1)}
	_, err := r.run(t.Context(), c)
	mustBe[*plugins.RetryError](t, err, "later")
	if value.Text(c.saved) != "{'first': 1.0}" || len(c.Target.Runtime) > 0 {
		t.Errorf("saved %v, and the target has %v", c.saved, c.Target.Runtime)
	}
	if !slices.Contains(c.logs, "<out> 3145729") || !slices.Contains(c.logs, "<err> the blueprint has no file nothing") {
		t.Errorf("logs: %q", c.logs)
	}
}

func TestSizes(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	r.startAgent(r.enrolled("vm"), map[string]plugins.Operation{
		"double": func(_ context.Context, call *plugins.Call) (any, error) {
			return strings.Repeat(call.Inputs["text"].(string), 2), nil
		},
	})
	double := func(size int) (any, error) {
		c := newCall("vm", "double")
		c.Inputs["text"] = strings.Repeat("x", size)
		return r.run(t.Context(), c)
	}
	if result, err := double(3 << 20); err != nil || len(result.(string)) != 6<<20 {
		t.Errorf("a message of many frames: %v", err)
	}
	_, err := double(wire.MaxMessage)
	mustBe[*plugins.FatalError](t, err, "a message for the agent of vm: it is larger than")
	_, err = double(wire.MaxMessage / 2)
	mustBe[*plugins.FatalError](t, err, "result: it is larger than")

	c := scriptCall("vm", "yes | head -c 20000000")
	if _, err := r.run(t.Context(), c); err != nil || len(c.logs) != 10_001 {
		t.Errorf("%d lines, %v", len(c.logs), err)
	}
}

// gated is an operation that counts its runs, and ends when it is let.
type gated struct {
	runs, cancelled atomic.Int32
	let             chan struct{}
}

func newGated() (*gated, map[string]plugins.Operation) {
	g := &gated{let: make(chan struct{})}
	return g, map[string]plugins.Operation{"gated": func(ctx context.Context, call *plugins.Call) (any, error) {
		g.runs.Add(1)
		call.Engine.Log(0, "begun")
		select {
		case <-g.let:
		case <-ctx.Done():
			g.cancelled.Add(1)
			return nil, context.Cause(ctx)
		}
		call.Engine.Log(0, "ending")
		call.Self.Runtime["done"] = true
		return "result", nil
	}}
}

func (g *gated) mustHaveRunOnce(t *testing.T, c *testCall, got outcome) {
	t.Helper()
	if got.err != nil || got.result != "result" || c.Self.Runtime["done"] != true || g.runs.Load() != 1 ||
		!c.logged("ending")() {
		t.Errorf("got %v after %d runs, with %v and %q", got, g.runs.Load(), c.Self.Runtime, c.logs)
	}
}

func TestResultWaitsForAManagerThatIsAway(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	g, operations := newGated()
	setup := r.enrolled("vm")
	stopAgent := r.startAgent(setup, operations)
	ctx, stop := context.WithCancelCause(t.Context())
	c := newCall("vm", "gated")
	done := r.begin(ctx, c)
	r.await("the operation begins", c.logged("begun"))
	stop(plugins.ErrShutdown)
	<-done
	r.Close()

	// It ends unheard, and then its agent restarts too.
	g.let <- struct{}{}
	stopAgent()
	r.startAgent(setup, operations)
	r.restart()
	g.mustHaveRunOnce(t, c, <-r.begin(t.Context(), c))
}

func TestBrokerDiesInMidOperation(t *testing.T) {
	t.Parallel()
	broker, port := startBroker(t, 0)
	r := newRig(t, Config{Network: Network{Bus: broker.ClientURL()}})
	g, operations := newGated()
	r.startAgent(r.enrolled("vm"), operations)
	c := newCall("vm", "gated")
	done := r.begin(t.Context(), c)
	r.await("the operation begins", c.logged("begun"))
	broker.Shutdown()
	broker.WaitForShutdown()
	g.let <- struct{}{}
	startBroker(t, port)
	g.mustHaveRunOnce(t, c, <-done)
}

func TestAgentStopsInMidOperation(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	g, operations := newGated()
	setup := r.enrolled("vm")
	stopAgent := r.startAgent(setup, operations)
	c := newCall("vm", "gated")
	done := r.begin(t.Context(), c)
	r.await("the operation begins", c.logged("begun"))
	stopAgent()
	r.startAgent(setup, operations)
	if got := <-done; got.err == nil || !strings.HasPrefix(got.err.Error(), "outcome unknown") || g.runs.Load() != 1 {
		t.Errorf("got %v after %d runs", got.err, g.runs.Load())
	}
}

func TestCancelledOperationRunsAgainWhenResumed(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	g, operations := newGated()
	r.startAgent(r.enrolled("vm"), operations)
	ctx, cancel := context.WithCancel(t.Context())
	c := newCall("vm", "gated")
	done := r.begin(ctx, c)
	r.await("the operation begins", c.logged("begun"))
	cancel()
	if got := <-done; !errors.Is(got.err, context.Canceled) || g.cancelled.Load() != 1 {
		t.Errorf("got %v, and %d were cancelled", got.err, g.cancelled.Load())
	}
	close(g.let)
	if result, err := r.run(t.Context(), c); result != "result" {
		t.Errorf("got %v", err)
	}
}

func TestTimeoutHoldsWithNoManager(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	g, operations := newGated()
	setup := r.enrolled("vm")
	r.startAgent(setup, operations)
	c := newCall("vm", "gated")
	_, err := r.messenger.insist(t.Context(), r.messenger.keepPeer(hostOf(c.Call), setup.Secret), wire.Request{
		Task: c.ID, Call: c.Call, Timeout: 200 * time.Millisecond,
	}, time.Minute)
	r.must(err)
	r.Close()
	r.await("the operation is cancelled", func() bool { return g.cancelled.Load() > 0 })
}

func TestSilentAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{SilenceLimit: time.Second})
	r.enrolled("vm")
	c := scriptCall("vm", "true")
	if _, err := r.Run(t.Context(), c.Call); err == nil || !strings.Contains(err.Error(), "silent") {
		t.Errorf("got %v", err)
	}
	_, err := r.run(t.Context(), c)
	mustBe[*plugins.FatalError](t, err, "the agent of vm has been silent for")

	// A host that is gone can still be uninstalled.
	for _, function := range []string{
		"diamond_agent.tasks.stop", "cloudify_agent.operations.stop", "cloudify_agent.installer.operations.delete",
	} {
		_, err := r.run(t.Context(), newCall("vm", function))
		r.must(err)
	}
	if has, _ := r.Has(t.Context(), c.Call); has {
		t.Error("the agent is still known")
	}
}

func TestJournalThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	g, operations := newGated()
	setup := r.enrolled("vm")
	r.startAgent(setup, operations)
	c := newCall("vm", "gated")
	done := r.begin(t.Context(), c)
	r.await("the operation begins", c.logged("begun"))
	r.must(os.RemoveAll(filepath.Join(r.dir, setup.ID, "journal")))
	close(g.let)
	g.mustHaveRunOnce(t, c, <-done)
	clear(c.Self.Runtime) // only an outcome that was not saved is asked for again
	g.mustHaveRunOnce(t, c, <-r.begin(t.Context(), c))
	_, err := r.run(t.Context(), newCall("vm", "gated"))
	if err == nil || !strings.Contains(err.Error(), "cannot write its journal") || g.runs.Load() != 1 {
		t.Errorf("got %v after %d runs", err, g.runs.Load())
	}
}

func TestMetricsSurviveARestartOfTheAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, Config{})
	setup := r.enrolled("vm")
	stopAgent := r.startAgent(setup, nil)
	c := newCall("vm", "diamond_agent.tasks.add_collectors")
	c.Inputs["collectors_config"] = map[string]any{"MemoryCollector": nil}
	_, err := r.run(t.Context(), c)
	r.must(err)
	stopAgent()
	r.restart()
	r.startAgent(setup, nil)
	r.await("memory is reported", func() bool {
		return slices.ContainsFunc(r.Metrics(hostOf(c.Call)), func(s Series) bool {
			return s.Name == "memory.MemTotal" && s.Points[0].Value > 0
		})
	})
}
