package rest

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

const startUpdate = "POST /deployment-updates/{id}/update/initiate"

func (s *server) addUpdates() {
	routeChange(s, auth.Operate, startUpdate, http.StatusOK, (*manager.Access).StartUpdate)
	routeGet(s, auth.View, "/deployment-updates/{id}", (*manager.Access).Update)
	routeList(s, auth.View, "/deployment-updates", func(ctx context.Context, c caller) ([]client.Update, error) {
		if len(c.query["deployment_id"]) == 1 {
			return c.Updates(ctx, c.query.Get("deployment_id"))
		}
		return c.Updates(ctx, "")
	})
	route(s, auth.View, "GET /deployments/{id}/revisions", http.StatusOK, func(ctx context.Context, c caller, in *byID) (client.List[client.Revision], error) {
		revisions, err := c.Revisions(ctx, in.ID)
		if err != nil {
			return client.List[client.Revision]{}, err
		}
		return selectPage(revisions, c.query)
	})
}
