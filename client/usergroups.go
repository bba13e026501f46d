package client

import (
	"context"
	"net/http"
	"net/url"
)

// UserGroup gives its rights to its members.
type UserGroup struct {
	Name string `json:"name"`
	// Role is SystemAdmin or DefaultRole.
	Role string `json:"role"`
	// Tenants has the group's roles by tenant.
	Tenants map[string]string `json:"tenants"`
	Users   []string          `json:"users"`
	// OIDCGroup is the identity provider's name for the group, if that says who is in it.
	OIDCGroup string `json:"oidc_group"`
	CreatedAt Time   `json:"created_at"`
}

// UserGroupChange leaves as it is whatever is zero in it.
type UserGroupChange struct {
	Role      string  `json:"role,omitempty"`
	OIDCGroup *string `json:"oidc_group,omitempty"`
}

// NewUserGroup asks for a group.
type NewUserGroup struct {
	Name string `json:"group_name"`
	UserGroupChange
}

// UserGroupMember is a user in a group.
type UserGroupMember struct {
	User  string `json:"username"`
	Group string `json:"group_name"`
}

// UserGroupRole gives a group a role in a tenant, as a Membership does a user.
type UserGroupRole struct {
	Group  string `json:"group_name"`
	Tenant string `json:"tenant_name"`
	Role   string `json:"role,omitempty"`
}

// CreateUserGroup adds a group, which has no members and is in no tenant yet.
func (c *Client) CreateUserGroup(ctx context.Context, g NewUserGroup) (*UserGroup, error) {
	return submit[UserGroup](ctx, c, http.MethodPost, "/user-groups", g)
}

// UserGroup returns one group.
func (c *Client) UserGroup(ctx context.Context, name string) (*UserGroup, error) {
	return get[UserGroup](ctx, c, route("user-groups", name), nil)
}

// UserGroups lists groups.
func (c *Client) UserGroups(ctx context.Context, query url.Values) (*List[UserGroup], error) {
	return get[List[UserGroup]](ctx, c, "/user-groups", query)
}

// ChangeUserGroup changes a group.
func (c *Client) ChangeUserGroup(ctx context.Context, name string, change UserGroupChange) (*UserGroup, error) {
	return submit[UserGroup](ctx, c, http.MethodPost, route("user-groups", name), change)
}

// DeleteUserGroup removes a group that is in no tenant.
func (c *Client) DeleteUserGroup(ctx context.Context, name string) error {
	return c.remove(ctx, route("user-groups", name), false)
}

// JoinUserGroup puts a user in a group.
func (c *Client) JoinUserGroup(ctx context.Context, m UserGroupMember) (*UserGroup, error) {
	return submit[UserGroup](ctx, c, http.MethodPut, "/user-groups/users", m)
}

// LeaveUserGroup takes a user out of a group.
func (c *Client) LeaveUserGroup(ctx context.Context, m UserGroupMember) error {
	return removeBy(ctx, c, "/user-groups/users", m)
}

// AddUserGroupRole gives a group a first role in a tenant.
func (c *Client) AddUserGroupRole(ctx context.Context, m UserGroupRole) (*Tenant, error) {
	return submit[Tenant](ctx, c, http.MethodPut, "/tenants/user-groups", m)
}

// ChangeUserGroupRole gives a group another role in a tenant.
func (c *Client) ChangeUserGroupRole(ctx context.Context, m UserGroupRole) (*Tenant, error) {
	return submit[Tenant](ctx, c, http.MethodPatch, "/tenants/user-groups", m)
}

// RemoveUserGroupRole takes a group out of a tenant.
func (c *Client) RemoveUserGroupRole(ctx context.Context, m UserGroupRole) error {
	return removeBy(ctx, c, "/tenants/user-groups", m)
}
