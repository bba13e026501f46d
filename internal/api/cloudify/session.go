package cloudify

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

const sessionCookie = "cfy_go_session"

// credentials start a browser's session, by a password or by a token.
type credentials struct {
	Username string `json:"username"`
	Password string `json:"password"`
	Token    string `json:"token"`
}

func (s *server) addSessions() {
	s.routeRaw(auth.Anyone, "POST /session", http.StatusOK, "Sign in by username and password, or by token, and get a cookie", s.signIn)
	s.routeRaw(auth.SignedIn, "DELETE /session", http.StatusNoContent, "Sign out", s.signOut)
}

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	var request credentials
	if json.NewDecoder(http.MaxBytesReader(w, r.Body, maxSignInSize)).Decode(&request) != nil {
		s.refuse(w, fault.New(fault.Invalid, "give username and password, or token, as JSON of at most %d KiB", maxSignInSize>>10))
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
	writeJSON(w, http.StatusOK, s.Auth.Describe(who.User))
}

func (s *server) identifySignIn(ctx context.Context, request credentials) (auth.Identity, error) {
	if request.Token != "" {
		return s.Auth.ByToken(ctx, request.Token)
	}
	c := callerOf(ctx)
	c.audit.User = request.Username
	return s.Auth.ByPassword(ctx, request.Username, request.Password, c.address)
}

func (s *server) startSession(w http.ResponseWriter, r *http.Request, who auth.Identity) error {
	session, err := s.Auth.StartSession(r.Context(), who)
	if err != nil {
		return err
	}
	entry := callerOf(r.Context()).audit
	entry.User, entry.Token, entry.Status = who.Name, session.ID, http.StatusOK
	if err := s.Auth.Record(r.Context(), entry); err != nil {
		return err
	}
	setCookie(w, r, &http.Cookie{Name: sessionCookie, Value: session.Value, Expires: session.Expires.Time, SameSite: http.SameSiteStrictMode})
	return nil
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) {
	if who := callerOf(r.Context()).who; who.Token != nil && who.Token.Session {
		if err := s.Auth.DeleteToken(r.Context(), who, who.Token.ID); err != nil {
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
	cookie.Path, cookie.HttpOnly, cookie.Secure = "/api/", true, r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
	http.SetCookie(w, cookie)
}
