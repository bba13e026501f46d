package manager

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const (
	maxSlip      = 366 * 24 * 60
	upcomingRuns = 100
)

func (a *Access) scheduleKey(deployment, id string) store.ScheduleKey {
	return store.ScheduleKey{Deployment: a.deploymentKey(deployment), ID: id}
}

func (a *Access) planOf(ctx context.Context, deployment string) (*plan.Plan, error) {
	if err := a.checkVisible(ctx, deployment); err != nil {
		return nil, err
	}
	return store.Read(ctx, a.store, func(v *store.View) (*plan.Plan, error) { return v.Deployments().Plan(a.deploymentKey(deployment)) })
}

// CreateSchedule adds a schedule that has a run still to come.
func (a *Access) CreateSchedule(ctx context.Context, deployment, id string, request client.NewSchedule) (client.Schedule, error) {
	p, err := a.planOf(ctx, deployment)
	if err != nil {
		return client.Schedule{}, err
	}
	s, err := a.newSchedule(p, a.scheduleKey(deployment, id), request)
	if err != nil {
		return client.Schedule{}, err
	} else if s.Next.IsZero() {
		return client.Schedule{}, fault.New(fault.Invalid, "the schedule would never run: none of its times is still to come")
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Deployments().Get(s.Deployment); err != nil {
			return err
		}
		return tx.Schedules().Put(*s)
	})
	if errors.Is(err, store.ErrScheduleChanged) {
		err = fault.New(fault.Conflict, "deployment %q has a schedule %q already", deployment, id)
	}
	return a.describeSchedule(s, ""), err
}

func (a *Access) newSchedule(p *plan.Plan, key store.ScheduleKey, request client.NewSchedule) (*store.Schedule, error) {
	if err := checkID("schedule", key.ID); err != nil {
		return nil, err
	} else if request.Since == "" {
		return nil, fault.New(fault.Invalid, "a schedule needs since, the time of its first run")
	}
	arguments := request.Arguments
	s := &store.Schedule{
		ScheduleKey: key, Parameters: request.Parameters, Enabled: true, CreatedAt: time.Now(), CreatedBy: a.user,
		AllowUndeclared: bool(arguments.AllowCustomParameters), Force: bool(arguments.Force), DryRun: bool(arguments.DryRun), WaitAfterFail: arguments.WaitAfterFail,
		Deadline: arguments.Deadline,
	}
	if _, err := timeAllowed(s.Deadline); err != nil {
		return nil, err
	}
	if err := cmp.Or(applyChange(s, request.ScheduleChange, s.CreatedAt), schedule.Begin(s, s.CreatedAt)); err != nil {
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

func applyChange(s *store.Schedule, change client.ScheduleChange, now time.Time) error {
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
		s.StopOnFail = bool(*change.StopOnFail)
	}
	if change.Enabled != nil {
		s.Enabled = bool(*change.Enabled)
	}
	if change.Slip != nil {
		if s.Slip = *change.Slip; s.Slip < 0 || s.Slip > maxSlip {
			return errors.New("slip must be from 0 minutes to a year")
		}
	}
	return err
}

// UpdateSchedule changes a schedule. No run is made up for the time in which it
// was disabled, nor for the past of a new rule. If its user is shut out, it becomes the caller's.
func (a *Access) UpdateSchedule(ctx context.Context, deployment, id string, change client.ScheduleChange) (client.Schedule, error) {
	p, err := a.planOf(ctx, deployment)
	if err != nil {
		return client.Schedule{}, err
	}
	for {
		s, latest, err := readSchedule(ctx, a.store, a.scheduleKey(deployment, id))
		if err != nil {
			return client.Schedule{}, err
		}
		if reason, err := a.shutOut(ctx, s.CreatedBy, deployment); err != nil {
			return client.Schedule{}, err
		} else if reason != "" {
			s.CreatedBy = a.user
		}
		now := time.Now()
		s.Enabled = s.Enabled && !schedule.Stopped(s, latest)
		from := now
		if s.Enabled && !s.Next.IsZero() && s.Next.Before(now) {
			from = s.Next.Add(-time.Second) // a run that is due stays so
		}
		badChange := applyChange(s, change, now)
		rule, badRule := schedule.Parse(s.Timing)
		if err := cmp.Or(badChange, badRule); err != nil {
			return client.Schedule{}, fault.New(fault.Invalid, "%v", err)
		}
		if err := checkWorkflow(p, s); err != nil && s.Enabled {
			return client.Schedule{}, err
		}
		s.Next, s.Forgiven = rule.Next(from), latest == store.Failed
		if err := a.store.Update(ctx, func(tx *store.Tx) error { return tx.Schedules().Put(*s) }); !errors.Is(err, store.ErrScheduleChanged) {
			return a.describeSchedule(s, latest), err
		}
	}
}

// readSchedule also returns the status of its latest execution, or "".
func readSchedule(ctx context.Context, from *store.Store, key store.ScheduleKey) (s *store.Schedule, latest store.Status, err error) {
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

// Schedule returns one schedule, with its next runs.
func (a *Access) Schedule(ctx context.Context, deployment, id string) (client.Schedule, error) {
	if err := a.checkVisible(ctx, deployment); err != nil {
		return client.Schedule{}, err
	}
	s, latest, err := readSchedule(ctx, a.store, a.scheduleKey(deployment, id))
	if err != nil {
		return client.Schedule{}, err
	}
	described := a.describeSchedule(s, latest)
	rule, err := schedule.Parse(s.Timing)
	if err != nil {
		return described, err
	}
	for run := range rule.After(time.Now()) {
		if described.Upcoming = append(described.Upcoming, run.UTC().Format(time.DateTime)); len(described.Upcoming) == upcomingRuns {
			break
		}
	}
	return described, nil
}

// Schedules returns a page of schedules, and how many all pages hold.
func (a *Access) Schedules(ctx context.Context, q store.Query) ([]client.Schedule, int, error) {
	latest := map[*store.Schedule]store.Status{}
	search := func(v *store.View, q store.Query) ([]*store.Schedule, int, error) {
		page, total, err := v.Schedules().Find(q)
		for i := 0; i < len(page) && err == nil; i++ {
			latest[page[i]], err = latestStatus(v, page[i])
		}
		return page, total, err
	}
	return find(ctx, a, q, search, func(s *store.Schedule) client.Schedule { return a.describeSchedule(s, latest[s]) })
}

// DeleteSchedule removes a schedule. What it has started goes on.
func (a *Access) DeleteSchedule(ctx context.Context, deployment, id string) error {
	if err := a.checkVisible(ctx, deployment); err != nil {
		return err
	}
	return a.store.Update(ctx, func(tx *store.Tx) error {
		s, err := tx.Schedules().Get(a.scheduleKey(deployment, id))
		if err == nil {
			tx.Schedules().Delete(s)
		}
		return err
	})
}

// scheduleOnce answers a request with a scheduled_time. The execution that it
// describes does not exist yet, and has the id of the schedule.
func (a *Access) scheduleOnce(ctx context.Context, e client.NewExecution) (client.Execution, error) {
	if e.TaskRetries != nil || e.TaskRetryInterval != nil {
		return client.Execution{}, fault.New(fault.Invalid, "a scheduled execution cannot set its retries")
	} else if e.Digest != "" {
		return client.Execution{}, fault.New(fault.Invalid, "a scheduled execution cannot be given a digest")
	}
	s, err := a.CreateSchedule(ctx, e.Deployment, uuid.NewString(), client.NewSchedule{
		ScheduleChange: client.ScheduleChange{Workflow: e.Workflow, Since: e.ScheduledTime, ScheduleRule: client.ScheduleRule{Count: 1}},
		Parameters:     e.Parameters,
		Arguments: client.ScheduleArguments{
			AllowCustomParameters: e.AllowCustomParameters, Force: e.Force, DryRun: e.DryRun,
			WaitAfterFail: e.WaitAfterFail, Deadline: e.Deadline,
		},
	})
	return client.Execution{
		ID: s.ID, Workflow: s.Workflow, Deployment: s.Deployment, Status: client.Scheduled, StatusDisplay: string(client.Scheduled),
		Parameters: s.Parameters, DryRun: bool(e.DryRun), ScheduledFor: s.Next, Origin: s.Origin,
	}, err
}

func (*Access) describeSchedule(s *store.Schedule, latest store.Status) client.Schedule {
	return client.Schedule{
		ID: s.ID, Deployment: s.Deployment.ID, Workflow: s.Workflow, Parameters: value.Portable(s.Parameters).(map[string]any),
		Arguments: client.ScheduleArguments{
			AllowCustomParameters: client.Flag(s.AllowUndeclared), Force: client.Flag(s.Force), DryRun: client.Flag(s.DryRun), WaitAfterFail: s.WaitAfterFail,
			Deadline: s.Deadline,
		},
		Since: client.Time{Time: s.Since}, Until: client.Time{Time: s.Until}, Next: client.Time{Time: s.Next}, Upcoming: []string{},
		Rule: client.ScheduleRule{RRule: s.RRule, Recurrence: s.Recurrence, Count: s.Count, Weekdays: s.Weekdays, Zone: s.Zone},
		Slip: s.Slip, StopOnFail: s.StopOnFail, Enabled: s.Enabled && !schedule.Stopped(s, latest), Skipped: s.Skipped,
		LatestExecution: string(s.Latest), LatestExecutionStatus: latest.Display(), Origin: originOf(s.Deployment.Tenant, store.Shared, s.CreatedAt, s.CreatedBy),
	}
}
