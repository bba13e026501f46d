package cloudify

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/api/signals"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat"
)

// rig is a manager's API, with a token for each user.
type rig struct {
	testing.TB
	*gate
	store  *store.Store
	tokens map[string]string
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func newRig(tb testing.TB, backend store.Backend) *rig {
	r := &rig{TB: tb, tokens: map[string]string{}}
	var err error
	r.store, err = store.Open(tb.Context(), backend, make([]byte, store.KeySize))
	r.must(err)
	logger := slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	agents := hub.New(hub.Config{Store: store.AgentData{Store: r.store}, Dir: tb.TempDir(), Logger: logger})
	set := plugins.Set{heat.New(), echo}
	m := manager.New(manager.Config{
		Store: r.store, Hub: agents, Workers: 4, Logger: logger,
		Plugins: set, Compiler: dsl.Options{Types: append(set.Types(), component.Types()...)},
		ListenForSignals: func(service *manager.Signals) manager.SignalListener {
			return signals.New(signals.Config{}, service, agents, logger)
		},
	})
	tb.Cleanup(func() { m.Close(); r.must(r.store.Close()) })
	r.gate = Handler(Config{Manager: m, Auth: auth.New(r.store), Logger: logger}).(*gate)
	addSnapshots(r.router, emptyFolder{})
	r.tokens["admin"], err = r.Auth.Tokens.NewAdminToken(tb.Context())
	r.must(err)
	return r
}

// newTeam has a user named after each role in the tenant "team", a second user
// "colleague", a manager "foreigner" in the tenant "other", and "loner" in none.
func newTeam(t *testing.T) *rig {
	r := newRig(t, &storetest.Memory{})
	r.expect(201, "admin", "POST /tenants/team", "")
	r.expect(201, "admin", "POST /tenants/other", "")
	for _, role := range []string{"viewer", "operations", "user", "manager"} {
		r.addUser(role, "team", role)
	}
	r.addUser("colleague", "team", "user")
	r.addUser("foreigner", "other", "manager")
	r.addUser("loner", "", "")
	return r
}

func (r *rig) addUser(name, tenant, role string) {
	r.expect(201, "admin", "PUT /users", `{"username": "`+name+`", "oidc_subject": "`+name+`"}`)
	if tenant != "" {
		r.expect(200, "admin", "PUT /tenants/users",
			`{"username": "`+name+`", "tenant_name": "`+tenant+`", "role": "`+role+`"}`)
	}
	user, err := store.Read(r.Context(), r.store, func(v *store.View) (*store.User, error) { return v.Users().Get(name) })
	r.must(err)
	token, err := r.Auth.Tokens.Create(r.Context(), auth.Identity{User: user}, auth.NewToken{})
	r.must(err)
	r.tokens[name] = token.Value
}

// request is of USER or USER@TENANT, for a line such as "GET /secrets".
func (r *rig) request(as, line, body string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	if !strings.HasPrefix(path, "//") {
		path = "/" + client.BasePath + path
	}
	request := httptest.NewRequestWithContext(r.Context(), method, path[1:], strings.NewReader(body))
	user, tenant, _ := strings.Cut(as, "@")
	request.Header.Set("Authentication-Token", r.tokens[user])
	request.Header.Set("Tenant", tenant)
	request.Header.Set("Content-Type", "application/json")
	return request
}

func (r *rig) serve(request *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	if strings.HasSuffix(request.URL.Path, "/audit/stream") { // which has no end of its own
		ctx, leave := context.WithTimeout(request.Context(), auditPoll/10)
		defer leave()
		request = request.WithContext(ctx)
	}
	r.ServeHTTP(reply, request)
	return reply
}

// expect returns the body of a reply that has a status, and holds each of parts.
func (r *rig) expect(status int, as, line, body string, parts ...string) string {
	r.Helper()
	return r.expectOf(status, r.request(as, line, body), parts...).Body.String()
}

// expectOf takes a part that begins with "!" for one that the reply must lack.
func (r *rig) expectOf(status int, request *http.Request, parts ...string) *httptest.ResponseRecorder {
	r.Helper()
	reply := r.serve(request)
	if reply.Code != status {
		r.Fatalf("%s %s gave %d and not %d: %s", request.Method, request.URL, reply.Code, status, reply.Body)
	}
	for _, part := range parts {
		if text, lacking := strings.CutPrefix(part, "!"); strings.Contains(reply.Body.String(), text) == lacking {
			r.Errorf("%s %s: wanted %s in %s", request.Method, request.URL, part, reply.Body)
		}
	}
	return reply
}

func decode[T any](r *rig, body string) (v T) {
	r.Helper()
	r.must(json.Unmarshal([]byte(body), &v))
	return v
}

const plainBlueprint = `
tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
node_templates:
  box: {type: cloudify.nodes.Root}
`

func (r *rig) zip(blueprint string) string {
	zipped, err := archive.Files{"blueprint.yaml": []byte(blueprint)}.Zip("top")
	r.must(err)
	return string(zipped)
}

// upload is the request to store a blueprint for a deployment.
func (r *rig) upload(as, id, blueprint, deployment string) *http.Request {
	return r.uploadFiles(as, id, archive.Files{"blueprint.yaml": []byte(blueprint)}, client.Upload{For: deployment})
}

func (r *rig) uploadFiles(as, id string, files archive.Files, upload client.Upload) *http.Request {
	params, badParams := json.Marshal(upload)
	zipped, badFiles := files.Zip("top")
	r.must(errors.Join(badParams, badFiles))
	var body strings.Builder
	form := multipart.NewWriter(&body)
	r.must(form.WriteField("params", string(params)))
	r.must(form.WriteField("blueprint_archive", string(zipped)))
	r.must(form.Close())
	request := r.request(as, "PUT /blueprints/"+id, body.String())
	request.Header.Set("Content-Type", form.FormDataContentType())
	return request
}

// install returns the id of an install that has ended.
func (r *rig) install(as, deployment string) string {
	r.Helper()
	id := decode[client.Execution](r,
		r.expect(201, as, "POST /executions", `{"workflow_id": "install", "deployment_id": "`+deployment+`"}`)).ID
	r.expect(200, as, "GET /executions/"+id+"/stream", "", "event: end", "workflow_succeeded")
	return id
}

// emptyFolder lets the tests that walk all routes reach those of snapshots.
type emptyFolder struct{}

func (emptyFolder) Take(context.Context, string) error           { return store.ErrNotFound }
func (emptyFolder) Add(string, io.Reader) error                  { return store.ErrNotFound }
func (emptyFolder) Get(string) (StoredSnapshot, error)           { return StoredSnapshot{}, store.ErrNotFound }
func (emptyFolder) List() ([]StoredSnapshot, error)              { return nil, nil }
func (emptyFolder) Open(string) (*os.File, error)                { return nil, store.ErrNotFound }
func (emptyFolder) Delete(string) error                          { return store.ErrNotFound }
func (emptyFolder) Restore(context.Context, string, bool) error  { return store.ErrNotFound }
func (emptyFolder) Restoring(context.Context) (Restoring, error) { return Restoring{}, nil }
