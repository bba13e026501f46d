package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// OIDCConfig names an OpenID Connect provider, and this daemon to it.
type OIDCConfig struct {
	Issuer, ClientID string
	// PublicURL is where browsers reach the daemon.
	PublicURL string
	// Claim is the one that a user's subject must equal.
	Claim string
	// GroupsClaim lists the provider's names for a user's groups. Scopes are any that it takes to be told them.
	GroupsClaim string
	Scopes      []string
}

// OIDC signs users in by the authorization code flow, with PKCE. A sign-in's
// only state is a secret in the browser, so any manager can finish it.
type OIDC struct {
	config OIDCConfig
	secret string
	http   *http.Client
	// provider is found at the first sign-in, so the daemon starts while it is down.
	provider atomic.Pointer[oidc.Provider]
}

// NewOIDC checks the settings, and sends nothing yet. secretFile may be "".
func NewOIDC(config OIDCConfig, secretFile string) (*OIDC, error) {
	if config.ClientID == "" || !isSecure(config.Issuer) || !isSecure(config.PublicURL) {
		return nil, errors.New("OIDC needs a client id, " +
			"and an issuer and a public URL that begin with https:// or are on loopback")
	}
	o := &OIDC{config: config, http: &http.Client{Timeout: 30 * time.Second}}
	if secretFile == "" {
		return o, nil
	}
	secret, err := os.ReadFile(secretFile)
	o.secret = strings.TrimSpace(string(secret))
	return o, err
}

func isSecure(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && loopback
}

func (o *OIDC) discover(ctx context.Context, callback string) (*oauth2.Config, error) {
	if o.provider.Load() == nil {
		provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.http), o.config.Issuer)
		if err != nil {
			return nil, fmt.Errorf("reach the identity provider: %w", err)
		}
		o.provider.Store(provider)
	}
	return &oauth2.Config{
		ClientID: o.config.ClientID, ClientSecret: o.secret, Endpoint: o.provider.Load().Endpoint(),
		Scopes:      append([]string{oidc.ScopeOpenID, "email", "profile"}, o.config.Scopes...),
		RedirectURL: strings.TrimSuffix(o.config.PublicURL, "/") + callback,
	}, nil
}

// derive gives a value that may be shown in a URL, from a browser's secret.
func derive(purpose, secret string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(purpose+" "+secret)))
}

// Begin returns where to send a browser, and the secret that it must keep.
// The provider sends it back to callback, a path under the public URL.
func (o *OIDC) Begin(ctx context.Context, callback string) (address, secret string, err error) {
	flow, err := o.discover(ctx, callback)
	if err != nil {
		return "", "", err
	}
	secret = oauth2.GenerateVerifier()
	nonce := oidc.Nonce(derive("nonce", secret))
	return flow.AuthCodeURL(derive("state", secret), nonce, oauth2.S256ChallengeOption(secret)), secret, nil
}

// vouched is someone, and their groups, by the provider's names for them.
type vouched struct {
	subject string
	groups  []string
}

// textsOf reads a claim that is a text, or a list of them.
func textsOf(claim any) (texts []string) {
	items, isList := claim.([]any)
	if !isList {
		items = []any{claim}
	}
	for _, item := range items {
		if text, isText := item.(string); isText {
			texts = append(texts, text)
		}
	}
	return texts
}

// finish returns what the provider says of whoever a browser came back as.
func (o *OIDC) finish(ctx context.Context, callback, secret string, answer url.Values) (vouched, error) {
	refuse := func(format string, args ...any) (vouched, error) {
		return vouched{}, fault.New(fault.Unauthenticated, "the sign-in failed: "+format, args...)
	}
	if secret == "" || answer.Get("state") != derive("state", secret) {
		return refuse("this browser did not begin it, or took too long")
	} else if answer.Has("error") {
		return refuse("the provider answered %.100q", answer.Get("error"))
	}
	flow, err := o.discover(ctx, callback)
	if err != nil {
		return vouched{}, err
	}
	ctx = oidc.ClientContext(ctx, o.http)
	granted, err := flow.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(secret))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return refuse("the provider answered %.100q", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	} else if err != nil {
		return vouched{}, fmt.Errorf("reach the identity provider: %w", err)
	}
	signed, _ := granted.Extra("id_token").(string)
	token, err := o.provider.Load().Verifier(&oidc.Config{ClientID: o.config.ClientID}).Verify(ctx, signed)
	var claims map[string]any
	if err == nil {
		err = token.Claims(&claims)
	}
	switch name, _ := claims[o.config.Claim].(string); {
	case err != nil:
		return refuse("%v", err)
	case token.Nonce != derive("nonce", secret):
		return refuse("the provider's token is of another sign-in")
	case name == "":
		return refuse("the provider gave no claim %s", o.config.Claim)
	case o.config.Claim == "email" && claims["email_verified"] != true:
		return refuse("the provider has not verified the email address")
	default:
		return vouched{name, textsOf(claims[o.config.GroupsClaim])}, nil
	}
}

// ByOIDC identifies a browser that has come back from the provider. It makes no
// user: an administrator says who may sign in.
func (s *SignIn) ByOIDC(ctx context.Context, o *OIDC, callback, secret string, answer url.Values) (Identity, error) {
	said, err := o.finish(ctx, callback, secret, answer)
	if err != nil {
		return Identity{}, err
	}
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.User, error) {
		return v.Users().List()
	})
	if err != nil {
		return Identity{}, err
	}
	i := slices.IndexFunc(all, func(u *store.User) bool { return u.Subject == said.subject && !u.Inactive })
	if i < 0 {
		return Identity{}, fault.New(fault.Forbidden,
			"no active user has the OIDC subject %q: ask an administrator to create one", said.subject)
	}
	if err := s.followClaims(ctx, all[i], said.groups); err != nil {
		return Identity{}, err
	}
	noteLogin(ctx, s.store, all[i])
	user, err := store.Read(ctx, s.store, func(v *store.View) (*store.User, error) { return v.Users().Owner(all[i].ID()) })
	return Identity{User: user}, err
}
