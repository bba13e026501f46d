package rest

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/manager"
)

const startUpdate = "POST /deployment-updates/{id}/update/initiate"

func (s *server) addUpdates() {
	routeChange(s, startUpdate, http.StatusOK, (*manager.Access).StartUpdate)
	routeGet(s, "/deployment-updates/{id}", (*manager.Access).Update)
	routeList(s, "/deployment-updates", func(ctx context.Context, c caller) ([]client.Update, error) {
		return c.Updates(ctx, c.onlyDeployment())
	})
	route(s, "GET /deployments/{id}/revisions", http.StatusOK, func(ctx context.Context, c caller, in *byID) (client.List[client.Revision], error) {
		revisions, err := c.Revisions(ctx, in.ID)
		if err != nil {
			return client.List[client.Revision]{}, err
		}
		return selectPage(revisions, c.query)
	})
}
