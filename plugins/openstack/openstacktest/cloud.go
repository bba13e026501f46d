// Package openstacktest runs a small OpenStack on loopback, for tests that need
// faults which a real cloud does not produce on demand.
//
// It has Keystone, Neutron, Nova, Cinder, Glance, Octavia, Aodh, Designate and Swift, as far
// as the plugins use them, and refuses what they refuse where the order of operations
// matters. It starts with the networks "external" and "private", joined by "router", the
// images "cirros" and "debian", and the flavors "m1.tiny" and "m1.small". Floating IPs
// are loopback addresses. What a real cloud does in the background happens a few
// requests later, so no test depends on the clock.
//
// Others' plugins may use it, but its Go names are not promised.
package openstacktest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// lag is the number of requests that pass before a background change happens.
const lag = 2

type object = cloud.Object

// Cloud is a running fake. It is safe for concurrent use.
type Cloud struct {
	url    string
	routes *http.ServeMux
	closed chan struct{}

	mu       sync.Mutex // guards the fields below, and is held while a request is served
	tables   map[string]*table
	baseline map[string]bool
	tokens   map[string]User
	// actors holds the names of those who have changed something.
	// orchestrator is "" unless the catalogue has one.
	orchestrator  string
	actors        map[string]bool
	requests      []string
	background    []change
	faults        []*Injection
	pageSize      int
	serverFault   string
	latestCompute int
	reclaims      bool
	extensions    []object
	serial        int
}

// change is what happens once a number of requests have arrived.
type change struct {
	due   int
	apply func()
}

// Start runs a cloud until the test ends.
func Start(t testing.TB) *Cloud {
	server := httptest.NewUnstartedServer(nil)
	c := New("http://" + server.Listener.Addr().String())
	server.Config.Handler = c
	server.Start()
	t.Cleanup(func() {
		close(c.closed)
		server.Close()
	})
	return c
}

// New returns a cloud for the caller to serve at url.
func New(url string) *Cloud {
	c := &Cloud{
		url:    url,
		routes: http.NewServeMux(), closed: make(chan struct{}),
		tables: map[string]*table{}, baseline: map[string]bool{}, tokens: map[string]User{}, actors: map[string]bool{},
		latestCompute: 96, extensions: []object{{"alias": "router"}, {"alias": "standard-attr-description"}},
	}
	addIdentity(c)
	addNetwork(c)
	addCompute(c)
	addStorage(c)
	addBalancing(c)
	addAdministration(c)
	addAlarming(c)
	addDNS(c)
	addObjectStorage(c)
	c.Forgive()
	return c
}

// Forgive makes all that there is now part of what the cloud started with.
func (c *Cloud) Forgive() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, table := range c.tables {
		for _, item := range table.items {
			c.baseline[item.ID()] = true
		}
	}
}

// Env returns the variables that lead to the cloud, as NAME=VALUE. They also
// void those that would lead elsewhere, and shorten the settling time.
func (c *Cloud) Env() []string {
	return []string{
		"OS_AUTH_URL=" + c.url + "/identity/v3", "OS_USERNAME=" + userName, "OS_PASSWORD=" + password,
		"OS_PROJECT_NAME=" + userName, "OS_REGION_NAME=" + region, "OS_INTERFACE=public",
		"OS_CLOUD=", "OS_USER_ID=", "OS_APPLICATION_CREDENTIAL_SECRET=", "OPENSTACK_CONFIG_PATH=" + os.DevNull,
		"CFY_GO_SETTLE_TIME=300ms",
	}
}

// Setenv sets the variables of Env until the test ends.
func (c *Cloud) Setenv(t testing.TB) {
	for _, variable := range c.Env() {
		name, text, _ := strings.Cut(variable, "=")
		t.Setenv(name, text)
	}
}

// List returns copies of the resources of a collection, named as in the API's
// replies: "servers", "ports", "floatingips", "security_groups" and so on.
func (c *Cloud) List(collection string) []map[string]any {
	c.mu.Lock()
	defer c.mu.Unlock()
	var copies []map[string]any
	for _, item := range c.tables[collection].items {
		copies = append(copies, value.CloneMap(c.tables[collection].view(item)))
	}
	return copies
}

// Call sends a request as another user of the project would, and waits for what
// it does in the background. It returns the status of the reply.
func (c *Cloud) Call(method, path, body string) int {
	const token = "another user's"
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	r.Header.Set("X-Auth-Token", token)
	c.mu.Lock()
	c.tokens[token] = User{Name: "another", Project: userName}
	c.mu.Unlock()
	defer c.Finish()
	return c.serve(r).Code
}

// Finish ends what the cloud is doing in the background.
func (c *Cloud) Finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; len(c.background) > 0; c.background = c.background[1:] {
		c.background[0].apply()
	}
}

// Leaks describes each resource that the cloud did not start with.
func (c *Cloud) Leaks() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var leaks []string
	for name, table := range c.tables {
		for _, item := range table.items {
			if !c.baseline[item.ID()] {
				leaks = append(leaks, fmt.Sprintf("%s: %s %s", name, item.ID(), item.Text("name")))
			}
		}
	}
	slices.Sort(leaks)
	return leaks
}

// Requests lists those received so far, each as in "POST /compute/v2.1/servers".
func (c *Cloud) Requests() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// serve answers a request as the cloud would with no fault.
func (c *Cloud) serve(r *http.Request) *httptest.ResponseRecorder {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.background) > 0 && c.background[0].due <= len(c.requests) {
		next := c.background[0]
		c.background = c.background[1:]
		next.apply()
	}
	reply := httptest.NewRecorder()
	c.routes.ServeHTTP(reply, r)
	return reply
}

func (c *Cloud) later(apply func()) {
	c.background = append(c.background, change{len(c.requests) + lag, apply})
}

func (c *Cloud) newID() string {
	c.serial++
	return fmt.Sprintf("%08x-0000-4000-8000-000000000000", c.serial)
}

// handler answers with a body, which may be nil, or with a refusal.
type handler func(r *http.Request, body object) (object, *refusal)

// handle adds a route that needs a token.
func (c *Cloud) handle(pattern string, h handler) {
	c.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		user, known := c.tokens[r.Header.Get("X-Auth-Token")]
		if !known {
			respond(w, nil, unauthorized)
			return
		} else if r.Method != http.MethodGet {
			c.actors[user.Name] = true
		}
		body := bodyOf(r)
		if refused := c.checkVersion(r, body); refused != nil {
			respond(w, nil, refused)
			return
		}
		reply, refused := h(r, body)
		respond(w, reply, refused)
	})
}

// handleRaw is handle for a reply that is no JSON object.
func (c *Cloud) handleRaw(pattern string, h http.HandlerFunc) {
	c.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if _, known := c.tokens[r.Header.Get("X-Auth-Token")]; known {
			h(w, r)
		} else {
			respond(w, nil, unauthorized)
		}
	})
}

func bodyOf(r *http.Request) object {
	data, _ := io.ReadAll(r.Body)
	parsed, _ := value.ParseJSON(data)
	if patch, isList := parsed.([]any); isList {
		return object{"patch": patch}
	}
	return cloud.AsObject(parsed)
}

type refusal struct {
	status        int
	code, message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, message: fmt.Sprintf(format, args...)}
}

func respond(w http.ResponseWriter, reply object, refused *refusal) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case refused != nil:
		w.WriteHeader(refused.status)
		reply = object{"error": object{"type": refused.code, "message": refused.message}}
	case reply == nil:
		w.WriteHeader(http.StatusNoContent)
		return
	}
	_ = json.NewEncoder(w).Encode(reply) // w is a recorder, and reply is plain data
}
