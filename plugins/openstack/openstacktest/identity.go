package openstacktest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

const (
	userName = "demo"
	password = "fake-cloud-password"
	region   = "RegionOne"
)

var unauthorized = refuse(http.StatusUnauthorized, "The request you have made requires authentication.")

// services gives each type's path in the catalogue, and its version.
var services = map[string]struct{ path, version string }{
	"compute":       {"/compute/v2.1/", "v2.1"},
	"network":       {"/network/", "v2.0"},
	"block-storage": {"/volume/v3/", "v3.0"},
	"identity":      {"/identity/v3/", "v3.14"},
	"load-balancer": {"/load-balancer/", "v2.0"},
	"image":         {"/image/", "v2.9"},
	"alarming":      {"/alarming/", "v2"},
	"dns":           {"/dns/", "v2"},
	"object-store":  {"/object-store/v1/", "v1"},
}

// User is whom a token stands for. Names are ids too. All projects see the same resources.
type User struct {
	Name, Project string
	Roles         []string
	// Restricted users can make no trust, as an application credential cannot.
	Restricted bool
	// Impersonated is the token of another service's trust, which can neither validate tokens nor make a trust.
	Impersonated bool

	trust string
}

// IssueToken returns one for a user, who needs no password.
func (c *Cloud) IssueToken(user User) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.issue(user)
}

// RevokeToken ends one token.
func (c *Cloud) RevokeToken(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tokens, token)
}

// Orchestrate puts an Orchestration API into the catalogue, by its URL before "/v1".
func (c *Cloud) Orchestrate(url string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.orchestrator = url
}

// Actors lists by name those who have asked for a change.
func (c *Cloud) Actors() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.actors))
}

func (c *Cloud) issue(user User) string {
	token := c.newID()
	c.tokens[token] = user
	return token
}

func addIdentity(c *Cloud) {
	c.routes.HandleFunc("POST /identity/v3/auth/tokens", c.logIn)
	c.routes.HandleFunc("GET /identity/v3/auth/tokens", c.validate)
	c.routes.HandleFunc("GET /identity/v3/auth/catalog", c.showCatalog)
	trusts := &table{path: "/identity/v3/OS-TRUST/trusts", one: "trust", many: "trusts"}
	c.tables[trusts.many] = trusts
	c.routes.HandleFunc("POST "+trusts.path, c.makeTrust)
	c.handleItem("GET", trusts, "", func(_ *http.Request, trust, _ object) (object, *refusal) {
		return trusts.wrap(trust), nil
	})
	c.handleItem("DELETE", trusts, "", func(_ *http.Request, trust, _ object) (object, *refusal) {
		trusts.remove(trust)
		maps.DeleteFunc(c.tokens, func(_ string, user User) bool { return user.trust == trust.ID() })
		return nil, nil
	})
	for _, service := range services {
		c.routes.HandleFunc("GET "+service.path+"{$}", func(w http.ResponseWriter, _ *http.Request) {
			version := object{"id": service.version, "status": "CURRENT"}
			version.Set("version", map[string]string{"v2.1": fmt.Sprint("2.", c.latestCompute), "v3.0": "3.70"}[service.version])
			respond(w, object{"versions": []object{version}}, nil)
		})
	}
}

func (c *Cloud) logIn(w http.ResponseWriter, r *http.Request) {
	auth := bodyOf(r).Object("auth")
	given := auth.Object("identity").Object("password").Object("user")
	user := User{Name: userName, Project: userName, Roles: []string{"member"}}
	known := given.Text("name") == userName && given.Text("password") == password
	if id := auth.Object("scope").Object("OS-TRUST:trust").ID(); id != "" {
		trust, refused := c.tables["trusts"].need(id)
		user = User{Name: trust.Text("trustor_user_id"), Project: trust.Text("project_id"), trust: id}
		for _, role := range trust.Objects("roles") {
			user.Roles = append(user.Roles, role.Text("name"))
		}
		known = known && refused == nil && trust.Text("trustee_user_id") == userName
	}
	if !known {
		respond(w, nil, unauthorized)
		return
	}
	w.Header().Set("X-Subject-Token", c.issue(user))
	w.WriteHeader(http.StatusCreated)
	respond(w, c.describeToken(user), nil)
}

func (c *Cloud) validate(w http.ResponseWriter, r *http.Request) {
	token := r.Header.Get("X-Subject-Token")
	if bearer, known := c.tokens[r.Header.Get("X-Auth-Token")]; !known {
		respond(w, nil, unauthorized)
	} else if bearer.Impersonated {
		respond(w, nil, refuse(http.StatusForbidden, "You are not authorized to perform identity:validate_token."))
	} else if user, known := c.tokens[token]; !known {
		respond(w, nil, refuse(http.StatusNotFound, "Could not find token."))
	} else {
		w.Header().Set("X-Subject-Token", token)
		respond(w, c.describeToken(user), nil)
	}
}

func (c *Cloud) showCatalog(w http.ResponseWriter, r *http.Request) {
	if user, known := c.tokens[r.Header.Get("X-Auth-Token")]; known {
		respond(w, object{"catalog": c.describeToken(user).Object("token")["catalog"]}, nil)
	} else {
		respond(w, nil, unauthorized)
	}
}

func (c *Cloud) describeToken(user User) object {
	var catalog, roles []object
	for name, service := range services {
		endpoint := object{"interface": "public", "region": region, "url": c.url + service.path}
		if name == "object-store" {
			endpoint["url"] = c.url + accountPath
		}
		catalog = append(catalog, object{"type": name, "endpoints": []object{endpoint}})
	}
	if c.orchestrator != "" {
		endpoint := object{"interface": "public", "region": region, "url": c.orchestrator + "/v1/" + user.Project}
		catalog = append(catalog, object{"type": "orchestration", "endpoints": []object{endpoint}})
	}
	for _, name := range user.Roles {
		roles = append(roles, object{"name": name})
	}
	return object{"token": object{
		"catalog": catalog, "user": object{"id": user.Name, "name": user.Name}, "project": object{"id": user.Project},
		"roles": roles, "expires_at": time.Now().Add(time.Hour).UTC(),
	}}
}

func (c *Cloud) makeTrust(w http.ResponseWriter, r *http.Request) {
	user, known := c.tokens[r.Header.Get("X-Auth-Token")]
	wish := bodyOf(r).Object("trust")
	switch {
	case !known:
		respond(w, nil, unauthorized)
	case user.Restricted || user.Impersonated || wish.Text("trustor_user_id") != user.Name:
		respond(w, nil, refuse(http.StatusForbidden, "You are not authorized to perform the requested action."))
	default:
		w.WriteHeader(http.StatusCreated)
		respond(w, object{"trust": c.add(c.tables["trusts"], wish)}, nil)
	}
}
