package workflow

import (
	"context"
	"log/slog"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// ForRehearsal returns an executor that rehearses adoptions in an overlay of its store. It listens for nothing,
// and has Heat release nothing. The caller closes it.
func (e *Executor) ForRehearsal(scratch *store.Store) *Executor {
	config := Config{
		Store: scratch, Plugins: e.config.Plugins, OpenAddresses: e.config.OpenAddresses, Workers: e.config.Workers,
		Logger: slog.New(slog.DiscardHandler),
	}
	if e.config.Signals != nil {
		config.Signals = deafListener{e.config.Signals}
	}
	rehearsal := New(config)
	rehearsal.rehearses = true
	return rehearsal
}

type deafListener struct{ SignalListener }

func (deafListener) Listen(context.Context) (string, error) {
	return "http://signals.invalid/signals", nil
}

// Run starts a workflow, and returns its execution once that has ended.
func (e *Executor) Run(ctx context.Context, request Request) (*store.Execution, error) {
	execution, _, err := e.Start(ctx, request)
	for err == nil && !execution.Status.Final() {
		if !sleep(ctx, 10*time.Millisecond) {
			return nil, ctx.Err()
		}
		execution, err = store.Read(ctx, e.config.Store, func(v *store.View) (*store.Execution, error) {
			return v.Executions().Get(execution.ID)
		})
	}
	return execution, err
}
