package workflow

import "fmt"

// Reason is the kind of a Refusal.
type Reason int

// The reasons for which a request is refused.
const (
	// BadParameters also covers a workflow that cannot be planned or run.
	BadParameters Reason = iota
	NoSuchWorkflow
	Unavailable
	Busy
	// WrongStatus refuses to cancel or resume, and what a suspended deployment does not take.
	WrongStatus
	// Outdated refuses a run whose plan is not the one that was previewed.
	Outdated
	// Unchangeable refuses an update that asks of a resource what it cannot do.
	Unchangeable
)

// Refusal is a request that was turned down, and changed nothing.
type Refusal struct {
	Reason Reason
	Err    error
}

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

func refusef(reason Reason, format string, args ...any) error {
	return &Refusal{reason, fmt.Errorf(format, args...)}
}
