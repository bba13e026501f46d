package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// The values of User.Role.
const (
	SystemAdmin = "sys_admin"
	DefaultRole = "default"
)

// User is someone who may sign in.
type User struct {
	Name      string `json:"username"`
	Role      string `json:"role"`
	Active    bool   `json:"active"`
	Locked    bool   `json:"is_locked"`
	LastLogin Time   `json:"last_login_at"`
	CreatedAt Time   `json:"created_at"`
	// Subject is the identity provider's name for the user, if it signs them in.
	Subject     string           `json:"oidc_subject,omitempty"`
	Tenants     map[string]Roles `json:"tenants"`
	TenantRoles RoleSources      `json:"tenant_roles"`
	// GroupRoles lists, under SystemAdmin, the groups that make the user one. Role is the user's own.
	Groups     []string  `json:"groups"`
	GroupRoles value.Map `json:"group_system_roles"`
}

// Roles holds those that a user has in a tenant, directly or through groups, the highest first.
type Roles struct {
	Roles []string `json:"roles"`
}

// RoleSources has the roles by the name of the tenant, or of the user.
type RoleSources struct {
	Direct map[string]string `json:"direct"`
	// Groups has for a user the groups by tenant and role, and for a tenant each group's role and users.
	Groups value.Map `json:"groups"`
}

// NewUser needs a Password or a Subject.
type NewUser struct {
	Name     string `json:"username"`
	Password string `json:"password,omitempty"`
	Subject  string `json:"oidc_subject,omitempty"`
	// Role is DefaultRole if it is "".
	Role string `json:"role,omitempty"`
	// Prehashed is refused.
	Prehashed Flag `json:"is_prehashed,omitempty"`
}

// UserChange leaves as it is whatever is zero in it.
type UserChange struct {
	Password string `json:"password,omitempty"`
	// CurrentPassword is needed to change one's own with a token.
	CurrentPassword string `json:"current_password,omitempty"`
	Role            string `json:"role,omitempty"`
	// Action is "activate", "deactivate" or "unlock".
	Action string `json:"action,omitempty"`
}

// Tenant is a team's own set of blueprints, deployments and secrets.
type Tenant struct {
	Name string `json:"name"`
	// Trusted tells that its blueprints may use the daemon's machine.
	Trusted bool `json:"trusted"`
	// Users and UserRoles have only the caller, unless that oversees the tenant.
	Users     map[string]Roles `json:"users"`
	UserRoles RoleSources      `json:"user_roles"`
	// Groups has the roles by group.
	Groups value.Map `json:"groups"`
}

// Trust says whether a tenant's blueprints may use the daemon's machine.
type Trust struct {
	Trusted *Flag `json:"trusted"`
}

// Membership gives a user a role in a tenant: viewer, operations, user or manager.
type Membership struct {
	User   string `json:"username"`
	Tenant string `json:"tenant_name"`
	Role   string `json:"role,omitempty"`
}

// Token lets its holder act as its user.
type Token struct {
	ID string `json:"id"`
	// Value is shown once, in the reply that makes it.
	Value       string `json:"value"`
	User        string `json:"username"`
	Role        string `json:"role"`
	Description string `json:"description"`
	CreatedAt   Time   `json:"created_at"`
	Expires     Time   `json:"expiration_date"`
	LastUsed    Time   `json:"last_used"`
}

// NewToken asks for a token of the caller's.
type NewToken struct {
	Description string `json:"description,omitempty"`
	// Expires is a time in UTC, a delay such as "+10h", or "" for never.
	Expires string `json:"expiration_date,omitempty"`
}

// AuditEntry tells of a change, a refusal, a sign-in or the reading of a secret.
type AuditEntry struct {
	ID   string `json:"id"`
	Time Time   `json:"created_at"`
	User string `json:"creator_name"`
	// Token is the id of the one that was used, if any.
	Token   string `json:"token_id"`
	Address string `json:"address"`
	Tenant  string `json:"tenant_name"`
	Method  string `json:"operation"`
	Path    string `json:"ref_object"`
	Detail  string `json:"detail"`
	// Status is 0 if the request is still being served, or the manager died in it.
	Status int `json:"status"`
}

// Self returns the caller.
func (c *Client) Self(ctx context.Context) (*User, error) { return get[User](ctx, c, "/user", nil) }

// CreateUser adds a user, who is in no tenant yet.
func (c *Client) CreateUser(ctx context.Context, u NewUser) (*User, error) {
	return submit[User](ctx, c, http.MethodPut, "/users", u)
}

// User returns one user.
func (c *Client) User(ctx context.Context, name string) (*User, error) {
	return get[User](ctx, c, route("users", name), nil)
}

// Users lists users.
func (c *Client) Users(ctx context.Context, query url.Values) (*List[User], error) {
	return get[List[User]](ctx, c, "/users", query)
}

// ChangeUser changes a user. Who is no administrator may change only their own password.
func (c *Client) ChangeUser(ctx context.Context, name string, change UserChange) (*User, error) {
	return submit[User](ctx, c, http.MethodPost, route("users", name), change)
}

// DeleteUser removes a user who is in no tenant.
func (c *Client) DeleteUser(ctx context.Context, name string) error {
	return c.remove(ctx, route("users", name), false)
}

// CreateTenant adds a tenant.
func (c *Client) CreateTenant(ctx context.Context, name string) (*Tenant, error) {
	return submit[Tenant](ctx, c, http.MethodPost, route("tenants", name), struct{}{})
}

// TenantByName returns one tenant.
func (c *Client) TenantByName(ctx context.Context, name string) (*Tenant, error) {
	return get[Tenant](ctx, c, route("tenants", name), nil)
}

// Tenants lists the tenants that the caller may enter.
func (c *Client) Tenants(ctx context.Context, query url.Values) (*List[Tenant], error) {
	return get[List[Tenant]](ctx, c, "/tenants", query)
}

// TrustTenant lets a tenant's blueprints use the daemon's machine, or forbids it.
func (c *Client) TrustTenant(ctx context.Context, name string, trusted bool) (*Tenant, error) {
	return submit[Tenant](ctx, c, http.MethodPost, route("tenants", name, "trust"), Trust{new(Flag(trusted))})
}

// DeleteTenant removes a tenant that holds nothing and has no users.
func (c *Client) DeleteTenant(ctx context.Context, name string) error {
	return c.remove(ctx, route("tenants", name), false)
}

// AddMember gives a user a first role in a tenant.
func (c *Client) AddMember(ctx context.Context, m Membership) (*Tenant, error) {
	return submit[Tenant](ctx, c, http.MethodPut, "/tenants/users", m)
}

// ChangeMember gives a user another role in a tenant.
func (c *Client) ChangeMember(ctx context.Context, m Membership) (*Tenant, error) {
	return submit[Tenant](ctx, c, http.MethodPatch, "/tenants/users", m)
}

// RemoveMember takes a user out of a tenant.
func (c *Client) RemoveMember(ctx context.Context, m Membership) error {
	return removeBy(ctx, c, "/tenants/users", m)
}

// CreateToken makes a token of the caller's.
func (c *Client) CreateToken(ctx context.Context, t NewToken) (*Token, error) {
	return submit[Token](ctx, c, http.MethodPost, "/tokens", t)
}

// TokenByID returns one token, without its value.
func (c *Client) TokenByID(ctx context.Context, id string) (*Token, error) {
	return get[Token](ctx, c, route("tokens", id), nil)
}

// Tokens lists the caller's tokens, or for an administrator, all.
func (c *Client) Tokens(ctx context.Context, query url.Values) (*List[Token], error) {
	return get[List[Token]](ctx, c, "/tokens", query)
}

// DeleteToken revokes a token.
func (c *Client) DeleteToken(ctx context.Context, id string) error {
	return c.remove(ctx, route("tokens", id), false)
}

// Audit lists the audit log.
func (c *Client) Audit(ctx context.Context, query url.Values) (*List[AuditEntry], error) {
	return get[List[AuditEntry]](ctx, c, "/audit", query)
}

// Truncated counts the entries that were deleted.
type Truncated struct {
	Deleted int `json:"deleted"`
}

// TruncateAudit deletes the entries from before a date, or a time in UTC.
func (c *Client) TruncateAudit(ctx context.Context, before string) (*Truncated, error) {
	return receive[Truncated](ctx, c, request{
		method: http.MethodDelete, path: "/audit", query: url.Values{"before": {before}},
	})
}
