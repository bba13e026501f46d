package manager

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/workdir"
	"github.com/cfy-go/cfy-go/plugins/python"
)

// newPython returns nil for a manager that has no folder for Python plugins.
func newPython(config Config) *python.Runtime {
	if config.PythonDir == "" {
		return nil
	}
	unfinished := func(ctx context.Context, id string) bool {
		execution, err := store.Read(ctx, config.Store, func(v *store.View) (*store.Execution, error) {
			return v.Executions().Get(store.ExecutionID(id))
		})
		if err != nil { // a store that cannot tell ends nobody's work
			return !errors.Is(err, store.ErrNotFound)
		}
		return !execution.Status.Final()
	}
	return python.New(python.Config{
		Dir: config.PythonDir, Workdirs: workdir.New(config.Store), Unfinished: unfinished, Logger: config.Logger,
	})
}
