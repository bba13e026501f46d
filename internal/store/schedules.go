package store

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// ScheduleKey names a schedule.
type ScheduleKey struct {
	Deployment DeploymentKey `json:"deployment"`
	ID         string        `json:"id"`
}

func (k ScheduleKey) key() string { return k.Deployment.prefix() + k.ID }

// Timing says when a schedule runs: by RRule, or by Recurrence, Count and Weekdays.
type Timing struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`
	// Zone is whose clocks and calendar the rule follows, or "" for UTC.
	Zone       string   `json:"zone,omitempty"`
	RRule      string   `json:"rrule,omitempty"`
	Recurrence string   `json:"recurrence,omitempty"`
	Count      int      `json:"count,omitempty"`
	Weekdays   []string `json:"weekdays,omitempty"`
}

// Schedule starts a workflow at set times.
type Schedule struct {
	ScheduleKey
	Timing
	Workflow        string    `json:"workflow"`
	Parameters      value.Map `json:"parameters,omitempty"`
	AllowUndeclared bool      `json:"allow_undeclared,omitempty"`
	Force           bool      `json:"force,omitempty"`
	DryRun          bool      `json:"dry_run,omitempty"`
	// WaitAfterFail is in seconds, and nil for the manager's default.
	WaitAfterFail *float64 `json:"wait_after_fail,omitempty"`
	// Deadline is in seconds, and nil for none.
	Deadline *float64 `json:"deadline,omitempty"`
	// Slip is how many minutes late a run may be, beyond the first.
	Slip       int  `json:"slip,omitempty"`
	StopOnFail bool `json:"stop_on_fail,omitempty"`
	Enabled    bool `json:"enabled"`
	// Declared is the entry of default_schedules that made it, if one did.
	Declared  string    `json:"declared,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`

	// Next is zero once no run is left.
	Next   time.Time   `json:"next,omitzero"`
	Latest ExecutionID `json:"latest,omitempty"`
	// Forgiven tells that the schedule was enabled after Latest had failed.
	Forgiven bool `json:"forgiven,omitempty"`
	// Skipped tells of the last run that was not made, and why.
	Skipped string `json:"skipped,omitempty"`
	// Revision changes with each write.
	Revision string `json:"revision"`
}

// ErrScheduleChanged tells that a schedule is no longer as it was read.
var ErrScheduleChanged = errors.New("the schedule changed meanwhile")

var (
	schedules = indexed[Schedule]{table[*Schedule]{"schedules", "schedule"}, scheduleProfile, inDeployment}
	// agenda lists the schedules that are to run, the earliest first.
	agenda = table[ScheduleKey]{"agenda", "schedule"}
)

func (s *Schedule) agendaKey() string { return join(ordinal(int(s.Next.Unix())), s.key()) }

// Get returns one schedule.
func (in ScheduleView) Get(k ScheduleKey) (*Schedule, error) { return schedules.get(in.v, k.key()) }

// List returns a deployment's schedules.
func (in ScheduleView) List(k DeploymentKey) ([]*Schedule, error) {
	return schedules.list(in.v, k.prefix())
}

// Due returns the enabled schedules whose next run is not after now.
func (in ScheduleView) Due(now time.Time) (due []ScheduleKey, err error) {
	future := ordinal(int(now.Unix()) + 1)
	err = agenda.scan(in.v, "", "", func(key string, k ScheduleKey) bool {
		if key < future {
			due = append(due, k)
		}
		return key < future
	})
	return due, err
}

// Put stores s under a new revision, if the stored one still has s's. A
// new schedule has none.
func (in ScheduleTx) Put(s Schedule) error {
	old, err := in.Get(s.ScheduleKey)
	switch {
	case errors.Is(err, ErrNotFound) && s.Revision == "":
	case errors.Is(err, ErrNotFound) || err == nil && old.Revision != s.Revision:
		return ErrScheduleChanged
	case err != nil:
		return err
	default:
		agenda.delete(in.tx, old.agendaKey())
	}
	s.Revision = rand.Text()
	schedules.set(in.tx, s.key(), &s)
	if s.Enabled && !s.Next.IsZero() {
		agenda.put(in.tx, s.agendaKey(), s.ScheduleKey)
	}
	return nil
}

// Delete removes a schedule that this transaction has read.
func (in ScheduleTx) Delete(s *Schedule) {
	schedules.set(in.tx, s.key(), nil)
	agenda.delete(in.tx, s.agendaKey())
}

func (in ScheduleTx) deleteAll(k DeploymentKey) error {
	all, err := in.List(k)
	for _, s := range all {
		in.Delete(s)
	}
	return err
}
