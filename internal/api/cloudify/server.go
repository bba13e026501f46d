// Package cloudify serves a manager under the routes of Cloudify's API v3.1.
package cloudify

import (
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// Config is what Handler serves.
type Config struct {
	Manager *manager.Manager
	Auth    *auth.Service
	// OIDC is nil if there is no identity provider.
	OIDC *auth.OIDC
	// Operations is nil for an API without snapshots and metrics.
	Operations *Operations
	// Trusted takes each request for the administrator's. It is for a handler
	// that only its own process can reach.
	Trusted bool
	Version string
	Logger  *slog.Logger
}

type server struct {
	Config
	reporter
	mux *http.ServeMux
	api huma.API
	// needs and audited are by the mux's patterns, and are not changed once it serves.
	needs   map[string]auth.Need
	audited map[string]bool
	origins http.CrossOriginProtection
	quotas  quotas
}

// Handler returns the whole API.
func Handler(config Config) http.Handler {
	s := &server{Config: config, reporter: reporter{config.Logger}, mux: http.NewServeMux(), needs: map[string]auth.Need{}, audited: map[string]bool{}}
	s.quotas.users = map[string]*quota{}
	s.api = humago.NewWithPrefix(s.mux, client.BasePath, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0", Info: &huma.Info{Title: "cfy-go", Version: config.Version},
			Servers: []*huma.Server{{URL: client.BasePath}},
			Components: &huma.Components{Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName), SecuritySchemes: map[string]*huma.SecurityScheme{
				"token":    {Type: "apiKey", In: "header", Name: "Authentication-Token"},
				"password": {Type: "http", Scheme: "basic"},
				"session":  {Type: "apiKey", In: "cookie", Name: sessionCookie},
			}},
		},
		Formats: huma.DefaultFormats, DefaultFormat: "application/json", Transformers: []huma.Transformer{project},
	})
	s.api.OpenAPI().Components.Schemas.RegisterTypeAlias(reflect.TypeFor[client.Time](), reflect.TypeFor[*time.Time]())
	s.addStatus()
	s.addManagers()
	s.addSessions()
	s.addOIDC()
	s.addUsers()
	s.addTenants()
	s.addTokens()
	s.addAudit()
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
	s.addOperations()
	s.addConsole()
	s.mount(auth.SignedIn, "/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, fault.New(fault.NotFound, "route %s %s not found", r.Method, r.URL.Path))
	})
	return s
}

// schemaName keeps apart the types of one name in two packages.
func schemaName(t reflect.Type, hint string) string {
	return t.PkgPath()[strings.LastIndexByte(t.PkgPath(), '/')+1:] + huma.DefaultSchemaNamer(t, hint)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = huma.DefaultJSONFormat.Marshal(w, body) // it fails only if the client has gone
}
