package cloudify

import (
	"cmp"
	"io"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// oidcCallback is the route to which the provider sends a browser back.
const oidcCallback = "/session/oidc/callback"

// oidcCookie is Lax, as the browser comes back from the provider's site.
const (
	oidcCookie  = "cfy_go_oidc"
	oidcSeconds = 600
)

// signedInPage goes on from this site. After a redirect that the provider began,
// a browser would hold the session's cookie back.
const signedInPage = `<!doctype html><title>Signed in</title>` +
	`<meta http-equiv="refresh" content="0; url=/"><a href="/">Continue</a>`

type signInMethods struct {
	OIDC bool `json:"oidc"`
}

func addOIDC(g *gate) {
	s := sessions{g}
	routeConstant(g.router, auth.Anyone, "/session/methods", signInMethods{g.OIDC != nil})
	provider := "local"
	if g.OIDC != nil {
		provider = "oidc"
	}
	routeConstant(g.router, auth.SignedIn, "/idp", provider)
	g.routeRaw(auth.Anyone, "GET /session/oidc", http.StatusSeeOther,
		"Send a browser to the identity provider", s.withOIDC(s.beginOIDC))
	g.routeRaw(auth.Anyone, "GET "+oidcCallback, http.StatusOK,
		"Take a browser back from the identity provider", s.withOIDC(s.finishOIDC))
	g.intakeOf("GET " + oidcCallback).filters = true // a provider may add what it likes
}

func (s sessions) withOIDC(step func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.OIDC == nil {
			s.refuse(w, fault.New(fault.NotFound, "identity provider not found: the daemon has no --oidc-issuer"))
		} else if err := step(w, r); err != nil {
			s.refuse(w, err)
		}
	}
}

func (s sessions) beginOIDC(w http.ResponseWriter, r *http.Request) error {
	address, secret, err := s.OIDC.Begin(r.Context(), client.BasePath+oidcCallback)
	if err == nil {
		setCookie(w, r, &http.Cookie{Name: oidcCookie, Value: secret, MaxAge: oidcSeconds, SameSite: http.SameSiteLaxMode})
		http.Redirect(w, r, address, http.StatusSeeOther)
	}
	return err
}

func (s sessions) finishOIDC(w http.ResponseWriter, r *http.Request) error {
	kept, _ := r.Cookie(oidcCookie)
	setCookie(w, r, &http.Cookie{Name: oidcCookie, MaxAge: -1, SameSite: http.SameSiteLaxMode})
	secret := cmp.Or(kept, &http.Cookie{}).Value
	who, err := s.Auth.SignIn.ByOIDC(r.Context(), s.OIDC, client.BasePath+oidcCallback, secret, r.URL.Query())
	if err != nil {
		c := callerOf(r.Context())
		c.note("%v", err)
		s.recordRefusal(r.Context(), c.audit, err)
		return err
	}
	if err = s.startSession(w, r, who); err == nil {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Referrer-Policy", "no-referrer")
		_, _ = io.WriteString(w, signedInPage) // it fails only if the client has gone
	}
	return err
}
