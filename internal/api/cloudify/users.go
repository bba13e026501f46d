package cloudify

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addUsers(r *router, users *auth.Users) {
	route(r, auth.SignedIn, "GET /user", http.StatusOK,
		func(_ context.Context, c caller, _ *struct{}) (client.User, error) {
			return describeUser(users.Self(c.who)), nil
		})
	routeList(r, auth.Administer, "/users", func(ctx context.Context, c caller) ([]client.User, error) {
		all, err := users.List(ctx, c.principal)
		return describeAll(all, describeUser), err
	})
	route(r, auth.Administer, "PUT /users", http.StatusCreated,
		func(ctx context.Context, c caller, in *bodyOnly[client.NewUser]) (client.User, error) {
			c.note("user %s, role %q", in.Body.Name, in.Body.Role)
			request, err := newUserOf(in.Body)
			if err != nil {
				return client.User{}, err
			}
			u, err := users.Create(ctx, c.principal, request)
			return describeUser(u), err
		})
	route(r, auth.Administer, "GET /users/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.User, error) {
			u, err := users.Get(ctx, c.principal, in.ID)
			return describeUser(u), err
		})
	change := func(ctx context.Context, c caller, in *withBody[client.UserChange]) (client.User, error) {
		c.note("new password %t, role %q, action %q", in.Body.Password != "", in.Body.Role, in.Body.Action)
		request, err := userChangeOf(in.Body)
		if err != nil {
			return client.User{}, err
		}
		u, err := users.Change(ctx, c.who, in.ID, request, c.address)
		return describeUser(u), err
	}
	route(r, auth.SignedIn, "POST /users/{id}", http.StatusOK, change)
	route(r, auth.Administer, "POST /users/active/{id}", http.StatusOK, change)
	route(r, auth.Administer, "POST /users/unlock/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.User, error) {
			u, err := users.Change(ctx, c.who, in.ID, auth.UserChange{Unlock: true}, c.address)
			return describeUser(u), err
		})
	routeEmpty(r, auth.Administer, "DELETE /users/{id}", func(ctx context.Context, c caller, in *byID) error {
		return users.Delete(ctx, c.principal, in.ID)
	})
}

func systemRole(admin bool) string {
	if admin {
		return client.SystemAdmin
	}
	return client.DefaultRole
}

// isAdminRole returns nil for "".
func isAdminRole(role string) (*bool, error) {
	switch role {
	case "":
		return nil, nil
	case client.SystemAdmin, client.DefaultRole:
		return new(role == client.SystemAdmin), nil
	}
	return nil, fault.New(fault.Invalid, "there is no system role %q: use %s or %s",
		role, client.SystemAdmin, client.DefaultRole)
}

func newUserOf(u client.NewUser) (auth.NewUser, error) {
	if u.Prehashed {
		return auth.NewUser{}, fault.New(fault.Invalid, "is_prehashed is not supported: give a password")
	}
	admin, err := isAdminRole(u.Role)
	return auth.NewUser{Name: u.Name, Password: u.Password, Subject: u.Subject, Admin: admin != nil && *admin}, err
}

func userChangeOf(c client.UserChange) (auth.UserChange, error) {
	admin, err := isAdminRole(c.Role)
	if err != nil {
		return auth.UserChange{}, err
	}
	change := auth.UserChange{Password: c.Password, CurrentPassword: c.CurrentPassword, Admin: admin}
	switch c.Action {
	case "":
	case "activate", "deactivate":
		change.Active = new(c.Action == "activate")
	case "unlock":
		change.Unlock = true
	default:
		err = fault.New(fault.Invalid, "there is no action %q: use activate, deactivate or unlock", c.Action)
	}
	return change, err
}

func describeUser(u auth.User) client.User {
	described := client.User{
		Name: u.Name, Role: systemRole(u.Admin), Active: u.Active, Locked: u.Locked, Subject: u.Subject,
		LastLogin: timeOf(u.LastLogin), CreatedAt: timeOf(u.CreatedAt), Groups: []string{},
	}
	described.Tenants, described.TenantRoles = describeRoles(u.Roles)
	described.GroupRoles = value.Map{}
	for _, g := range u.Groups {
		described.Groups = append(described.Groups, g.Name)
		if g.Admin {
			appendTo(described.GroupRoles, client.SystemAdmin, g.Name)
		}
		for tenant, role := range g.Roles {
			addRole(described.Tenants, tenant, role)
			if described.TenantRoles.Groups[tenant] == nil {
				described.TenantRoles.Groups[tenant] = map[string]any{}
			}
			appendTo(described.TenantRoles.Groups[tenant].(map[string]any), string(role), g.Name)
		}
	}
	return described
}

func appendTo(lists map[string]any, key, name string) {
	list, _ := lists[key].([]any)
	lists[key] = append(list, name)
}

// addRole keeps the highest role first.
func addRole(all map[string]client.Roles, name string, role store.Role) {
	roles := slices.Concat(all[name].Roles, []string{string(role)})
	slices.SortFunc(roles, func(a, b string) int { return store.Role(b).Rank() - store.Role(a).Rank() })
	all[name] = client.Roles{Roles: slices.Compact(roles)}
}

func roleNames(roles map[string]store.Role) map[string]string {
	names := map[string]string{}
	for name, role := range roles {
		names[name] = string(role)
	}
	return names
}

func describeRoles(direct map[string]store.Role) (map[string]client.Roles, client.RoleSources) {
	all := map[string]client.Roles{}
	for name, role := range direct {
		addRole(all, name, role)
	}
	return all, client.RoleSources{Direct: roleNames(direct), Groups: value.Map{}}
}
