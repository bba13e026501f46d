package rest

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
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
	routeList(s, "/execution-schedules", func(ctx context.Context, c caller) ([]client.Schedule, error) { return c.Schedules(ctx) })
	route(s, "GET "+one, http.StatusOK, func(ctx context.Context, c caller, in *bySchedule) (client.Schedule, error) {
		return c.Schedule(ctx, in.Deployment, in.ID)
	})
	route(s, "PUT "+one, http.StatusCreated, func(ctx context.Context, c caller, in *scheduleWithBody[client.NewSchedule]) (client.Schedule, error) {
		return c.CreateSchedule(ctx, in.Deployment, in.ID, in.Body)
	})
	// Cloudify's client expects 201 of a change too.
	route(s, "PATCH "+one, http.StatusCreated, func(ctx context.Context, c caller, in *scheduleWithBody[client.ScheduleChange]) (client.Schedule, error) {
		return c.UpdateSchedule(ctx, in.Deployment, in.ID, in.Body)
	})
	huma.Register(s.api, operation("DELETE "+one, http.StatusNoContent), func(ctx context.Context, in *bySchedule) (*struct{}, error) {
		if err := callerOf(ctx).DeleteSchedule(ctx, in.Deployment, in.ID); err != nil {
			return nil, s.classify(err)
		}
		return nil, nil
	})
	routeList(s, "/policies", func(ctx context.Context, c caller) ([]client.Policy, error) {
		return c.Policies(ctx, c.query.Get("deployment_id"))
	})
}
