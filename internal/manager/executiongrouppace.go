package manager

import (
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	defaultConcurrency = 5
	maxConcurrency     = 1000
)

// Pace says how fast an execution group goes and when it stops. Nil stands for the default.
type Pace struct {
	// Concurrency is how many members run at once. With 0 the group is paused.
	Concurrency *int
	// MaxFailures is how many may fail before no more are started, or -1 for any number.
	MaxFailures *int
}

func (p Pace) applyTo(g *store.ExecutionGroup) error {
	if p.Concurrency != nil {
		g.Concurrency = *p.Concurrency
	}
	if g.Concurrency < 0 || g.Concurrency > maxConcurrency {
		return fault.New(fault.Invalid, "concurrency must be from 1 to %d, or 0 to pause", maxConcurrency)
	}
	switch {
	case p.MaxFailures == nil:
	case *p.MaxFailures == -1:
		g.MaxFailures = nil
	case *p.MaxFailures < 0:
		return fault.New(fault.Invalid, "max_failures must be 0 or more, or -1 for no bound")
	default:
		g.MaxFailures = p.MaxFailures
	}
	return nil
}
