package plugins

import (
	"errors"
	"fmt"
	"time"
)

// ErrShutdown is the cause with which an operation's context ends when the
// manager stops. The operation will be called again, so work that goes on
// elsewhere and can be found again may be left running.
var ErrShutdown = errors.New("the manager is stopping")

// ErrUnanswered is wrapped by the failure of a call that may have run elsewhere.
// A resume repeats the call under the same ID, and so can learn its outcome.
var ErrUnanswered = errors.New("the outcome is unknown")

// FatalError ends an operation with no retry.
type FatalError struct{ Err error }

func (e *FatalError) Error() string { return e.Err.Error() }
func (e *FatalError) Unwrap() error { return e.Err }

// Fatal marks err as one that a retry cannot mend. It returns nil for nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return &FatalError{Err: err}
}

// Fatalf is Fatal of fmt.Errorf.
func Fatalf(format string, args ...any) error { return Fatal(fmt.Errorf(format, args...)) }

// RetryError is an operation's own request for another attempt. It uses up a
// retry, and is honoured even where failures are ignored.
type RetryError struct {
	Reason string
	// After is zero for the operation's usual interval.
	After time.Duration
}

func (e *RetryError) Error() string { return e.Reason }

// RetryAfter asks for another attempt.
func RetryAfter(after time.Duration, reason string) error {
	return &RetryError{Reason: reason, After: after}
}

// WaitError tells that an operation is not done yet, and has not failed.
type WaitError struct {
	// For completes "waiting for ...".
	For string
	// Limit counts from the attempt's first wait with this limit. When it has passed, the
	// operation fails for good.
	Limit time.Duration
}

func (e *WaitError) Error() string { return "waiting for " + e.For }

// Wait gives up the worker and uses no retry. The operation is called again
// after 100 ms, and then at growing intervals.
func Wait(limit time.Duration, format string, args ...any) error {
	return &WaitError{For: fmt.Sprintf(format, args...), Limit: limit}
}
