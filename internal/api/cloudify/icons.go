package cloudify

import (
	"io"
	"net/http"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addIcons(s *router, blueprints *manager.Blueprints) {
	s.routeRaw(auth.Author, "PATCH /blueprints/{id}/icon", http.StatusOK,
		"Make the body a blueprint's icon, or with no body remove it",
		s.refusing(func(w http.ResponseWriter, r *http.Request) error {
			picture, err := io.ReadAll(io.LimitReader(r.Body, manager.MaxIconSize+1))
			if err != nil {
				return uploadersFault(err)
			}
			b, err := blueprints.SetIcon(r.Context(), callerOf(r.Context()).principal, r.PathValue("id"), picture)
			if err == nil {
				writeJSON(w, http.StatusOK, describeBlueprint(b))
			}
			return err
		}))
	s.routeRaw(auth.View, "GET /blueprints/{id}/icon", http.StatusOK, "Download a blueprint's icon",
		s.refusing(func(w http.ResponseWriter, r *http.Request) error {
			icon, err := blueprints.Icon(r.Context(), callerOf(r.Context()).principal, r.PathValue("id"))
			if err == nil {
				w.Header().Set("Content-Type", icon.MediaType)
				_, _ = w.Write(icon.Content) // it fails only if the client has gone
			}
			return err
		}))
}
