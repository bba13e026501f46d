package cloudify

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"runtime"
	"sync"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Release is the one of Cloudify's that clients are told of. They compare it with those that have what they need.
const Release = "7.0.4"

type version struct {
	// Version is Cloudify's, and Own is cfy-go's.
	Version string `json:"version"`
	Own     string `json:"cfy_go_version"`
	// Edition is "community", or Cloudify's client would ask for a licence.
	Edition       string `json:"edition"`
	Distribution  string `json:"distribution"`
	DistroRelease string `json:"distro_release"`
}

type status struct {
	Status   string            `json:"status"`
	Services map[string]status `json:"services,omitempty"`
}

type providerContext struct {
	Name    string   `json:"name"`
	Context struct{} `json:"context"`
}

// readiness leaves out the cause, which may name a file, or the database's host and user.
func readiness(m *manager.Manager) error {
	switch err := m.Trouble(); {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrUnavailable):
		return fault.New(fault.Unavailable, "%v: this manager starts nothing until it is back", store.ErrUnavailable)
	}
	return fault.New(fault.Unavailable, "the store takes no writes: this manager starts nothing until it does")
}

func addStatus(s *router, m *manager.Manager, number string) {
	release := version{Release, number, "community", runtime.GOOS, runtime.GOARCH}
	s.mount(auth.SignedIn, "GET /api/version", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, release)
	})
	routeConstant(s, auth.SignedIn, "/version", release)
	s.routeRaw(auth.Anyone, "GET /ok", http.StatusOK, "Tell that the daemon is ready",
		func(w http.ResponseWriter, _ *http.Request) {
			if err := readiness(m); err != nil {
				s.refuse(w, err)
				return
			}
			writeJSON(w, http.StatusOK, "OK")
		})
	route(s, auth.SignedIn, "GET /status", http.StatusOK, func(context.Context, caller, *struct{}) (status, error) {
		overall, service := "OK", "Active"
		if readiness(m) != nil {
			overall, service = "Fail", "Inactive"
		}
		return status{overall, map[string]status{"cfy-go": {Status: service}}}, nil
	})
	routeConstant(s, auth.SignedIn, "/maintenance", status{Status: "deactivated"})
	routeConstant(s, auth.SignedIn, "/provider/context", providerContext{Name: "provider"})
	// Cloudify's command line reads this, and finds nothing to act on in an empty one.
	routeConstant(s, auth.SignedIn, "/config", newList([]struct{}{}, client.Pagination{Size: defaultPageSize}))
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	s.routeRaw(auth.SignedIn, "GET /openapi.json", http.StatusOK, "This document",
		func(w http.ResponseWriter, _ *http.Request) {
			if data, err := document(); err != nil {
				s.refuse(w, err)
			} else {
				writeJSON(w, http.StatusOK, json.RawMessage(data))
			}
		})
}
