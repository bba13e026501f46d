package cloudify

import (
	"context"
	"net/http"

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

func (s *server) addAutomation() {
	const one = "/execution-schedules/{id}"
	routeIndexed(s, auth.View, "/execution-schedules", store.ScheduleFields, (*manager.Access).Schedules)
	route(s, auth.View, "GET "+one, http.StatusOK, func(ctx context.Context, c caller, in *bySchedule) (client.Schedule, error) {
		return c.Schedule(ctx, in.Deployment, in.ID)
	})
	route(s, auth.Operate, "PUT "+one, http.StatusCreated, func(ctx context.Context, c caller, in *scheduleWithBody[client.NewSchedule]) (client.Schedule, error) {
		return c.CreateSchedule(ctx, in.Deployment, in.ID, in.Body)
	})
	// Cloudify's client expects 201 of a change too.
	route(s, auth.Operate, "PATCH "+one, http.StatusCreated, func(ctx context.Context, c caller, in *scheduleWithBody[client.ScheduleChange]) (client.Schedule, error) {
		return c.UpdateSchedule(ctx, in.Deployment, in.ID, in.Body)
	})
	routeEmpty(s, auth.Operate, "DELETE "+one, func(ctx context.Context, c caller, in *bySchedule) error {
		return c.DeleteSchedule(ctx, in.Deployment, in.ID)
	})
	routeList(s, auth.View, "/policies", func(ctx context.Context, c caller) ([]client.Policy, error) {
		return c.Policies(ctx, c.query.Get("deployment_id"))
	})
}
