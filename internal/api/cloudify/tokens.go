package cloudify

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
)

func addTokens(r *router, tokens *auth.Tokens) {
	routeList(r, auth.SignedIn, "/tokens", func(ctx context.Context, c caller) ([]client.Token, error) {
		all, err := tokens.List(ctx, c.who)
		return describeAll(all, describeToken), err
	})
	route(r, auth.SignedIn, "POST /tokens", http.StatusOK,
		func(ctx context.Context, c caller, in *bodyOnly[*client.NewToken]) (client.Token, error) {
			request, err := newTokenOf(cmp.Or(in.Body, &client.NewToken{})) // Cloudify's client leaves an empty one out
			if err != nil {
				return client.Token{}, err
			}
			t, err := tokens.Create(ctx, c.who, request)
			c.note("token %s", t.ID)
			return describeToken(t), err
		})
	route(r, auth.SignedIn, "GET /tokens/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.Token, error) {
			t, err := tokens.Get(ctx, c.who, in.ID)
			return describeToken(t), err
		})
	routeEmpty(r, auth.SignedIn, "DELETE /tokens/{id}", func(ctx context.Context, c caller, in *byID) error {
		return tokens.Delete(ctx, c.who, in.ID)
	})
}

func newTokenOf(t *client.NewToken) (auth.NewToken, error) {
	if t.Expires == "" {
		return auth.NewToken{Description: t.Description}, nil
	}
	expires, err := schedule.ParseTime(t.Expires, time.Now().UTC())
	if err != nil {
		return auth.NewToken{}, fault.New(fault.Invalid, "expiration_date: %v", err)
	}
	return auth.NewToken{Description: t.Description, Expires: &expires}, nil
}

func describeToken(t auth.Token) client.Token {
	return client.Token{
		ID: t.ID, Value: t.Value, User: t.User, Role: systemRole(t.Admin), Description: t.Description,
		CreatedAt: timeOf(t.CreatedAt), Expires: timeOf(t.Expires), LastUsed: timeOf(t.LastUsed),
	}
}
