// Package heat is the adapter that serves the manager's stacks as version 1 of OpenStack's Orchestration
// API. It translates requests, records and refusals, and decides nothing. Keystone says who is calling.
package heat

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

const (
	// maxBody is ten times Heat's own default.
	maxBody = 10 << 20
	// patience is for how long a client may take to send a body, or to take an answer.
	patience = time.Minute
)

// Config is what Handler serves.
type Config struct {
	Stacks   *manager.Stacks
	Software *manager.Software
	Auth     *auth.Service
	Keystone *keystone.Client
	// Types holds the schemas of the resource types.
	Types   []dsl.TypeFile
	Version string
	Logger  *slog.Logger
}

type server struct {
	Config
	types resourceTypes
}

// request is one whose caller may use its route.
type request struct {
	*http.Request
	query  url.Values
	who    auth.Principal
	caller keystone.Caller
	// base is the URL of the project's API.
	base string
}

// answer has no body if that is nil.
type answer struct {
	status   int
	location string
	body     json.RawMessage
}

type handler func(*request) (answer, error)

// Handler returns the whole API.
func Handler(config Config) http.Handler {
	s, mux := &server{config, newResourceTypes(config.Types)}, http.NewServeMux()
	for _, r := range s.routes() {
		mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) { s.serve(w, request, r) })
	}
	mux.HandleFunc("GET /{$}", listAPIVersions)
	mux.HandleFunc(root, http.NotFound) // the redirect that it would get otherwise breaks keystoneauth's discovery
	return mux
}

func (s *server) serve(w http.ResponseWriter, raw *http.Request, to route) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(patience)) // only a connection can stall
	raw.Body = http.MaxBytesReader(w, raw.Body, maxBody)
	a, err := s.handle(raw, to)
	if err != nil {
		a = s.refusal(err)
	}
	if a.location != "" {
		w.Header().Set("Location", a.location)
	}
	if a.body != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = control.SetWriteDeadline(time.Now().Add(patience))
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // it fails only if the client has gone
}

func (s *server) handle(raw *http.Request, to route) (a answer, err error) {
	r, err := s.admit(raw)
	if err != nil {
		return a, err
	} else if err := r.who.Require(to.need); err != nil {
		return a, fault.New(fault.Forbidden, "You are not authorized to change stacks: that needs the role member.")
	} else if to.need == auth.View {
		return to.handle(r)
	}
	// The entry comes first, so that no change can be made without one.
	entry := &store.AuditEntry{User: r.caller.UserName, Tenant: r.who.Tenant, Method: r.Method, Path: r.URL.Path}
	entry.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	if err := s.Auth.Audit.Record(r.Context(), entry); err != nil {
		return a, err
	}
	a, err = to.handle(r)
	if entry.Status = a.status; err != nil {
		entry.Status = failureOf(err).status
	}
	if err := s.Auth.Audit.Record(r.Context(), entry); err != nil {
		s.Logger.Error("the audit log lacks a request's outcome", "user", entry.User, "path", entry.Path, "error", err)
	}
	return a, err
}

func (s *server) admit(raw *http.Request) (*request, error) {
	token := raw.Header.Get("X-Auth-Token")
	if token == "" {
		return nil, keystone.ErrRejected
	}
	caller, err := s.Keystone.Validate(raw.Context(), token)
	if err != nil {
		return nil, s.keystoneTrouble(err)
	} else if caller.Project != raw.PathValue("project") {
		return nil, fault.New(fault.Forbidden, "the token is not for the project in the path")
	}
	r := &request{Request: raw, query: raw.URL.Query(), caller: caller, base: originOf(raw) + "/v1/" + caller.Project}
	r.who, err = s.Auth.Tenants.InProject(raw.Context(), caller)
	return r, err
}

// keystoneTrouble keeps the cause to the log, as it may name the service user.
func (s *server) keystoneTrouble(err error) error {
	if err == nil || errors.Is(err, keystone.ErrRejected) || errors.Is(err, context.Canceled) {
		return err
	}
	s.Logger.Error("Keystone could not be asked", "error", err)
	return fault.New(fault.Unavailable, "Keystone could not be asked: the manager's log has the reason")
}

func (s *server) grantor(r *request) manager.Grantor {
	return func(ctx context.Context, present plugins.Grant) (plugins.Grant, error) {
		grant, err := s.Keystone.Grant(ctx, r.caller, present)
		return grant, s.keystoneTrouble(err)
	}
}

// originOf is for links, which only the caller follows. So a proxy's word can be taken.
func originOf(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (r *request) stack() manager.StackRef {
	return manager.StackRef{Name: r.PathValue("name"), ID: r.PathValue("id")}
}

func (r *request) stackURL(ref manager.StackRef) string {
	return r.base + "/stacks/" + url.PathEscape(ref.Name) + "/" + ref.ID
}

func ok[T any](body T) (answer, error) {
	data, err := json.Marshal(body)
	return answer{status: http.StatusOK, body: data}, err
}

type link struct {
	Href string `json:"href"`
	Rel  string `json:"rel"`
}

type apiVersion struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Links  []link `json:"links"`
}

func listAPIVersions(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusMultipleChoices)
	versions := map[string][]apiVersion{"versions": {{"v1.0", "CURRENT", []link{{originOf(r) + "/v1/", "self"}}}}}
	_ = json.NewEncoder(w).Encode(versions) // it fails only if the client has gone
}

func (s *server) showBuild(*request) (answer, error) {
	revision := map[string]string{"revision": "cfy-go " + s.Version}
	return ok(map[string]map[string]string{"api": revision, "engine": revision})
}
