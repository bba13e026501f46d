package cloudify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

func (r *rig) withPassword(name, password, address string) *http.Request {
	request := r.request("", "GET /user", "")
	request.SetBasicAuth(name, password)
	request.RemoteAddr = address + ":1"
	return request
}

func TestGuessesAreLimitedAndLockNobodyElseOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTeam(t)
		r.expect(200, "admin", "POST /users/user", `{"password": "correct"}`)
		r.expectOf(200, r.withPassword("user", "correct", "192.0.2.1"))
		for i := range 5 {
			r.expectOf(401, r.withPassword("viewer", "guess", fmt.Sprintf("[2001:db8::%d]", i)))
		}
		r.expectOf(429, r.withPassword("viewer", "guess", "[2001:db8::9]"))
		for range 5 {
			r.expectOf(401, r.withPassword("user", "guess", "192.0.2.2"))
		}
		r.expectOf(429, r.withPassword("user", "correct", "192.0.2.2"), "too_many_requests_error")
		r.expectOf(200, r.withPassword("user", "correct", "192.0.2.1"), `"is_locked":true`)
		r.expect(200, "admin", "GET /audit?creator_name=user&status=401", "", `"total":5`, "192.0.2.2", "!guess")
		time.Sleep(time.Minute)
		r.expectOf(200, r.withPassword("user", "correct", "192.0.2.2"))

		r.expect(403, "user", "POST /users/user", `{"password": "stolen"}`, "current_password")
		r.expect(403, "user", "POST /users/user", `{"role": "sys_admin"}`)
		r.expect(403, "user", "POST /users/admin", `{"password": "stolen", "current_password": "correct"}`)
		r.expect(200, "user", "POST /users/user", `{"password": "changed", "current_password": "correct"}`)
		r.expectOf(401, r.withPassword("user", "correct", "192.0.2.1"))
		r.expectOf(401, r.withPassword("viewer", "", "192.0.2.1"))
	})
}

func TestTokensExpireAndFollowTheirUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newTeam(t)
		brief := decode[client.Token](r, r.expect(200, "user", "POST /tokens", `{"expiration_date": "+1h"}`))
		r.tokens["brief"] = brief.Value
		r.tokens["offspring"] = decode[client.Token](r, r.expect(200, "brief", "POST /tokens", "")).Value
		r.tokens["browser"] = cookieOf(r.expectOf(200, r.request("", "POST /session", `{"token": "`+brief.Value+`"}`)),
			sessionCookie).Value
		r.expect(200, "browser", "POST /tokens", "", brief.Expires.String())
		r.expect(200, "offspring", "GET /tokens", "", brief.ID, "!"+brief.Value, "!colleague")
		r.expect(404, "colleague", "DELETE /tokens/"+brief.ID, "")
		time.Sleep(time.Hour)
		r.expect(401, "brief", "GET /user", "")
		r.expect(401, "offspring", "GET /user", "")

		r.expect(200, "admin", "POST /users/active/user", `{"action": "deactivate"}`)
		r.expect(401, "user", "GET /user", "")
		r.expect(400, "admin", "POST /users/active/admin", `{"action": "deactivate"}`)
		r.expect(400, "admin", "DELETE /users/viewer", "", "still in")
		r.expect(204, "admin", "DELETE /tenants/users", `{"username": "viewer", "tenant_name": "team"}`)
		r.expect(403, "viewer@team", "GET /blueprints", "")
		r.expect(204, "admin", "DELETE /users/viewer", "")
		r.expect(201, "admin", "PUT /users", `{"username": "viewer", "oidc_subject": "another"}`)
		r.expect(401, "viewer", "GET /user", "")
	})
}

func TestASessionIsACookieThatNoOtherSiteCanUse(t *testing.T) {
	r := newTeam(t)
	cookie := cookieOf(r.expectOf(200, r.request("", "POST /session", `{"token": "`+r.tokens["user"]+`"}`), "!ctok"),
		sessionCookie)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
		t.Errorf("the cookie is %v", cookie)
	}
	from := func(site, line, body string) *http.Request {
		request := r.request("", line, body)
		request.AddCookie(cookie)
		request.Header.Set("Sec-Fetch-Site", site)
		return request
	}
	r.expectOf(403, from("same-site", "PUT /secrets/key", `{"value": "x"}`))
	r.expectOf(403, from("cross-site", "POST /session", `{"token": "`+r.tokens["user"]+`"}`))
	r.expectOf(200, from("same-origin", "PUT /secrets/key?_tenant=team", `{"value": "x"}`))
	r.expectOf(200, from("same-origin", "POST /tokens", `{"expiration_date": "2999-01-01"}`), "2999")
	r.expectOf(204, from("same-origin", "DELETE /session", ""))
	r.expectOf(401, from("same-origin", "GET /user", ""))
	r.expect(400, "", "POST /session", `{"token": "`+strings.Repeat("x", maxSignInSize)+`"}`)
}

func TestASessionEndsWithItsTokenAndBeginsNoOther(t *testing.T) {
	r := newTeam(t)
	for _, user := range []string{"admin", "user"} {
		r.tokens[user+"'s"] = cookieOf(r.expectOf(200, r.request("", "POST /session", `{"token": "`+r.tokens[user]+`"}`)),
			sessionCookie).Value
	}
	r.expect(401, "", "POST /session", `{"token": "`+r.tokens["user's"]+`"}`)
	r.expect(204, "user's", "DELETE /tokens/"+strings.Split(r.tokens["user"], "-")[1], "")
	r.expect(401, "user's", "GET /user", "")
	r.expect(200, "admin's", "GET /user", "")
	_, err := r.Auth.Tokens.NewAdminToken(t.Context())
	r.must(err)
	r.expect(401, "admin's", "GET /user", "")
}

func TestATenantIsConfinedOnceAnOrdinaryUserMayChangeIt(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "admin", "PUT /tenants/users",
		`{"username": "loner", "tenant_name": "default_tenant", "role": "viewer"}`, `"trusted":true`)
	r.expect(200, "admin", "PATCH /tenants/users",
		`{"username": "loner", "tenant_name": "default_tenant", "role": "operations"}`, `"trusted":false`)
	r.expect(204, "admin", "DELETE /tenants/users", `{"username": "loner", "tenant_name": "default_tenant"}`)
	r.expect(200, "admin", "GET /tenants/default_tenant", "", `"trusted":false`)
	r.expect(200, "admin", "POST /tenants/team/trust", `{"trusted": true}`, `"trusted":true`)
	r.expect(200, "viewer", "GET /tenants", "", "team", `"groups":{}`, "!other", "!colleague")
	r.expect(400, "admin", "DELETE /tenants/team", "", "still has users")
}

func TestAStreamGoesOnFromItsLastEvent(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b"}`)
	id := r.install("user", "d")
	request := r.request("viewer", "GET /executions/"+id+"/stream", "")
	request.Header.Set("Last-Event-ID", "1")
	r.expectOf(200, request, "event: event\nid: 2\n", "!workflow_started", "event: end")
	r.expect(200, "viewer", "GET /events?_sort=-timestamp&_size=1&execution_id="+id, "", "workflow_succeeded")
	for range openStreams {
		_, err := r.quotas.openStream("viewer")
		r.must(err)
	}
	r.expectOf(429, request)
}

func TestTheOpenAPIDocumentHasEachRoute(t *testing.T) {
	r := newTeam(t)
	document := decode[struct {
		Paths map[string]map[string]struct {
			Role string `json:"x-least-role"`
		}
	}](r, r.expect(200, "viewer", "GET //api/v3/openapi.json", ""))
	for pattern, need := range r.needs {
		if method, path, inAPI := strings.Cut(pattern, " "+client.BasePath); inAPI &&
			document.Paths[path][strings.ToLower(method)].Role != leastRoles[need] {
			t.Errorf("%s is missing", pattern)
		}
	}
}

func TestSecretsAreImportedFromCloudifysExport(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/old", `{"value": "kept"}`)
	r.expect(200, "admin", "POST /secrets/share/import", `{"tenant_map": {"was": "team"}, "secrets_list": [
		{"key": "new", "value": "marker", "tenant_name": "was", "visibility": "tenant",
			"is_hidden_value": true, "encrypted": false},
		{"key": "old", "value": "lost", "tenant_name": "team"},
		{"key": "astray", "value": "marker", "tenant_name": "gone"}]}`,
		`"colliding_secrets":{"team":["old"]}`, `"2":{"astray":"there is no tenant`, "!marker")
	r.expect(200, "manager", "GET /secrets/new", "", "marker", `"is_hidden_value":true`)
	r.expect(200, "manager", "GET /secrets/old", "", "kept")
	r.expect(400, "admin", "POST /secrets/share/import",
		`{"secrets_list": [{"key": "k", "value": "sealed", "encrypted": true}]}`, "give its passphrase")
}

func TestTheAuditLogIsFollowedUntilTheRightToItEnds(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "admin", "POST /users/loner", `{"role": "sys_admin"}`)
	r.expect(200, "user", "PUT /secrets/early", `{"value": "text"}`)
	server := httptest.NewServer(r)
	defer server.Close()
	reply, err := server.Client().Do(&http.Request{
		URL: &url.URL{
			Scheme: "http", Host: server.Listener.Addr().String(), Path: client.BasePath + "/audit/stream",
			RawQuery: "creator_name=user&since=2000-01-01",
		},
		Header: http.Header{"Authentication-Token": {r.tokens["loner"]}},
	})
	r.must(err)
	defer reply.Body.Close()
	r.expect(200, "user", "PUT /secrets/late", `{"value": "text"}`)
	var paths []string
	for entries := json.NewDecoder(reply.Body); entries.More(); {
		var e client.AuditEntry
		r.must(entries.Decode(&e))
		if paths = append(paths, e.Path); len(paths) == 2 {
			r.expect(200, "admin", "POST /users/loner", `{"role": "default"}`)
		}
	}
	if !slices.Equal(paths, []string{"/secrets/early", "/secrets/late"}) {
		t.Errorf("got %v", paths)
	}
}

func TestASessionThatATokenBeginsIsASignIn(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "admin", "GET /user", "", `"last_login_at":null`)
	r.expect(200, "stranger", "POST /session", `{"token": "`+r.tokens["admin"]+`"}`)
	r.expect(200, "admin", "GET /user", "", `"last_login_at":"2`)
}
