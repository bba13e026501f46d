package cloudify

import (
	"context"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

type bySchedule struct {
	ID         string `path:"id"`
	Deployment string `query:"deployment_id" required:"true"`
}

type scheduleWithBody[T any] struct {
	ID         string `path:"id"`
	Deployment string `query:"deployment_id" required:"true"`
	Body       T
}

func addSchedules(r *router, schedules *manager.Schedules) {
	const one = "/execution-schedules/{id}"
	page := indexedPage(store.ScheduleFields, schedules.Find, describeSchedule)
	addListing(r, auth.View, "/execution-schedules", page)
	addSummary(r, "execution_schedules", page, counter{})
	route(r, auth.View, "GET "+one, http.StatusOK,
		func(ctx context.Context, c caller, in *bySchedule) (client.Schedule, error) {
			s, err := schedules.Get(ctx, c.principal, in.Deployment, in.ID)
			return describeSchedule(s), err
		})
	route(r, auth.Operate, "PUT "+one, http.StatusCreated,
		func(ctx context.Context, c caller, in *scheduleWithBody[client.NewSchedule]) (client.Schedule, error) {
			s, err := schedules.Create(ctx, c.principal, in.Deployment, in.ID, newScheduleOf(in.Body))
			return describeSchedule(s), err
		})
	// Cloudify's client expects 201 of a change too.
	route(r, auth.Operate, "PATCH "+one, http.StatusCreated,
		func(ctx context.Context, c caller, in *scheduleWithBody[client.ScheduleChange]) (client.Schedule, error) {
			s, err := schedules.Change(ctx, c.principal, in.Deployment, in.ID, scheduleChangeOf(in.Body))
			return describeSchedule(s), err
		})
	routeEmpty(r, auth.Operate, "DELETE "+one, func(ctx context.Context, c caller, in *bySchedule) error {
		return schedules.Delete(ctx, c.principal, in.Deployment, in.ID)
	})
}

func scheduleChangeOf(c client.ScheduleChange) manager.ScheduleChange {
	return manager.ScheduleChange{
		Workflow: c.Workflow, Since: c.Since, Until: c.Until,
		RRule: c.RRule, Recurrence: c.Recurrence, Count: c.Count, Weekdays: c.Weekdays, Zone: c.Zone,
		Slip: c.Slip, StopOnFail: (*bool)(c.StopOnFail), Enabled: (*bool)(c.Enabled),
	}
}

func newScheduleOf(s client.NewSchedule) manager.NewSchedule {
	a := s.Arguments
	return manager.NewSchedule{
		ScheduleChange: scheduleChangeOf(s.ScheduleChange),
		Parameters:     s.Parameters,
		Arguments: manager.ScheduleArguments{
			AllowUndeclared: bool(a.AllowCustomParameters), Force: bool(a.Force), Preview: bool(a.DryRun),
			WaitAfterFail: a.WaitAfterFail, Deadline: a.Deadline,
		},
	}
}

func describeSchedule(s manager.Schedule) client.Schedule {
	a := s.Arguments
	described := client.Schedule{
		ID: s.ID, Deployment: s.Deployment, Workflow: s.Workflow, Parameters: s.Parameters,
		Arguments: client.ScheduleArguments{
			AllowCustomParameters: client.Flag(a.AllowUndeclared), Force: client.Flag(a.Force),
			DryRun: client.Flag(a.Preview), WaitAfterFail: a.WaitAfterFail, Deadline: a.Deadline,
		},
		Rule: client.ScheduleRule{
			RRule: s.RRule, Recurrence: s.Recurrence, Count: s.Count, Weekdays: s.Weekdays, Zone: s.Zone,
		},
		Since: timeOf(s.Since), Until: timeOf(s.Until), Next: timeOf(s.Next), Upcoming: []string{},
		Slip: s.Slip, StopOnFail: s.StopOnFail, Enabled: s.Enabled, Skipped: s.Skipped,
		LatestExecution: string(s.Latest), LatestExecutionStatus: s.LatestStatus.Display(),
		Origin: describeOrigin(s.Origin),
	}
	described.Recurrence = "recurring"
	if s.Count == 1 || s.RRule+s.Recurrence == "" {
		described.Recurrence = "single"
	}
	for _, run := range s.Upcoming {
		described.Upcoming = append(described.Upcoming, run.UTC().Format(time.DateTime))
	}
	return described
}
