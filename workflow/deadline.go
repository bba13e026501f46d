package workflow

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var errOverdue = errors.New("the execution has passed its deadline")

// timekeeper holds a run to its deadline.
type timekeeper struct{ *run }

func (r *run) timekeeper() timekeeper { return timekeeper{r} }

// noteDeadline makes a run overdue once its deadline has come. That is for
// good, as its operations are then stopped.
func (r timekeeper) noteDeadline(now time.Time) {
	if r.missed.At.IsZero() && r.deadline.Passed(now) {
		r.missed = r.deadline
	}
}

func (r timekeeper) overdue() bool { return !r.missed.At.IsZero() }

// untilDeadline never fires for a run that has none, or is past it.
func (r timekeeper) untilDeadline() <-chan time.Time {
	if r.deadline.At.IsZero() || r.overdue() {
		return nil
	}
	return time.After(time.Until(r.deadline.At))
}

func (r timekeeper) describeOverdue() string {
	reason := fmt.Sprintf(
		"the deadline of %s has passed, and what was running was stopped: resume the execution to go on",
		r.missed.Allowed)
	return strings.TrimSpace(reason + "\n" + r.machine.Failure())
}
