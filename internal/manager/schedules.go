package manager

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const (
	maxSlip      = 366 * 24 * 60
	upcomingRuns = 100
)

// Schedules keeps the times at which workflows are to be started. The scheduler starts them.
type Schedules struct{ records }

// Schedule starts a workflow at set times.
type Schedule struct {
	ID, Deployment, Workflow string
	Parameters               value.Map
	Arguments                ScheduleArguments
	store.Timing
	Slip                int
	StopOnFail, Enabled bool
	// Next is zero once no run is left. Only Get gives Upcoming, the runs from now on.
	Next     time.Time
	Upcoming []time.Time
	// Latest is the execution that it last started, and LatestStatus how that stands.
	Latest       store.ExecutionID
	LatestStatus store.Status
	// Skipped tells of the last run that was not made, and why.
	Skipped string
	Origin
}

// ScheduleArguments are as in NewExecution.
type ScheduleArguments struct {
	AllowUndeclared, Force, Preview bool
	WaitAfterFail, Deadline         *float64
}

// ScheduleChange leaves as it is whatever is zero in it.
type ScheduleChange struct {
	Workflow string
	// Since and Until are as schedule.ParseTime reads them.
	Since, Until string
	// The rule is as in store.Timing.
	RRule, Recurrence, Zone string
	Count                   int
	Weekdays                []string
	// Slip is how many minutes late a run may be, beyond the first.
	Slip                *int
	StopOnFail, Enabled *bool
}

// NewSchedule needs a Workflow, Since and a rule.
type NewSchedule struct {
	ScheduleChange
	Parameters value.Map
	Arguments  ScheduleArguments
}

func showSchedule(sc *store.Schedule, latest store.Status) Schedule {
	return Schedule{
		ID: sc.ID, Deployment: sc.Deployment.ID, Workflow: sc.Workflow,
		Parameters: value.Portable(sc.Parameters).(map[string]any),
		Arguments: ScheduleArguments{
			AllowUndeclared: sc.AllowUndeclared, Force: sc.Force, Preview: sc.DryRun,
			WaitAfterFail: sc.WaitAfterFail, Deadline: sc.Deadline,
		},
		Timing: sc.Timing, Slip: sc.Slip, StopOnFail: sc.StopOnFail, Enabled: sc.Enabled && !schedule.Stopped(sc, latest),
		Next: sc.Next, Latest: sc.Latest, LatestStatus: latest, Skipped: sc.Skipped,
		Origin: originOf(sc.Deployment.Tenant, store.Shared, sc.CreatedAt, sc.CreatedBy),
	}
}

func scheduleKey(who auth.Principal, deployment, id string) store.ScheduleKey {
	return store.ScheduleKey{Deployment: deploymentKey(who, deployment), ID: id}
}

// planOf is for those who may change the deployment's schedules.
func (s *Schedules) planOf(ctx context.Context, who auth.Principal, deployment string) (*plan.Plan, error) {
	if err := who.Require(auth.Operate); err != nil {
		return nil, err
	}
	if err := s.checkVisible(ctx, who, deployment); err != nil {
		return nil, err
	}
	return store.Read(ctx, s.store, func(v *store.View) (*plan.Plan, error) {
		return v.Deployments().Plan(deploymentKey(who, deployment))
	})
}

// Create adds a schedule that has a run still to come.
func (s *Schedules) Create(
	ctx context.Context, who auth.Principal, deployment, id string, request NewSchedule,
) (Schedule, error) {
	p, err := s.planOf(ctx, who, deployment)
	if err != nil {
		return Schedule{}, err
	}
	sc, err := newSchedule(who, p, scheduleKey(who, deployment, id), request)
	if err != nil {
		return Schedule{}, err
	} else if sc.Next.IsZero() {
		return Schedule{}, fault.New(fault.Invalid, "the schedule would never run: none of its times is still to come")
	}
	secrets, err := s.secretKwargs(ctx, who, deployment, request.Parameters)
	if err != nil {
		return Schedule{}, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Deployments().Get(sc.Deployment); err != nil {
			return err
		}
		tx.Deployments().Conceal(sc.Deployment, secrets...)
		return tx.Schedules().Put(*sc)
	})
	if errors.Is(err, store.ErrScheduleChanged) {
		err = fault.New(fault.Conflict, "deployment %q has a schedule %q already", deployment, id)
	}
	if err != nil {
		return Schedule{}, err
	}
	return withKwargsWithheld(ctx, s.store, showSchedule(sc, ""))
}

func newSchedule(
	who auth.Principal, p *plan.Plan, key store.ScheduleKey, request NewSchedule,
) (*store.Schedule, error) {
	if err := checkID("schedule", key.ID); err != nil {
		return nil, err
	} else if request.Since == "" {
		return nil, fault.New(fault.Invalid, "a schedule needs since, the time of its first run")
	}
	arguments := request.Arguments
	s := &store.Schedule{
		ScheduleKey: key, Parameters: request.Parameters, Enabled: true, CreatedAt: time.Now(), CreatedBy: who.User,
		AllowUndeclared: arguments.AllowUndeclared, Force: arguments.Force, DryRun: arguments.Preview,
		WaitAfterFail: arguments.WaitAfterFail, Deadline: arguments.Deadline,
	}
	if _, err := timeAllowed(s.Deadline); err != nil {
		return nil, err
	}
	if err := applyChange(s, request.ScheduleChange, s.CreatedAt); err != nil {
		return nil, fault.New(fault.Invalid, "%v", err)
	}
	if err := schedule.Begin(s, s.CreatedAt); err != nil {
		return nil, fault.New(fault.Invalid, "%v", err)
	}
	return s, checkWorkflow(p, s)
}

func checkWorkflow(p *plan.Plan, s *store.Schedule) error {
	switch _, err := planner.Bind(p, s.Workflow, s.Parameters, s.AllowUndeclared); {
	case errors.Is(err, planner.ErrNoSuchWorkflow):
		return fault.New(fault.NoSuchWorkflow, "%v", err)
	case err != nil:
		return fault.New(fault.InvalidParameters, "%v", err)
	}
	return nil
}

func applyChange(s *store.Schedule, change ScheduleChange, now time.Time) error {
	s.Workflow, s.Zone = cmp.Or(change.Workflow, s.Workflow), cmp.Or(change.Zone, s.Zone)
	zone, err := schedule.Zone(s.Zone)
	if err == nil && change.Since != "" {
		s.Since, err = schedule.ParseTime(change.Since, now.In(zone))
	}
	if err == nil && change.Until != "" {
		s.Until, err = schedule.ParseTime(change.Until, now.In(zone))
	}
	if change.RRule != "" || change.Recurrence != "" && s.RRule != "" { // one form of rule replaces the other
		s.RRule, s.Recurrence, s.Count, s.Weekdays = change.RRule, "", 0, nil
	}
	s.Recurrence, s.Count = cmp.Or(change.Recurrence, s.Recurrence), cmp.Or(change.Count, s.Count)
	if len(change.Weekdays) > 0 {
		s.Weekdays = change.Weekdays
	}
	if change.StopOnFail != nil {
		s.StopOnFail = *change.StopOnFail
	}
	if change.Enabled != nil {
		s.Enabled = *change.Enabled
	}
	if change.Slip != nil {
		s.Slip = *change.Slip
		if s.Slip < 0 || s.Slip > maxSlip {
			return errors.New("slip must be from 0 minutes to a year")
		}
	}
	return err
}

// Change changes a schedule. No run is made up for the time in which it was disabled, nor
// for the past of a new rule. If its user is shut out, it becomes the principal's.
func (s *Schedules) Change(
	ctx context.Context, who auth.Principal, deployment, id string, change ScheduleChange,
) (Schedule, error) {
	p, err := s.planOf(ctx, who, deployment)
	if err != nil {
		return Schedule{}, err
	}
	for {
		sc, latest, err := readSchedule(ctx, s.store, scheduleKey(who, deployment, id))
		if err != nil {
			return Schedule{}, err
		}
		if reason, err := s.shutOut(ctx, sc.CreatedBy, sc.Deployment); err != nil {
			return Schedule{}, err
		} else if reason != "" {
			sc.CreatedBy = who.User
		}
		if err := reschedule(sc, latest, change, time.Now()); err != nil {
			return Schedule{}, fault.New(fault.Invalid, "%v", err)
		}
		if err := checkWorkflow(p, sc); err != nil && sc.Enabled {
			return Schedule{}, err
		}
		err = s.store.Update(ctx, func(tx *store.Tx) error { return tx.Schedules().Put(*sc) })
		if err == nil {
			return withKwargsWithheld(ctx, s.store, showSchedule(sc, latest))
		} else if !errors.Is(err, store.ErrScheduleChanged) {
			return Schedule{}, err
		}
	}
}

func reschedule(s *store.Schedule, latest store.Status, change ScheduleChange, now time.Time) error {
	s.Enabled = s.Enabled && !schedule.Stopped(s, latest)
	from := now
	if s.Enabled && !s.Next.IsZero() && s.Next.Before(now) {
		from = s.Next.Add(-time.Second) // a run that is due stays so
	}
	if err := applyChange(s, change, now); err != nil {
		return err
	}
	rule, err := schedule.Parse(s.Timing)
	if err != nil {
		return err
	}
	s.Next, s.Forgiven = rule.Next(from), latest == store.Failed
	return nil
}

// readSchedule also returns the status of its latest execution, or "".
func readSchedule(
	ctx context.Context, from *store.Store, key store.ScheduleKey,
) (s *store.Schedule, latest store.Status, err error) {
	err = from.View(ctx, func(v *store.View) error {
		if s, err = v.Schedules().Get(key); err == nil {
			latest, err = latestStatus(v, s)
		}
		return err
	})
	return s, latest, err
}

func latestStatus(v *store.View, s *store.Schedule) (store.Status, error) {
	if s.Latest == "" {
		return "", nil
	}
	execution, err := optional(v.Executions().Get(s.Latest))
	if execution == nil {
		return "", err
	}
	return execution.Status, nil
}

// Get returns one schedule, with its next runs.
func (s *Schedules) Get(ctx context.Context, who auth.Principal, deployment, id string) (Schedule, error) {
	if err := s.checkVisible(ctx, who, deployment); err != nil {
		return Schedule{}, err
	}
	sc, latest, err := readSchedule(ctx, s.store, scheduleKey(who, deployment, id))
	if err != nil {
		return Schedule{}, err
	}
	shown, err := withKwargsWithheld(ctx, s.store, showSchedule(sc, latest))
	if err != nil {
		return Schedule{}, err
	}
	rule, err := schedule.Parse(sc.Timing)
	if err != nil {
		return shown, err
	}
	for run := range rule.After(time.Now()) {
		shown.Upcoming = append(shown.Upcoming, run)
		if len(shown.Upcoming) == upcomingRuns {
			break
		}
	}
	return shown, nil
}

// Find returns a page of schedules, and how many all pages hold.
func (s *Schedules) Find(ctx context.Context, among []auth.Principal, q store.Query) ([]Schedule, int, error) {
	latest := map[*store.Schedule]store.Status{}
	search := func(v *store.View, q store.Query) ([]*store.Schedule, int, error) {
		page, total, err := v.Schedules().Find(q)
		for i := 0; i < len(page) && err == nil; i++ {
			latest[page[i]], err = latestStatus(v, page[i])
		}
		return page, total, err
	}
	show := func(sc *store.Schedule) Schedule { return showSchedule(sc, latest[sc]) }
	page, total, err := find(ctx, s.store, among, q, search, show)
	if err != nil {
		return nil, 0, err
	}
	return page, total, withholdKwargs(ctx, s.store, page...)
}

// Delete removes a schedule. What it has started goes on.
func (s *Schedules) Delete(ctx context.Context, who auth.Principal, deployment, id string) error {
	if err := who.Require(auth.Operate); err != nil {
		return err
	}
	if err := s.checkVisible(ctx, who, deployment); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		sc, err := tx.Schedules().Get(scheduleKey(who, deployment, id))
		if err == nil {
			tx.Schedules().Delete(sc)
		}
		return err
	})
}
