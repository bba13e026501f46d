package cloudify

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
)

func TestOnlyTheProvidersWordForThisSignInStartsASession(t *testing.T) {
	r := newTeam(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	r.must(err)
	forged, err := rsa.GenerateKey(rand.Reader, 2048)
	r.must(err)
	discovery := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}},
	}
	// The code stands for what a provider would remember: it is the challenge and the token.
	mux := http.NewServeMux()
	mux.Handle("/", discovery)
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, request *http.Request) {
		granted, _ := url.ParseQuery(request.FormValue("code"))
		if granted.Get("challenge") != oauth2.S256ChallengeFromVerifier(request.FormValue("code_verifier")) {
			writeJSON(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
			return
		}
		writeJSON(w, http.StatusOK, map[string]string{"access_token": "unused", "id_token": granted.Get("token")})
	})
	provider := httptest.NewServer(mux)
	defer provider.Close()
	discovery.SetIssuer(provider.URL)
	r.OIDC, err = auth.NewOIDC(auth.OIDCConfig{
		Issuer: provider.URL, ClientID: "daemon", PublicURL: "http://127.0.0.1", Claim: "email", GroupsClaim: "teams",
	}, "")
	r.must(err)

	r.expect(201, "admin", "POST /user-groups", `{"group_name": "ops", "oidc_group": "/staff/ops"}`)
	r.expect(200, "admin", "PUT /tenants/user-groups", `{"group_name": "ops", "tenant_name": "other", "role": "user"}`)

	for _, c := range []struct {
		name   string
		status int
		claims map[string]any
	}{
		{"a member", 200, map[string]any{"teams": []any{"unknown", "/staff/ops"}}},
		{"a user", 200, nil},
		{"a member", 200, map[string]any{"teams": "/staff/ops"}},
		{"a user who names the group", 200, map[string]any{"teams": []any{"ops", ""}}},
		{"nobody's subject", 403, map[string]any{"email": "stranger"}},
		{"an address that is not verified", 401, map[string]any{"email_verified": false}},
		{"another client", 401, map[string]any{"aud": "other"}},
		{"another sign-in", 401, map[string]any{"nonce": "other"}},
		{"an old token", 401, map[string]any{"exp": int64(1)}},
		{"another key", 401, nil},
		{"another browser", 401, nil},
	} {
		begun := r.expectOf(303, r.request("", "GET /session/oidc", ""))
		address, err := url.Parse(begun.Header().Get("Location"))
		r.must(err)
		asked := address.Query()
		claims := map[string]any{
			"iss": provider.URL, "aud": "daemon", "sub": "1", "exp": time.Now().Unix() + 3600, "nonce": asked.Get("nonce"),
			"email": "viewer", "email_verified": true,
		}
		maps.Copy(claims, c.claims)
		var signer crypto.PrivateKey = key
		if c.name == "another key" {
			signer = forged
		}
		code := url.Values{
			"challenge": {asked.Get("code_challenge")},
			"token":     {oidctest.SignIDToken(signer, "key", oidc.RS256, value.SpacedJSON(claims))},
		}
		back := r.request("", "GET "+oidcCallback+"?"+url.Values{"state": {asked.Get("state")},
			"code": {code.Encode()}}.Encode(), "")
		if c.name != "another browser" {
			back.AddCookie(cookieOf(begun, oidcCookie))
		}
		switch session := cookieOf(r.expectOf(c.status, back), sessionCookie); {
		case (session != nil) != (c.status == 200):
			t.Errorf("%s got the session %v", c.name, session)
		case session != nil:
			r.tokens["browser"] = session.Value
			r.expect(200, "browser", "GET /user", "", `"username":"viewer"`)
			// What the provider last said holds for the user's older tokens too.
			r.expect(map[bool]int{true: 200, false: 403}[c.name == "a member"], "viewer@other", "GET /secrets", "")
		}
	}
}

func cookieOf(reply *httptest.ResponseRecorder, name string) *http.Cookie {
	cookies := reply.Result().Cookies()
	if i := slices.IndexFunc(cookies, func(c *http.Cookie) bool { return c.Name == name }); i >= 0 {
		return cookies[i]
	}
	return nil
}
