package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

const sessionCookie = "cfy_go_session"

// sessions signs browsers in and out. It does so past the gate, so it keeps the audit log itself.
type sessions struct{ *gate }

// credentials start a browser's session, by a password or by a token.
type credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Token    string `json:"token"`
}

func addSessions(g *gate) {
	s := sessions{g}
	g.routeRaw(auth.Anyone, "POST /session", http.StatusOK,
		"Sign in by username and password, or by token, and get a cookie", s.signIn)
	g.routeRaw(auth.SignedIn, "DELETE /session", http.StatusNoContent, "Sign out", s.signOut)
}

func (s sessions) signIn(w http.ResponseWriter, r *http.Request) {
	var request credentials
	if err := s.bodies.read(r.Body, maxSignInSize, &request); err != nil {
		s.refuse(w, fault.New(fault.Invalid, "give username and password, or token: %v", err))
		return
	}
	who, err := s.identifySignIn(r.Context(), request)
	if err == nil {
		err = s.startSession(w, r, who)
	}
	if err != nil {
		s.recordRefusal(r.Context(), callerOf(r.Context()).audit, err)
		s.refuse(w, err)
		return
	}
	writeJSON(w, http.StatusOK, describeUser(s.Auth.Users.Self(who)))
}

func (s sessions) identifySignIn(ctx context.Context, request credentials) (auth.Identity, error) {
	if request.Token != "" {
		return s.Auth.SignIn.ByToken(ctx, request.Token)
	}
	c := callerOf(ctx)
	c.audit.User = request.Username
	return s.Auth.SignIn.ByPassword(ctx, request.Username, request.Password, c.address)
}

func (s sessions) startSession(w http.ResponseWriter, r *http.Request, who auth.Identity) error {
	session, err := s.Auth.Tokens.StartSession(r.Context(), who)
	if err != nil {
		return err
	}
	entry := callerOf(r.Context()).audit
	entry.User, entry.Token, entry.Status = who.Name, session.ID, http.StatusOK
	if err := s.Auth.Audit.Record(r.Context(), entry); err != nil {
		return err
	}
	setCookie(w, r, &http.Cookie{
		Name: sessionCookie, Value: session.Value, Expires: session.Expires, SameSite: http.SameSiteStrictMode,
	})
	return nil
}

func (s sessions) signOut(w http.ResponseWriter, r *http.Request) {
	if who := callerOf(r.Context()).who; who.Token != nil && who.Token.Session {
		if err := s.Auth.Tokens.Delete(r.Context(), who, who.Token.ID); err != nil {
			s.refuse(w, err)
			return
		}
	}
	setCookie(w, r, &http.Cookie{Name: sessionCookie, MaxAge: -1, SameSite: http.SameSiteStrictMode})
	w.WriteHeader(http.StatusNoContent)
}

// setCookie believes a proxy's word that the browser used TLS, as that can only
// make the cookie stricter.
func setCookie(w http.ResponseWriter, r *http.Request, cookie *http.Cookie) {
	cookie.Path, cookie.HttpOnly = "/api/", true
	cookie.Secure = r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	http.SetCookie(w, cookie)
}
