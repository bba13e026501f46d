package cloudify

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

const startUpdate = "POST /deployment-updates/{id}/update/initiate"

func (s *server) addUpdates() {
	routeChange(s, auth.Operate, startUpdate, http.StatusOK, (*manager.Access).StartUpdate)
	s.routeRaw(auth.Author, "POST /deployment-updates/{id}/update/upload", http.StatusOK,
		"Start an update from a form with params and blueprint_archive", s.receiveUpdate)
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

// receiveUpdate is startUpdate for files that may be too large to hold.
func (s *server) receiveUpdate(w http.ResponseWriter, r *http.Request) {
	var request client.NewUpdate
	spool, err := s.receive(w, r, func(to io.Writer) error {
		form, err := r.MultipartReader()
		if err != nil {
			return err
		}
		return readForm(form, &request, to)
	})
	if err != nil {
		s.refuse(w, err)
		return
	}
	defer spool.Close()
	request.Files = cmp.Or(request.Files, &client.Files{})
	request.Files.Content = spool.Content()
	update, err := callerOf(r.Context()).StartUpdate(r.Context(), r.PathValue("id"), request)
	if err != nil {
		s.refuse(w, err)
		return
	}
	writeJSON(w, http.StatusOK, update)
}
