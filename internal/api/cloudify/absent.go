package cloudify

import (
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// addAbsent answers for the parts of Cloudify that have no meaning here. What only asks whether there
// are any is told that there are none. All else is told what to do instead.
func addAbsent(r *router) {
	none := newList([]struct{}{}, client.Pagination{Size: defaultPageSize})
	for _, path := range []string{"/license", "/secrets-providers", "/log-bundles"} {
		routeConstant(r, auth.SignedIn, path, none)
	}
	routeConstant(r, auth.SignedIn, "/license-check", "OK")
	routeConstant(r, auth.SignedIn, "/ldap", "disabled")

	const (
		settings = `settings are flags of "cfy-go serve", or lines of its --config file: change them there, and restart it`
		bus      = `the brokers are those that "cfy-go serve --bus" names: change that on each manager`
		roles    = "the roles are fixed: viewer, operations, user and manager in a tenant, and sys_admin. " +
			"GET /openapi.json names the least role of each route"
		providers = "there are no providers: " + noProviders
		bundles   = "there are no log bundles: the daemon logs to standard error, which journalctl or the container's " +
			`log has, and "events list" has what an execution did`
		modifications = `a deployment is modified only by a workflow: run "executions start scale". ` +
			"A scale-out that fails takes itself back, and any other can be resumed"
	)
	for path, advice := range map[string]string{
		"/license":  "cfy-go needs no licence, and keeps none: leave this step out",
		"/contacts": "cfy-go needs no registration: leave this step out",
		"/ldap": `LDAP is not supported: put an OpenID Connect provider in front of it, give that to "cfy-go serve ` +
			`--oidc-issuer", and map its groups with "cfy-go user-groups create NAME --oidc-group GROUP"`,
		"/secrets-providers": providers, "/secrets-providers/": providers,
		"/log-bundles/": bundles,
		"/maintenance/": "there is no maintenance mode: a snapshot needs none, " +
			"and a daemon can be stopped at any time, as its executions go on when it is back",
		"/config/": settings, "/provider/context": settings,
		"/permissions": roles, "/permissions/": roles,
		"/brokers": bus, "/brokers/": bus,
		"/db-nodes":  `the database is the one that "cfy-go serve --store" names: change that on each manager`,
		"/managers/": "a manager leaves the cluster when it stops, or when its lease ends: stop its daemon",
		"/agents": "the daemon makes and renews its own certificates: " +
			`to give agents a new authority, run the workflow install_new_agents`,
		"/plugins/{id}":             "a plugin is installed where it first runs, on a manager or agent: leave this step out",
		"/deployment-modifications": modifications, "/deployment-modifications/": modifications,
	} {
		r.mount(auth.SignedIn, client.BasePath+path, func(w http.ResponseWriter, _ *http.Request) {
			r.refuse(w, fault.New(fault.WrongState, "%s", advice))
		})
	}
}
