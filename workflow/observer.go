package workflow

import (
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/internal/machine"
)

// Observer is told, from any goroutine, what an executor has done. It must not wait.
type Observer interface {
	// Operated tells of one call, which "succeeded", "failed", is "waiting" or was "interrupted".
	Operated(outcome string, took time.Duration)
	// Ended tells of an execution, once its end is durable.
	Ended(status store.Status, took time.Duration)
}

func (r reporter) observeCall(outcome machine.Outcome, began time.Time) {
	observer, word := r.executor.config.Observer, "failed"
	if observer == nil {
		return
	}
	switch _, waits := errors.AsType[*plugins.WaitError](outcome.Err); {
	case outcome.Err == nil:
		word = "succeeded"
	case outcome.CutOff:
		word = "interrupted"
	case waits:
		word = "waiting"
	}
	observer.Operated(word, time.Since(began))
}

func (r reporter) observeEnd(status store.Status, took time.Duration) {
	config, e := r.executor.config, r.execution
	config.Logger.Info("execution ended", "execution", e.ID, "tenant", e.Deployment.Tenant, "deployment", e.Deployment.ID,
		"workflow", e.Workflow, "status", status, "seconds", took.Round(time.Millisecond).Seconds())
	if config.Observer != nil {
		config.Observer.Ended(status, took)
	}
}
