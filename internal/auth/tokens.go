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

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	tokenPrefix    = "ctok-"
	tokensPerUser  = 1000
	maxDescription = 1024
	sessionLength  = 12 * time.Hour
)

var errWrongToken = fault.New(fault.Unauthenticated, "the token is missing, wrong or expired: the administrator's is admin.token in the daemon's data folder")

func digestOf(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}

// ByToken identifies the holder of a token or a session.
func (s *Service) ByToken(ctx context.Context, text string) (who Identity, err error) {
	id, secret, _ := strings.Cut(strings.TrimPrefix(text, tokenPrefix), "-")
	if !validName.MatchString(id) {
		return who, errWrongToken
	}
	err = s.store.View(ctx, func(v *store.View) (err error) {
		if who.Token, err = v.Tokens().Get(id); err == nil {
			who.User, err = v.Users().Get(who.Token.User)
		}
		return err
	})
	now := time.Now()
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return Identity{}, err
	case err != nil || subtle.ConstantTimeCompare(who.Token.Digest, digestOf(secret)) != 1 || who.Token.Expired(now) || who.Inactive:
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
func (s *Service) issue(ctx context.Context, user *store.User, t store.Token) (client.Token, error) {
	secret := rand.Text()
	t.User, t.Digest, t.CreatedAt = user.Name, digestOf(secret), time.Now()
	described := describeToken(&t, user)
	described.Value = tokenPrefix + t.ID + "-" + secret
	return described, s.store.Update(ctx, func(tx *store.Tx) error {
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
func (s *Service) NewAdminToken(ctx context.Context) (string, error) {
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

// CreateToken makes a token of the caller's.
func (s *Service) CreateToken(ctx context.Context, who Identity, request client.NewToken) (client.Token, error) {
	var expires time.Time
	if request.Expires != "" {
		var err error
		if expires, err = schedule.ParseTime(request.Expires, time.Now().UTC()); err != nil {
			return client.Token{}, fault.New(fault.Invalid, "expiration_date: %v", err)
		} else if !expires.After(time.Now()) {
			return client.Token{}, fault.New(fault.Invalid, "expiration_date has passed")
		}
	}
	if len(request.Description) > maxDescription {
		return client.Token{}, fault.New(fault.Invalid, "a description has at most %d bytes", maxDescription)
	}
	expires = noLongerThan(who.Token, expires)
	return s.issue(ctx, who.User, store.Token{ID: newTokenID(), Description: request.Description, Expires: expires, Final: !expires.IsZero()})
}

// StartSession makes the token that a browser keeps in a cookie.
func (s *Service) StartSession(ctx context.Context, who Identity) (client.Token, error) {
	session := store.Token{ID: newTokenID(), Description: "browser session", Session: true, Expires: noLongerThan(who.Token, time.Now().Add(sessionLength))}
	if parent := who.Token; parent != nil && parent.Session { // which must not prolong itself
		return client.Token{}, fault.New(fault.Unauthenticated, "a session cannot begin another: sign in again")
	} else if parent != nil {
		session.From, session.Final = parent.ID, parent.Final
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

// Token returns one of the caller's, or for an administrator, anyone's.
func (s *Service) Token(ctx context.Context, who Identity, id string) (client.Token, error) {
	return store.Read(ctx, s.store, func(v *store.View) (client.Token, error) {
		t, err := readToken(v, who, id)
		if err != nil {
			return client.Token{}, err
		}
		user, err := v.Users().Get(t.User)
		if err != nil {
			return client.Token{}, err
		}
		return describeToken(t, user), nil
	})
}

// Tokens lists those that Token returns.
func (s *Service) Tokens(ctx context.Context, who Identity) ([]client.Token, error) {
	return store.Read(ctx, s.store, func(v *store.View) (described []client.Token, err error) {
		all, err := v.Tokens().List()
		for _, t := range all {
			if !who.Admin && t.User != who.Name {
				continue
			}
			user, err := v.Users().Get(t.User)
			if err != nil {
				return nil, err
			}
			described = append(described, describeToken(t, user))
		}
		return described, err
	})
}

// DeleteToken revokes one that Token returns, with the sessions that it began.
func (s *Service) DeleteToken(ctx context.Context, who Identity, id string) error {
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

func describeToken(t *store.Token, user *store.User) client.Token {
	return client.Token{
		ID: t.ID, Value: tokenPrefix + t.ID + "-********", User: t.User, Role: systemRole(user), Description: t.Description,
		CreatedAt: client.Time{Time: t.CreatedAt}, Expires: client.Time{Time: t.Expires}, LastUsed: client.Time{Time: t.LastUsed},
	}
}
