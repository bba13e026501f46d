package cloudify

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (s *server) addUsers() {
	route(s, auth.SignedIn, "GET /user", http.StatusOK, func(_ context.Context, c caller, _ *struct{}) (client.User, error) {
		return s.Auth.Describe(c.who.User), nil
	})
	routeList(s, auth.Administer, "/users", func(ctx context.Context, _ caller) ([]client.User, error) { return s.Auth.Users(ctx) })
	route(s, auth.Administer, "PUT /users", http.StatusCreated, func(ctx context.Context, c caller, in *bodyOnly[client.NewUser]) (client.User, error) {
		c.note("user %s, role %q", in.Body.Name, in.Body.Role)
		return s.Auth.CreateUser(ctx, in.Body)
	})
	route(s, auth.Administer, "GET /users/{id}", http.StatusOK, func(ctx context.Context, _ caller, in *byID) (client.User, error) {
		return s.Auth.User(ctx, in.ID)
	})
	change := func(ctx context.Context, c caller, in *withBody[client.UserChange]) (client.User, error) {
		c.note("new password %t, role %q, action %q", in.Body.Password != "", in.Body.Role, in.Body.Action)
		return s.Auth.ChangeUser(ctx, c.who, in.ID, in.Body, c.address)
	}
	route(s, auth.SignedIn, "POST /users/{id}", http.StatusOK, change)
	route(s, auth.Administer, "POST /users/active/{id}", http.StatusOK, change)
	route(s, auth.Administer, "POST /users/unlock/{id}", http.StatusOK, func(ctx context.Context, c caller, in *byID) (client.User, error) {
		return s.Auth.ChangeUser(ctx, c.who, in.ID, client.UserChange{Action: "unlock"}, c.address)
	})
	routeEmpty(s, auth.Administer, "DELETE /users/{id}", func(ctx context.Context, _ caller, in *byID) error { return s.Auth.DeleteUser(ctx, in.ID) })
}

func (s *server) addTenants() {
	routeList(s, auth.SignedIn, "/tenants", func(ctx context.Context, c caller) ([]client.Tenant, error) { return s.Auth.Tenants(ctx, c.who) })
	route(s, auth.SignedIn, "GET /tenants/{id}", http.StatusOK, func(ctx context.Context, c caller, in *byID) (client.Tenant, error) {
		return s.Auth.Tenant(ctx, c.who, in.ID)
	})
	route(s, auth.Administer, "POST /tenants/{id}", http.StatusCreated, func(ctx context.Context, _ caller, in *byID) (client.Tenant, error) {
		return s.Auth.CreateTenant(ctx, in.ID)
	})
	route(s, auth.Administer, "POST /tenants/{id}/trust", http.StatusOK, func(ctx context.Context, c caller, in *withBody[client.Trust]) (client.Tenant, error) {
		tenant, err := s.Auth.TrustTenant(ctx, in.ID, in.Body)
		c.note("trusted %t", tenant.Trusted)
		return tenant, err
	})
	routeEmpty(s, auth.Administer, "DELETE /tenants/{id}", func(ctx context.Context, _ caller, in *byID) error { return s.Auth.DeleteTenant(ctx, in.ID) })
	for _, method := range []string{http.MethodPut, http.MethodPatch} {
		route(s, auth.Administer, method+" /tenants/users", http.StatusOK, func(ctx context.Context, c caller, in *bodyOnly[client.Membership]) (client.Tenant, error) {
			c.note("user %s, tenant %s, role %s", in.Body.User, in.Body.Tenant, in.Body.Role)
			return s.Auth.SetMember(ctx, in.Body, method == http.MethodPut)
		})
	}
	routeEmpty(s, auth.Administer, "DELETE /tenants/users", func(ctx context.Context, c caller, in *bodyOnly[client.Membership]) error {
		c.note("user %s, tenant %s", in.Body.User, in.Body.Tenant)
		return s.Auth.RemoveMember(ctx, in.Body)
	})
}

func (s *server) addTokens() {
	routeList(s, auth.SignedIn, "/tokens", func(ctx context.Context, c caller) ([]client.Token, error) { return s.Auth.Tokens(ctx, c.who) })
	route(s, auth.SignedIn, "POST /tokens", http.StatusOK, func(ctx context.Context, c caller, in *bodyOnly[*client.NewToken]) (client.Token, error) {
		if in.Body == nil { // Cloudify's client leaves an empty one out
			in.Body = &client.NewToken{}
		}
		token, err := s.Auth.CreateToken(ctx, c.who, *in.Body)
		c.note("token %s", token.ID)
		return token, err
	})
	route(s, auth.SignedIn, "GET /tokens/{id}", http.StatusOK, func(ctx context.Context, c caller, in *byID) (client.Token, error) {
		return s.Auth.Token(ctx, c.who, in.ID)
	})
	routeEmpty(s, auth.SignedIn, "DELETE /tokens/{id}", func(ctx context.Context, c caller, in *byID) error { return s.Auth.DeleteToken(ctx, c.who, in.ID) })
}

type truncation struct {
	Before string `query:"before" required:"true"`
}

func (s *server) addAudit() {
	page := indexedPage(s, store.AuditFields, func(_ *manager.Access, ctx context.Context, q store.Query) ([]client.AuditEntry, int, error) {
		return s.Auth.Audit(ctx, q)
	})
	addListing(s, auth.Administer, "/audit", func(ctx context.Context, c caller) (client.List[client.AuditEntry], error) {
		translateAuditQuery(c.query)
		return page(ctx, c)
	})
	route(s, auth.Administer, "DELETE /audit", http.StatusOK, func(ctx context.Context, c caller, in *truncation) (client.Truncated, error) {
		before, good := readTime(in.Before)
		if !good || len(c.query) > 1 {
			return client.Truncated{}, fault.New(fault.Invalid, "give before alone, as a date or a time such as 2030-01-31T12:00:00Z")
		}
		c.note("before %s", in.Before)
		deleted, err := s.Auth.TruncateAudit(ctx, before)
		return client.Truncated{Deleted: deleted}, err
	})
}

// translateAuditQuery reads the names that Cloudify has for this listing alone.
func translateAuditQuery(query url.Values) {
	if strings.EqualFold(query.Get("desc"), "true") {
		query.Set("order_by", "-"+cmp.Or(query.Get("order_by"), "created_at"))
	}
	if query.Has("since") {
		query.Set("since", "created_at,"+query.Get("since")+",")
	}
	if query.Get("size") == "0" {
		query.Set("size", strconv.Itoa(store.All))
	}
	for theirs, ours := range map[string]string{"order_by": "_sort", "since": "_range", "size": "_size", "offset": "_offset", "desc": "_desc"} {
		if query.Has(theirs) {
			query[ours] = query[theirs]
			query.Del(theirs)
		}
	}
}
