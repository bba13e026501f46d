// Package rest serves a manager under the routes of Cloudify's API v3.1.
package rest

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// maxBodySize bounds each request but an upload.
const maxBodySize = 16 << 20

// Config is what Handler serves.
type Config struct {
	Manager *manager.Manager
	// Trusted takes each request for the administrator's. It is for a handler
	// that only its own process can reach.
	Trusted bool
	Version string
	Logger  *slog.Logger
}

type server struct {
	Config
	mux *http.ServeMux
	api huma.API
}

// caller is what a route knows of a request, beside its typed input.
type caller struct {
	*manager.Access
	query url.Values
}

// onlyDeployment returns the deployment that a query names, if it names just one.
func (c caller) onlyDeployment() string {
	if len(c.query["deployment_id"]) == 1 {
		return c.query.Get("deployment_id")
	}
	return ""
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// failure is a client.Error in the form that huma writes out.
type failure client.Error

func (f *failure) Error() string  { return f.Message }
func (f *failure) GetStatus() int { return f.Status }

func init() {
	// This is huma's one way to give its own refusals another form.
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		if cause := errors.Join(causes...); cause != nil {
			// A detail's value may be a whole body, with a secret in it.
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				message = detail.Location + ": " + detail.Message
			}
		}
		code := client.BadParameters
		if status == http.StatusRequestEntityTooLarge {
			code = client.TooLarge
		} else if status >= http.StatusInternalServerError {
			code = client.Internal
		}
		return (*failure)(fault.New(code, "%s", message))
	}
}

// Handler returns the whole API.
func Handler(config Config) http.Handler {
	s := &server{Config: config, mux: http.NewServeMux()}
	s.api = humago.NewWithPrefix(s.mux, client.BasePath, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0", Info: &huma.Info{Title: "cfy-go", Version: config.Version},
			Components: &huma.Components{Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName)},
		},
		Formats: huma.DefaultFormats, DefaultFormat: "application/json", Transformers: []huma.Transformer{project},
	})
	s.addStatus()
	s.addBlueprints()
	s.addDeployments()
	s.addUpdates()
	s.addNodes()
	s.addOrphans()
	s.addExecutions()
	s.addEvents()
	s.addSecrets()
	s.addAgents()
	s.addAutomation()
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, fault.New(client.NotFound, "route %s %s not found", r.Method, r.URL.Path))
	})
	return s
}

// schemaName keeps apart the types of one name in two packages.
func schemaName(t reflect.Type, hint string) string {
	return t.PkgPath()[strings.LastIndexByte(t.PkgPath(), '/')+1:] + huma.DefaultSchemaNamer(t, hint)
}

// ServeHTTP lets no request but the readiness probe past without a token.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == client.BasePath+"/ok" {
		writeJSON(w, http.StatusOK, "OK")
		return
	}
	access, err := s.authenticate(r)
	if err != nil {
		s.refuse(w, err)
		return
	}
	s.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller{access, r.URL.Query()})))
}

func (s *server) authenticate(r *http.Request) (*manager.Access, error) {
	if s.Trusted {
		return s.Manager.Enter(r.Header.Get("Tenant"), manager.Admin)
	}
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return s.Manager.Authenticate(r.Context(), cmp.Or(r.Header.Get("Authentication-Token"), bearer), r.Header.Get("Tenant"))
}

func (s *server) classify(err error) *failure {
	classified := fault.Of(err)
	if classified.Code == client.Internal && !errors.Is(err, context.Canceled) {
		s.Logger.Error("request failed", "error", err)
	}
	return (*failure)(classified)
}

func (s *server) refuse(w http.ResponseWriter, err error) {
	f := s.classify(err)
	writeJSON(w, f.Status, f)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = huma.DefaultJSONFormat.Marshal(w, body) // it fails only if the client has gone
}

type reply[T any] struct{ Body T }

// operation reads a pattern such as "GET /secrets/{id}". Bodies are not checked
// against their schema: Cloudify's client sends unused keys, and flags as text.
func operation(pattern string, status int) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	limit := int64(maxBodySize)
	if pattern == startUpdate {
		limit += int64(base64.StdEncoding.EncodedLen(archive.MaxSize))
	}
	return huma.Operation{Method: method, Path: path, DefaultStatus: status, SkipValidateBody: true, MaxBodyBytes: limit}
}

// route adds a route that answers with a body.
func route[In, Out any](s *server, pattern string, status int, handle func(context.Context, caller, *In) (Out, error)) {
	huma.Register(s.api, operation(pattern, status), func(ctx context.Context, in *In) (*reply[Out], error) {
		c := callerOf(ctx)
		if err := checkInclude[Out](c.query); err != nil {
			return nil, s.classify(err)
		}
		out, err := handle(ctx, c, in)
		if err != nil {
			return nil, s.classify(err)
		}
		return &reply[Out]{out}, nil
	})
}

type byID struct {
	ID string `path:"id"`
}

type withBody[T any] struct {
	ID   string `path:"id"`
	Body T
}

// routeGet adds the route that reads what an id names.
func routeGet[Out any](s *server, path string, read func(*manager.Access, context.Context, string) (Out, error)) {
	route(s, "GET "+path, http.StatusOK, func(ctx context.Context, c caller, in *byID) (Out, error) { return read(c.Access, ctx, in.ID) })
}

// routeChange adds a route that applies a body to what an id names.
func routeChange[In, Out any](s *server, pattern string, status int, change func(*manager.Access, context.Context, string, In) (Out, error)) {
	route(s, pattern, status, func(ctx context.Context, c caller, in *withBody[In]) (Out, error) {
		return change(c.Access, ctx, in.ID, in.Body)
	})
}

// routeList adds a listing, which the query filters, sorts and pages.
func routeList[T any](s *server, path string, all func(context.Context, caller) ([]T, error)) {
	route(s, "GET "+path, http.StatusOK, func(ctx context.Context, c caller, _ *struct{}) (client.List[T], error) {
		items, err := all(ctx, c)
		if err != nil {
			return client.List[T]{}, err
		}
		return selectPage(items, c.query)
	})
}

type deletion struct {
	ID    string `path:"id"`
	Force bool   `query:"force"`
}

func routeDelete(s *server, path string, remove func(*manager.Access, context.Context, string, bool) error) {
	huma.Register(s.api, operation("DELETE "+path, http.StatusNoContent), func(ctx context.Context, in *deletion) (*struct{}, error) {
		if err := remove(callerOf(ctx).Access, ctx, in.ID, in.Force); err != nil {
			return nil, s.classify(err)
		}
		return nil, nil
	})
}
