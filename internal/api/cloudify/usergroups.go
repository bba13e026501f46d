package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

type userGroupRoutes struct{ *auth.UserGroups }

func addUserGroups(r *router, groups *auth.UserGroups) {
	const one = "/user-groups/{id}"
	routes := userGroupRoutes{groups}
	routeList(r, auth.Administer, "/user-groups", func(ctx context.Context, c caller) ([]client.UserGroup, error) {
		all, err := groups.List(ctx, c.principal)
		return describeAll(all, describeUserGroup), err
	})
	route(r, auth.Administer, "POST /user-groups", http.StatusCreated, routes.create)
	routeGet(r, auth.Administer, one, groups.Get, describeUserGroup)
	route(r, auth.Administer, "POST "+one, http.StatusOK, routes.change)
	routeEmpty(r, auth.Administer, "DELETE "+one, func(ctx context.Context, c caller, in *byID) error {
		return groups.Delete(ctx, c.principal, in.ID)
	})
	route(r, auth.Administer, "PUT /user-groups/users", http.StatusOK, routes.addUser)
	routeEmpty(r, auth.Administer, "DELETE /user-groups/users", routes.removeUser)
	for _, method := range []string{http.MethodPut, http.MethodPatch} {
		route(r, auth.Administer, method+" /tenants/user-groups", http.StatusOK,
			func(ctx context.Context, c caller, in *bodyOnly[client.UserGroupRole]) (client.Tenant, error) {
				return routes.setRole(ctx, c, in.Body, method == http.MethodPut)
			})
	}
	routeEmpty(r, auth.Administer, "DELETE /tenants/user-groups", routes.removeRole)
}

func (s userGroupRoutes) create(
	ctx context.Context, c caller, in *bodyOnly[client.NewUserGroup],
) (client.UserGroup, error) {
	change, err := userGroupChangeOf(c, in.Body.Name, in.Body.UserGroupChange)
	if err != nil {
		return client.UserGroup{}, err
	}
	g, err := s.Create(ctx, c.principal, in.Body.Name, change)
	return describeUserGroup(g), err
}

func (s userGroupRoutes) change(
	ctx context.Context, c caller, in *withBody[client.UserGroupChange],
) (client.UserGroup, error) {
	change, err := userGroupChangeOf(c, in.ID, in.Body)
	if err != nil {
		return client.UserGroup{}, err
	}
	g, err := s.Change(ctx, c.principal, in.ID, change)
	return describeUserGroup(g), err
}

// userGroupChangeOf also notes the change in the audit log.
func userGroupChangeOf(c caller, name string, asked client.UserGroupChange) (auth.UserGroupChange, error) {
	c.note("group %s, role %q", name, asked.Role)
	if asked.OIDCGroup != nil {
		c.note("group %s, role %q, oidc_group %q", name, asked.Role, *asked.OIDCGroup)
	}
	admin, err := isAdminRole(asked.Role)
	return auth.UserGroupChange{Admin: admin, Claim: asked.OIDCGroup}, err
}

func (s userGroupRoutes) addUser(
	ctx context.Context, c caller, in *bodyOnly[client.UserGroupMember],
) (client.UserGroup, error) {
	c.note("user %s, group %s", in.Body.User, in.Body.Group)
	g, err := s.AddUser(ctx, c.principal, in.Body.Group, in.Body.User)
	return describeUserGroup(g), err
}

func (s userGroupRoutes) removeUser(ctx context.Context, c caller, in *bodyOnly[client.UserGroupMember]) error {
	c.note("user %s, group %s", in.Body.User, in.Body.Group)
	return s.RemoveUser(ctx, c.principal, in.Body.Group, in.Body.User)
}

func (s userGroupRoutes) setRole(
	ctx context.Context, c caller, m client.UserGroupRole, first bool,
) (client.Tenant, error) {
	c.note("group %s, tenant %s, role %s", m.Group, m.Tenant, m.Role)
	membership := auth.UserGroupRole{Group: m.Group, Tenant: m.Tenant, Role: store.Role(m.Role)}
	if err := s.SetRole(ctx, c.principal, membership, first); err != nil {
		return client.Tenant{}, err
	}
	t, err := c.tenants.Get(ctx, c.who, m.Tenant)
	return describeTenant(t), err
}

func (s userGroupRoutes) removeRole(ctx context.Context, c caller, in *bodyOnly[client.UserGroupRole]) error {
	c.note("group %s, tenant %s", in.Body.Group, in.Body.Tenant)
	return s.RemoveRole(ctx, c.principal, auth.UserGroupRole{Group: in.Body.Group, Tenant: in.Body.Tenant})
}

func describeUserGroup(g auth.UserGroup) client.UserGroup {
	return client.UserGroup{
		Name: g.Name, Role: systemRole(g.Admin), Tenants: roleNames(g.Roles), Users: append([]string{}, g.Members...),
		OIDCGroup: g.Claim, CreatedAt: timeOf(g.CreatedAt),
	}
}
