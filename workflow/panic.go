package workflow

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cfy-go/cfy-go/workflow/internal/machine"
)

// errPanic marks a bug of ours that the loop of an execution has met. Unlike a failing store, it would be met again.
var errPanic = errors.New("cfy-go has met a bug of its own")

// survive is deferred, and turns a panic into an errPanic.
func (e *Executor) survive(err *error) {
	if cause := recover(); cause != nil {
		e.config.Logger.Error("execution panicked", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("%w: %v", errPanic, cause)
	}
}

// doom makes a run fail with cause, having done nothing more. Its journal stays, for a resume.
func (r *run) doom(cause error) { r.machine, r.planError = machine.New(r.limits()), cause }
