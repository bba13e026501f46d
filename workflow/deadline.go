package workflow

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var errOverdue = errors.New("the execution has passed its deadline")

// noteDeadline makes a run overdue once its deadline has come. That is for
// good, as its operations are then stopped.
func (r *run) noteDeadline(now time.Time) {
	if r.missed.At.IsZero() && r.deadline.Passed(now) {
		r.missed = r.deadline
	}
}

func (r *run) overdue() bool { return !r.missed.At.IsZero() }

// untilDeadline never fires for a run that has none, or is past it.
func (r *run) untilDeadline() <-chan time.Time {
	if r.deadline.At.IsZero() || r.overdue() {
		return nil
	}
	return time.After(time.Until(r.deadline.At))
}

func (r *run) describeOverdue() string {
	reason := fmt.Sprintf(
		"the deadline of %s has passed, and what was running was stopped: resume the execution to go on",
		r.missed.Allowed)
	return strings.TrimSpace(reason + "\n" + r.machine.Failure())
}
