// Package cloudify is the adapter that serves the manager's services under the routes of Cloudify's
// API v3.1. It translates requests, records and refusals, and decides nothing.
//
// Each request passes the gate (gate.go), which finds its principal. A file for each subject then
// has the routes, and the functions that describe that subject's records in the types of client.
package cloudify

import (
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

// Config is what Handler serves.
type Config struct {
	Manager *manager.Manager
	Auth    *auth.Service
	// OIDC is nil if there is no identity provider.
	OIDC *auth.OIDC
	// Operations is nil for an API without snapshots and metrics.
	Operations *Operations
	// Keystone is nil unless the daemon serves Heat's API.
	Keystone *keystone.Client
	// Trusted takes each request for the administrator's. It is for a handler
	// that only its own process can reach.
	Trusted bool
	Version string
	Logger  *slog.Logger
}

// Handler returns the whole API.
func Handler(config Config) http.Handler {
	r := newRouter(config.Version, config.Logger)
	g := &gate{Config: config, router: r, quotas: quotas{users: map[string]*quota{}}}
	m := config.Manager
	addStatus(r, m, config.Version)
	addManagers(r, m)
	addSessions(g)
	addOIDC(g)
	addUsers(r, config.Auth.Users)
	addUserGroups(r, config.Auth.Groups)
	addTenants(r, config.Auth.Tenants)
	addTokens(r, config.Auth.Tokens)
	addAudit(r, config.Auth.Audit)
	addAuditStream(g)
	addBlueprints(r, m)
	addIcons(r, m.Blueprints)
	addPlugins(r, m)
	addPluginUpdates(r, m.PluginUpdates)
	addDeployments(r, m)
	addSites(r, m.Sites)
	addFilters(r, client.FilteredBlueprints, m.BlueprintFilters)
	addFilters(r, client.FilteredDeployments, m.DeploymentFilters)
	addDependencies(r, m.Dependencies)
	addGroups(r, m.Groups)
	addExecutionGroups(r, m)
	addUpdates(r, m)
	addHooks(r, m.Hooks)
	addDeploymentSnapshots(r, m.Snapshots)
	addExports(r, m.Exports)
	addEstates(r, m)
	addTakeovers(r, m.Takeovers, config.Keystone)
	addNodes(r, m.Nodes)
	addInstances(r, m.Instances)
	addOrphans(r, m.Orphans)
	addExecutions(r, m)
	addEvents(r, m)
	addEventDeletion(r, m.Events)
	addTasks(r, m)
	addModifications(r, m.Executions)
	addStream(g)
	addSecrets(r, m.Secrets)
	addAgents(r, m.Agents)
	addSchedules(r, m.Schedules)
	addPolicies(r, m.Policies)
	if config.Operations != nil {
		addOperations(r, config.Operations)
	}
	addConsole(r, m)
	addHabits(r)
	addAbsent(r)
	r.mount(auth.SignedIn, "/", func(w http.ResponseWriter, request *http.Request) {
		r.refuse(w, fault.New(fault.NotFound, "route %s %s not found", request.Method, request.URL.Path))
	})
	return g
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = huma.DefaultJSONFormat.Marshal(w, body) // it fails only if the client has gone
}
