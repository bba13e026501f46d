package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"runtime"
	"sync"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
)

type version struct {
	Version string `json:"version"`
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

func routeConstant[T any](s *server, need auth.Need, path string, answer T) {
	route(s, need, "GET "+path, http.StatusOK, func(context.Context, caller, *struct{}) (T, error) { return answer, nil })
}

func (s *server) addStatus() {
	release := version{s.Version, "community", runtime.GOOS, runtime.GOARCH}
	s.mount(auth.SignedIn, "GET /api/version", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, release) })
	routeConstant(s, auth.SignedIn, "/version", release)
	s.routeRaw(auth.Anyone, "GET /ok", http.StatusOK, "Tell that the daemon is ready", func(w http.ResponseWriter, _ *http.Request) {
		if s.Manager.Trouble() != nil { // the cause may name the database's host and user
			writeJSON(w, http.StatusServiceUnavailable, fault.New(client.Unavailable, "%v: this manager starts nothing until it is back", store.ErrUnavailable))
			return
		}
		writeJSON(w, http.StatusOK, "OK")
	})
	// Whoever gets this answer has been looked up in the store.
	routeConstant(s, auth.SignedIn, "/status", status{"OK", map[string]status{"cfy-go": {Status: "Active"}}})
	routeConstant(s, auth.SignedIn, "/maintenance", status{Status: "deactivated"})
	routeConstant(s, auth.SignedIn, "/provider/context", providerContext{Name: "provider"})
	// Cloudify's command line reads this, and finds nothing to act on in an empty one.
	routeConstant(s, auth.SignedIn, "/config", newList([]struct{}{}, client.Pagination{Size: defaultPageSize}))
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(s.api.OpenAPI()) })
	s.routeRaw(auth.SignedIn, "GET /openapi.json", http.StatusOK, "This document", func(w http.ResponseWriter, _ *http.Request) {
		if data, err := document(); err != nil {
			s.refuse(w, err)
		} else {
			writeJSON(w, http.StatusOK, json.RawMessage(data))
		}
	})
}
