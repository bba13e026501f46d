//go:build browser

package console_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/cfy-go/cfy-go/client"
)

// newProvider signs everyone in as the subject, once they have pressed its link. It is named localhost,
// so that the browser comes back from another site, as it would from a real one.
func (v *visitor) newProvider(subject string) (issuer string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	v.must(err)
	discovery := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}},
	}
	mux := http.NewServeMux()
	server := httptest.NewUnstartedServer(mux)
	issuer = "http://" + strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "localhost", 1)
	discovery.SetIssuer(issuer)
	mux.Handle("/", discovery)
	mux.HandleFunc("GET /auth", func(w http.ResponseWriter, r *http.Request) {
		back := url.Values{"state": {r.FormValue("state")}, "code": {r.FormValue("nonce")}}
		fmt.Fprintf(w, `<!doctype html><link rel="icon" href="data:,"><a href="%s?%s">Allow</a>`,
			r.FormValue("redirect_uri"), back.Encode())
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		claims := fmt.Sprintf(`{"iss": %q, "aud": "console", "sub": %q, "exp": %d, "nonce": %q}`,
			issuer, subject, time.Now().Add(time.Hour).Unix(), r.FormValue("code"))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "unused", "id_token": %q}`, oidctest.SignIDToken(key, "key", oidc.RS256, claims))
	})
	server.Start()
	v.Cleanup(server.Close)
	return issuer
}

func TestSingleSignOnReturnsToThePageThatWasAskedFor(t *testing.T) {
	v := visit(t)
	v.send("POST", "/tenants/shop", "")
	v.send("PUT", "/users", `{"username": "ann", "oidc_subject": "ann-at-the-provider", "role": "sys_admin"}`)
	v.killDaemon()
	v.flags = []string{
		"--oidc-issuer", v.newProvider("ann-at-the-provider"), "--oidc-client-id", "console", "--oidc-public-url", v.url,
	}
	v.startDaemon()
	v.open("/?tenant=shop#/secrets")
	v.press("Use single sign-on")
	v.press("Allow")
	v.see("h1", "Secrets")
	v.see(".bar .tenant", "shop")
	v.see(".bar .account", "ann")
}

func TestSigningInOverTLS(t *testing.T) {
	v, gate := visit(t), t.TempDir()
	p := v.newProxy()
	p.StartTLS()
	// The proxy has made its own certificate.
	_, err := chromedp.Call(v.ctx, security.SetIgnoreCertificateErrors,
		security.SetIgnoreCertificateErrorsParams{Ignore: true})
	v.must(err)
	v.command("install", "-b", "gated", "-d", "gated", "-i", "gate="+gate, "testdata/gated.yaml")
	v.open(p.URL)
	v.signIn()
	held, err := chromedp.Call(v.ctx, network.GetCookies,
		network.GetCookiesParams{URLs: []string{p.URL + client.BasePath}})
	v.must(err)
	if len(held.Cookies) != 1 || !held.Cookies[0].Secure || !held.Cookies[0].HTTPOnly {
		t.Errorf("the browser has the cookies %+v", held.Cookies)
	}
	v.press("Executions")
	v.press("Install")
	v.see(".log .row", "workflow execution succeeded")
	v.press("Sign out")
	v.see("h1", "Sign in")
	v.wantComplaints()
}

func TestASessionExpiresUnderAnOpenDialog(t *testing.T) {
	v := visit(t)
	v.open("/?tenant=default_tenant#/secrets")
	// A session ends with the token that began it. One that ends before the dialog is open is tried again, longer.
	for life := 3; v.read("String(Boolean(window.opened))") != "true"; life *= 2 {
		var token client.Token
		v.must(json.Unmarshal([]byte(v.send("POST", "/tokens", fmt.Sprintf(`{"expiration_date": "+%dsec"}`, life))), &token))
		v.enter("secret", token.Value+"\r")
		v.await("a dialog, or the token's end", token.Expires.String(), `
			[...document.querySelectorAll('main button')].find((e) => e.textContent === 'New secret')?.click();
			return (window.opened = Boolean(document.querySelector('dialog'))) || Date.now() > Date.parse(text)`)
	}
	v.see(".signin .notice", "Your session has ended")
	v.photograph("expired")
	v.signIn()
	v.see("h1", "Secrets")
}

func TestATabFollowsASignInElsewhere(t *testing.T) {
	v := visit(t)
	v.addUser("ann", map[string]string{"default_tenant": "viewer"})
	v.signIn()
	v.see(".side", "Audit log")
	v.read(fmt.Sprintf(`fetch('/api/v3.1/session', { method: 'POST', body: '{"username": "ann", "password": %q}' }); ''`,
		password))
	v.see(".bar .account", "ann")
	v.miss(".side", "Audit log")
}
