package openstacktest

import (
	"fmt"
	"net/http"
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
}

func addIdentity(c *Cloud) {
	c.routes.HandleFunc("POST /identity/v3/auth/tokens", c.logIn)
	for _, service := range services {
		c.routes.HandleFunc("GET "+service.path+"{$}", func(w http.ResponseWriter, _ *http.Request) {
			version := object{"id": service.version, "status": "CURRENT"}
			version.Set("version", map[string]string{"v2.1": fmt.Sprint("2.", c.latestCompute), "v3.0": "3.70"}[service.version])
			respond(w, object{"versions": []object{version}}, nil)
		})
	}
}

func (c *Cloud) logIn(w http.ResponseWriter, r *http.Request) {
	user := bodyOf(r).Object("auth").Object("identity").Object("password").Object("user")
	if user.Text("name") != userName || user.Text("password") != password {
		respond(w, nil, unauthorized)
		return
	}
	var catalog []object
	for name, service := range services {
		endpoint := object{"interface": "public", "region": region, "url": c.url + service.path}
		catalog = append(catalog, object{"type": name, "endpoints": []object{endpoint}})
	}
	token := c.newID()
	c.tokens[token] = true
	w.Header().Set("X-Subject-Token", token)
	w.WriteHeader(http.StatusCreated)
	respond(w, object{
		"token": object{"catalog": catalog, "project": object{"id": userName}, "expires_at": time.Now().Add(time.Hour).UTC()},
	}, nil)
}
