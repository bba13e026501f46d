package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addTenants(r *router, tenants *auth.Tenants) {
	routeList(r, auth.SignedIn, "/tenants", func(ctx context.Context, c caller) ([]client.Tenant, error) {
		all, err := tenants.List(ctx, c.who)
		return describeAll(all, describeTenant), err
	})
	route(r, auth.SignedIn, "GET /tenants/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.Tenant, error) {
			t, err := tenants.Get(ctx, c.who, in.ID)
			return describeTenant(t), err
		})
	route(r, auth.Administer, "POST /tenants/{id}", http.StatusCreated,
		func(ctx context.Context, c caller, in *byID) (client.Tenant, error) {
			t, err := tenants.Create(ctx, c.principal, in.ID)
			return describeTenant(t), err
		})
	route(r, auth.Administer, "POST /tenants/{id}/trust", http.StatusOK,
		func(ctx context.Context, c caller, in *withBody[client.Trust]) (client.Tenant, error) {
			if in.Body.Trusted == nil {
				return client.Tenant{}, fault.New(fault.Invalid, "give trusted, as true or false")
			}
			t, err := tenants.Trust(ctx, c.principal, in.ID, bool(*in.Body.Trusted))
			c.note("trusted %t", t.Trusted)
			return describeTenant(t), err
		})
	routeEmpty(r, auth.Administer, "DELETE /tenants/{id}", func(ctx context.Context, c caller, in *byID) error {
		return tenants.Delete(ctx, c.principal, in.ID)
	})
	for _, method := range []string{http.MethodPut, http.MethodPatch} {
		route(r, auth.Administer, method+" /tenants/users", http.StatusOK,
			func(ctx context.Context, c caller, in *bodyOnly[client.Membership]) (client.Tenant, error) {
				c.note("user %s, tenant %s, role %s", in.Body.User, in.Body.Tenant, in.Body.Role)
				t, err := tenants.SetMember(ctx, c.principal, membershipOf(in.Body), method == http.MethodPut)
				return describeTenant(t), err
			})
	}
	routeEmpty(r, auth.Administer, "DELETE /tenants/users",
		func(ctx context.Context, c caller, in *bodyOnly[client.Membership]) error {
			c.note("user %s, tenant %s", in.Body.User, in.Body.Tenant)
			return tenants.RemoveMember(ctx, c.principal, membershipOf(in.Body))
		})
}

func membershipOf(m client.Membership) auth.Membership {
	return auth.Membership{User: m.User, Tenant: m.Tenant, Role: store.Role(m.Role)}
}

func describeTenant(t auth.Tenant) client.Tenant {
	described := client.Tenant{Name: t.Name, Trusted: t.Trusted}
	described.Users, described.UserRoles = describeRoles(t.Members)
	described.Groups = value.Map{}
	for _, g := range t.Groups {
		role, members := g.Roles[t.Name], []any{}
		for _, name := range g.Members {
			addRole(described.Users, name, role)
			members = append(members, name)
		}
		described.Groups[g.Name] = string(role)
		described.UserRoles.Groups[g.Name] = map[string]any{"role": string(role), "users": members}
	}
	return described
}
