package store

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Each store has this tenant and this administrator, written or not.
const (
	DefaultTenant = "default_tenant"
	Admin         = "admin"
)

// Role is what a user may do in a tenant.
type Role string

// Each role may do all that those before it may.
const (
	Viewer   Role = "viewer"
	Operator Role = "operations"
	Author   Role = "user"
	Manager  Role = "manager"
)

// Rank grows with what a role may do, and is 0 for what is no role.
func (r Role) Rank() int { return 1 + slices.Index([]Role{Viewer, Operator, Author, Manager}, r) }

// Tenant is a team's own set of blueprints, deployments and secrets.
type Tenant struct {
	Name string `json:"name"`
	// Shared tells that someone who is no administrator has been let change it.
	// It stays set, as what they left behind may still run.
	Shared bool `json:"shared,omitempty"`
	// Trusted is an administrator's word that its members may act as the daemon.
	Trusted   bool      `json:"trusted,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// Confined tells that the tenant's blueprints may not use the daemon's machine.
func (t *Tenant) Confined() bool { return t.Shared && !t.Trusted }

// User is someone who may sign in.
type User struct {
	Name string `json:"name"`
	// UID tells the user from others who had the name. The administrator and those of format 1 have none.
	UID string `json:"uid,omitempty"`
	// Password is a salted hash, or "" if there is none to sign in with.
	Password string `json:"password,omitempty"`
	// Subject is the identity provider's name for the user, if it signs them in.
	Subject   string          `json:"subject,omitempty"`
	Admin     bool            `json:"admin,omitempty"`
	Inactive  bool            `json:"inactive,omitempty"`
	Roles     map[string]Role `json:"roles,omitempty"`
	CreatedAt time.Time       `json:"created_at,omitzero"`
	LastLogin time.Time       `json:"last_login,omitzero"`
	// AdoptedIn has the tenants in which an adoption has given a role, which a repeat then leaves as it finds it.
	AdoptedIn []string `json:"adopted_in,omitempty"`
	// Groups are those that an administrator has put the user in, and Claimed those
	// that the identity provider named at the last sign-in.
	Groups  []string `json:"groups,omitempty"`
	Claimed []string `json:"claimed_groups,omitempty"`
	// AdoptedInto is to groups what AdoptedIn is to tenants.
	AdoptedInto []string `json:"adopted_into,omitempty"`
	// Grants is nil unless Admin and Roles include what groups give. See UserView.Empower.
	Grants *Grants `json:"-"`
}

// Oversees tells whether u sees what others keep private or hidden in a tenant.
func (u *User) Oversees(tenant string) bool { return u.Admin || u.Roles[tenant] == Manager }

// Token lets its holder use the API. Only a digest of its secret part is kept.
type Token struct {
	ID          string `json:"id"`
	Digest      []byte `json:"digest"`
	User        string `json:"user"`
	Description string `json:"description,omitempty"`
	// Session tells that it is a browser's.
	Session bool `json:"session,omitempty"`
	// From is the token that a session was begun with, and ends with.
	From string `json:"from,omitempty"`
	// Final tells that no token made with it may outlast it.
	Final     bool      `json:"final,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// Expires is zero for never.
	Expires  time.Time `json:"expires,omitzero"`
	LastUsed time.Time `json:"last_used,omitzero"`
}

// Expired tells whether the token's time is up.
func (t *Token) Expired(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.Expires) }

var (
	tenants = table[*Tenant]{"tenants", "tenant"}
	users   = table[*User]{"users", "user"}
	tokens  = table[*Token]{"tokens", "token"}
)

// Get returns one tenant.
func (in TenantView) Get(name string) (*Tenant, error) {
	t, err := tenants.get(in.v, name)
	if name == DefaultTenant && errors.Is(err, ErrNotFound) {
		return &Tenant{Name: name}, nil
	}
	return t, err
}

// Confined tells whether a tenant is. One that has no record has no users.
func (in TenantView) Confined(tenant string) (bool, error) {
	t, err := tenants.get(in.v, tenant)
	if errors.Is(err, ErrNotFound) { // a project's stacks are examined before it has a tenant
		return strings.HasPrefix(tenant, plan.ProjectPrefix), nil
	}
	return err != nil || t.Confined(), err
}

// List returns all tenants.
func (in TenantView) List() ([]*Tenant, error) {
	all, err := tenants.list(in.v, "")
	if !slices.ContainsFunc(all, func(t *Tenant) bool { return t.Name == DefaultTenant }) {
		all = slices.Insert(all, 0, &Tenant{Name: DefaultTenant})
	}
	return all, err
}

// Occupied tells whether a tenant has anything that a user has made, history aside.
func (in TenantView) Occupied(tenant string) (occupied bool, err error) {
	for _, table := range []string{
		blueprints.name, deployments.name, secrets.name, uploadedPlugins.name,
		Sites.table.name, BlueprintFilters.table.name, DeploymentFilters.table.name, DeploymentGroups.table.name,
	} {
		err = errors.Join(err, in.v.reader.Scan(table, under(tenant), "", func(string, []byte) (bool, error) {
			occupied = true
			return false, nil
		}))
	}
	return occupied, err
}

// Put stores t.
func (in TenantTx) Put(t *Tenant) { tenants.put(in.tx, t.Name, t) }

// Delete removes a tenant that is not occupied.
func (in TenantTx) Delete(name string) {
	tenants.delete(in.tx, name)
	deleted.deleteAll(in.tx, under(name))
	deletedStacks.deleteAll(in.tx, under(name))
	deletionOrder.deleteAll(in.tx, under(name))
	pluginUpdates.deleteAll(in.tx, under(name))
	in.tx.Software(name).deleteAll("")
	in.tx.ExecutionGroups().deleteAll(name)
}

// Get returns one user.
func (in UserView) Get(name string) (*User, error) {
	u, err := users.get(in.v, name)
	if name == Admin && errors.Is(err, ErrNotFound) {
		return &User{Name: name, Admin: true}, nil
	}
	return u, err
}

// List returns all users.
func (in UserView) List() ([]*User, error) {
	all, err := users.list(in.v, "")
	if !slices.ContainsFunc(all, func(u *User) bool { return u.Name == Admin }) {
		all = slices.Insert(all, 0, &User{Name: Admin, Admin: true})
	}
	return all, err
}

// Put stores u.
func (in UserTx) Put(u *User) {
	if u.Grants != nil {
		in.tx.fail(errors.New("the rights that groups give cannot be stored as a user's own"))
	}
	users.put(in.tx, u.Name, u)
	in.tx.amendUser(u)
}

// NoteLogin stores the time at which u has signed in, which amends no credential.
func (in UserTx) NoteLogin(u *User, at time.Time) {
	u.LastLogin = at
	users.put(in.tx, u.Name, u)
}

// Delete removes a user. The caller removes the tokens.
func (in UserTx) Delete(u *User) {
	users.delete(in.tx, u.Name)
	in.tx.amend(users.name, u.ID(), nil)
}

// Get returns one token.
func (in TokenView) Get(id string) (*Token, error) { return tokens.get(in.v, id) }

// List returns those of all users.
func (in TokenView) List() ([]*Token, error) { return tokens.list(in.v, "") }

// Put stores t.
func (in TokenTx) Put(t *Token) { tokens.put(in.tx, t.ID, t) }

// Delete revokes a token.
func (in TokenTx) Delete(t *Token) {
	tokens.delete(in.tx, t.ID)
	if !t.Expired(time.Now()) {
		in.tx.amend(tokens.name, t.ID, nil)
	}
}

// EnsureProject makes the tenant of a project of Keystone's, unless it is there.
func (in TenantTx) EnsureProject(name string) error {
	_, err := in.Get(name)
	if errors.Is(err, ErrNotFound) {
		in.Put(&Tenant{Name: name, Shared: true, CreatedAt: time.Now()})
		return nil
	}
	return err
}
