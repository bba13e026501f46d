package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	tokenPrefix    = "ctok-"
	tokensPerUser  = 1000
	maxDescription = 1024
	sessionLength  = 12 * time.Hour
)

// Tokens issues and revokes tokens, and the sessions of browsers.
type Tokens struct{ store *store.Store }

// Token lets its holder act as its user.
type Token struct {
	ID string
	// Value is whole only when the token is issued. Later its secret part is stars.
	Value string
	// User is a name, and Admin tells that it is an administrator's.
	User                         string
	Admin                        bool
	Description                  string
	CreatedAt, Expires, LastUsed time.Time
}

// NewToken asks for a token of the caller's.
type NewToken struct {
	Description string
	// Expires is nil for never.
	Expires *time.Time
}

var errWrongToken = fault.New(fault.Unauthenticated,
	"the token is missing, wrong or expired: the administrator's is admin.token in the daemon's data folder")

func digestOf(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}

// ByToken identifies the holder of a token or a session.
func (s *SignIn) ByToken(ctx context.Context, text string) (who Identity, err error) {
	id, secret, _ := strings.Cut(strings.TrimPrefix(text, tokenPrefix), "-")
	if !validName().MatchString(id) {
		return who, errWrongToken
	}
	err = s.store.View(ctx, func(v *store.View) (err error) {
		if who.Token, err = v.Tokens().Get(id); err == nil {
			who.User, err = v.Users().Acting(who.Token.User)
		}
		return err
	})
	now := time.Now()
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return Identity{}, err
	case err != nil, subtle.ConstantTimeCompare(who.Token.Digest, digestOf(secret)) != 1:
		return Identity{}, errWrongToken
	case who.Token.Expired(now), who.Inactive:
		return Identity{}, errWrongToken
	case now.Sub(who.Token.LastUsed) > noteEvery:
		_ = s.store.Update(ctx, func(tx *store.Tx) error { // a store that takes no writes may still be read
			t, err := tx.Tokens().Get(id)
			if err == nil {
				t.LastUsed = now
				tx.Tokens().Put(t)
			}
			return err
		})
	}
	return who, nil
}

// issue stores t under a new secret, and clears away the tokens that have expired,
// and one that it replaces with its sessions.
func (s *Tokens) issue(ctx context.Context, user *store.User, t store.Token) (Token, error) {
	secret := rand.Text()
	t.User, t.Digest, t.CreatedAt = user.Name, digestOf(secret), time.Now()
	shown := showToken(&t, user)
	shown.Value = tokenPrefix + t.ID + "-" + secret
	return shown, s.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Users().Owner(user.ID()); err != nil { // or the next user of that name would own the token
			return err
		}
		all, err := tx.Tokens().List()
		held := 0
		for _, other := range all {
			if other.Expired(t.CreatedAt) || other.ID == t.ID || other.From == t.ID {
				tx.Tokens().Delete(other)
			} else if other.User == t.User {
				held++
			}
		}
		if held >= tokensPerUser && t.ID != store.Admin {
			return fault.New(fault.Conflict, "user %q has %d tokens and sessions, which is the most: delete some", t.User, held)
		}
		tx.Tokens().Put(&t)
		return err
	})
}

func newTokenID() string { return strings.ToLower(rand.Text()[:12]) }

// NewAdminToken returns the token for a data folder, and revokes the last.
func (s *Tokens) NewAdminToken(ctx context.Context) (string, error) {
	t, err := s.issue(ctx, &store.User{Name: store.Admin}, store.Token{ID: store.Admin, Description: "admin.token"})
	return t.Value, err
}

// noLongerThan keeps a token that expires from making one that outlasts it.
func noLongerThan(parent *store.Token, expires time.Time) time.Time {
	if parent != nil && parent.Final && (expires.IsZero() || parent.Expires.Before(expires)) {
		return parent.Expires
	}
	return expires
}

// Create makes a token of the caller's.
func (s *Tokens) Create(ctx context.Context, who Identity, request NewToken) (Token, error) {
	var expires time.Time
	if request.Expires != nil {
		expires = *request.Expires
		if !expires.After(time.Now()) {
			return Token{}, fault.New(fault.Invalid, "expiration_date has passed")
		}
	}
	if len(request.Description) > maxDescription {
		return Token{}, fault.New(fault.Invalid, "a description has at most %d bytes", maxDescription)
	}
	expires = noLongerThan(who.Token, expires)
	return s.issue(ctx, who.User, store.Token{
		ID: newTokenID(), Description: request.Description, Expires: expires, Final: !expires.IsZero(),
	})
}

// StartSession makes the token that a browser keeps in a cookie.
func (s *Tokens) StartSession(ctx context.Context, who Identity) (Token, error) {
	session := store.Token{
		ID: newTokenID(), Description: "browser session", Session: true,
		Expires: noLongerThan(who.Token, time.Now().Add(sessionLength)),
	}
	if parent := who.Token; parent != nil && parent.Session { // which must not prolong itself
		return Token{}, fault.New(fault.Unauthenticated, "a session cannot begin another: sign in again")
	} else if parent != nil {
		session.From, session.Final = parent.ID, parent.Final
		noteLogin(ctx, s.store, who.User) // a program's use of the token is no sign-in, so none has been noted
	}
	return s.issue(ctx, who.User, session)
}

func readToken(v *store.View, who Identity, id string) (*store.Token, error) {
	t, err := v.Tokens().Get(id)
	if err == nil && !who.Admin && t.User != who.Name {
		return nil, fmt.Errorf("token %q %w", id, store.ErrNotFound)
	}
	return t, err
}

// Get returns one of the caller's, or for an administrator, anyone's.
func (s *Tokens) Get(ctx context.Context, who Identity, id string) (Token, error) {
	return store.Read(ctx, s.store, func(v *store.View) (Token, error) {
		t, err := readToken(v, who, id)
		if err != nil {
			return Token{}, err
		}
		user, err := v.Users().Acting(t.User)
		if err != nil {
			return Token{}, err
		}
		return showToken(t, user), nil
	})
}

// List lists those that Get returns.
func (s *Tokens) List(ctx context.Context, who Identity) ([]Token, error) {
	return store.Read(ctx, s.store, func(v *store.View) (shown []Token, err error) {
		all, err := v.Tokens().List()
		for _, t := range all {
			if !who.Admin && t.User != who.Name {
				continue
			}
			user, err := v.Users().Acting(t.User)
			if err != nil {
				return nil, err
			}
			shown = append(shown, showToken(t, user))
		}
		return shown, err
	})
}

// Delete revokes one that Get returns, with the sessions that it began.
func (s *Tokens) Delete(ctx context.Context, who Identity, id string) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		if _, err := readToken(&tx.View, who, id); err != nil {
			return err
		}
		return revoke(tx, func(t *store.Token) bool { return t.ID == id || t.From == id })
	})
}

func revoke(tx *store.Tx, doomed func(*store.Token) bool) error {
	all, err := tx.Tokens().List()
	for _, t := range all {
		if doomed(t) {
			tx.Tokens().Delete(t)
		}
	}
	return err
}

func showToken(t *store.Token, user *store.User) Token {
	return Token{
		ID: t.ID, Value: tokenPrefix + t.ID + "-********", User: t.User, Admin: user.Admin, Description: t.Description,
		CreatedAt: t.CreatedAt, Expires: t.Expires, LastUsed: t.LastUsed,
	}
}
