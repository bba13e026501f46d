package schedule

import (
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// oldestRun is just before the earliest run that is not too late at now.
func oldestRun(s *store.Schedule, now time.Time) time.Time {
	return now.Add(-time.Duration(s.Slip+1)*time.Minute - time.Nanosecond)
}

// Stopped tells whether stop_on_fail has ended s, given its latest execution's status.
func Stopped(s *store.Schedule, latest store.Status) bool {
	return s.StopOnFail && latest == store.Failed && !s.Forgiven
}

// Begin sets the first run of a new schedule, which may be a little overdue.
func Begin(s *store.Schedule, now time.Time) error {
	rule, err := Parse(s.Timing)
	if err != nil {
		return err
	}
	s.Next = rule.Next(oldestRun(s, now))
	return nil
}

// Advance moves a schedule that is due past now, and returns the time of the run
// that is to start, or zero. However many runs are overdue, at most one starts.
// Latest is the status of the schedule's last execution, or "".
func Advance(s *store.Schedule, latest store.Status, now time.Time) (run time.Time, err error) {
	rule, err := Parse(s.Timing)
	if err != nil {
		return run, err
	}
	run, s.Next = s.Next, rule.Next(now)
	if Stopped(s, latest) {
		s.Enabled = false
		return time.Time{}, nil
	}
	if oldest := oldestRun(s, now); !run.After(oldest) {
		Skip(s, run, "no daemon was there to start it in time")
		run = rule.Next(oldest)
		if run.IsZero() || run.After(now) {
			return time.Time{}, nil
		}
	}
	if latest != "" && !latest.Final() {
		Skip(s, run, fmt.Sprintf("execution %s had not ended", s.Latest))
		return time.Time{}, nil
	}
	return run, nil
}

// Skip notes why a run was not made.
func Skip(s *store.Schedule, run time.Time, reason string) {
	s.Skipped = run.UTC().Format(time.RFC3339) + ": " + reason
}
