package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins"
)

var errCancelled = errors.New("the operation was cancelled")

// task is an operation as its manager sees it.
type task struct {
	cancel  context.CancelCauseFunc
	answers chan *wire.Answer

	mu sync.Mutex // guards the fields below
	// state holds what the manager is not yet known to have.
	state wire.Reply
	// changed is closed, and replaced, at each change of state.
	changed chan struct{}
}

func ended(last wire.Reply) *task { return &task{state: last, cancel: func(error) {}} }

func failed(err error) *task {
	return ended(wire.Reply{Outcome: &wire.Outcome{Failure: wire.FailureOf(err)}})
}

// admit finds a request's task, among those that run and then in the journal,
// and starts it only if it is in neither.
func (w *worker) admit(ctx context.Context, request wire.Request) *task {
	w.mu.Lock()
	defer w.mu.Unlock()
	if t := w.tasks[request.Task]; t != nil {
		return t
	}
	switch last, err := w.journal.read(request.Task); {
	case err == nil:
		return ended(last)
	case !errors.Is(err, fs.ErrNotExist):
		return failed(err)
	case request.Call == nil || request.Cancel || ctx.Err() != nil:
		return failed(
			errors.New("the agent no longer has the operation: it was cancelled, or the agent restarted before it began"))
	}
	own, cancel := context.WithCancelCause(ctx)
	t := &task{cancel: cancel, answers: make(chan *wire.Answer, 1), changed: make(chan struct{})}
	w.tasks[request.Task] = t
	w.running.Go(func() {
		defer cancel(nil)
		if request.Timeout > 0 {
			defer time.AfterFunc(request.Timeout, func() { cancel(errCancelled) }).Stop()
		}
		outcome, recorded := w.perform(own, t, request.Call)
		t.update(func(state *wire.Reply) { state.Question, state.Outcome = nil, outcome })
		if recorded {
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.tasks, request.Task)
		}
	})
	return t
}

// perform tells whether the journal now says all that there is to say.
func (w *worker) perform(ctx context.Context, t *task, call *plugins.Call) (_ *wire.Outcome, recorded bool) {
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-ctx.Done():
		return &wire.Outcome{Failure: wire.FailureOf(context.Cause(ctx))}, true
	}
	if err := w.journal.begin(call.ID); err != nil {
		return &wire.Outcome{Failure: wire.FailureOf(fmt.Errorf("the agent cannot write its journal: %w", err))}, true
	}
	e := newEngine(ctx, t, call)
	result, err := w.invoke(ctx, call)
	outcome := &wire.Outcome{Failure: wire.FailureOf(err), Changes: e.changes()}
	outcome.Result.V = result
	if err != nil && ctx.Err() != nil {
		// A resumed execution asks for the same id again, and means it.
		if errors.Is(context.Cause(ctx), errCancelled) {
			w.journal.forget(call.ID)
		}
		return outcome, true
	}
	last := t.snapshot()
	last.Question, last.Outcome = nil, outcome
	data, err := json.Marshal(last)
	if err == nil && len(data) > wire.MaxMessage {
		err = wire.ErrTooLarge
	}
	if err != nil {
		last.Outcome = &wire.Outcome{Failure: wire.FailureOf(plugins.Fatalf("the operation's result: %w", err))}
		data, _ = json.Marshal(last)
	}
	if err = w.journal.finish(call.ID, data); err != nil {
		e.Log(slog.LevelWarn, fmt.Sprintf("the agent cannot write its journal, and has this result only in memory: %v", err))
	}
	return last.Outcome, err == nil
}

func (w *worker) invoke(ctx context.Context, call *plugins.Call) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = plugins.Fatalf("%s panicked: %v", call.Function, cause)
		}
	}()
	_, operation := w.Plugins.Find(call.Plugin, call.Function)
	if operation == nil {
		return nil, plugins.Fatalf("an agent has no function %s of plugin %q: it runs scripts, "+
			"Python plugins and diamond's operations", call.Function, call.Plugin.Name)
	}
	return operation(ctx, call)
}

func (t *task) update(change func(*wire.Reply)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.state)
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *task) snapshot() wire.Reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

func (t *task) take(request wire.Request) {
	if request.Cancel {
		t.cancel(errCancelled)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if arrived := min(request.Noted-t.state.First, len(t.state.Notes)); arrived > 0 {
		t.state.First, t.state.Notes = t.state.First+arrived, slices.Clone(t.state.Notes[arrived:])
	}
	if asked := t.state.Question; asked != nil && request.Answer != nil && request.Answer.Number == asked.Number {
		t.state.Question = nil
		t.answers <- request.Answer
	}
}

// news waits until there is something to tell, for at most wire.Hold.
func (t *task) news(ctx context.Context) wire.Reply {
	t.mu.Lock()
	state, changed := t.state, t.changed
	t.mu.Unlock()
	if len(state.Notes) > 0 || state.Question != nil || state.Outcome != nil {
		return state
	}
	select {
	case <-changed:
	case <-time.After(wire.Hold):
	case <-ctx.Done():
	}
	return t.snapshot()
}
