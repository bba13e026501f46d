package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Tenants keeps the tenants and their members, and decides who may enter one.
type Tenants struct{ store *store.Store }

// Tenant is a team's own set of blueprints, deployments and secrets.
type Tenant struct {
	Name string
	// Trusted tells that its blueprints may use the daemon's machine.
	Trusted bool
	// Members has the users' own roles. It has only the caller, unless that oversees the tenant.
	Members map[string]store.Role
	// Groups are those with a role in it. Who does not oversee the tenant is shown only their own.
	Groups []UserGroup
}

// Membership gives the user of a name a role in a tenant.
type Membership struct {
	User, Tenant string
	Role         store.Role
}

// validTenant is fit for a path, a subject on the bus and a folder.
var validTenant = lazy.Regexp(`^[A-Za-z][A-Za-z0-9._-]{0,127}$`)

// List lists the tenants that a caller may enter.
func (s *Tenants) List(ctx context.Context, who Identity) ([]Tenant, error) {
	return store.Read(ctx, s.store, func(v *store.View) (shown []Tenant, err error) {
		tenants, badTenants := v.Tenants().List()
		users, badUsers := v.Users().List()
		groups, badGroups := v.Users().Groups().List()
		own, members := cmp.Or(who.Grants, &store.Grants{Own: who.User}), rostersOf(users...)
		for _, t := range tenants {
			if who.Oversees(t.Name) {
				shown = append(shown, showTenant(t, users, groups, members))
			} else if who.Roles[t.Name] != "" {
				shown = append(shown, showTenant(t, []*store.User{own.Own}, own.Groups, rostersOf(own.Own)))
			}
		}
		return shown, cmp.Or(badTenants, badUsers, badGroups)
	})
}

// Get returns one that List has.
func (s *Tenants) Get(ctx context.Context, who Identity, name string) (Tenant, error) {
	all, err := s.List(ctx, who)
	if i := slices.IndexFunc(all, func(t Tenant) bool { return t.Name == name }); i >= 0 {
		return all[i], err
	}
	return Tenant{}, cmp.Or(err, fmt.Errorf("tenant %q %w", name, store.ErrNotFound))
}

// changeTenant returns a tenant as it is after a transaction.
func (s *Tenants) changeTenant(ctx context.Context, name string, change func(*store.Tx) error) (Tenant, error) {
	if err := s.store.Update(ctx, change); err != nil {
		return Tenant{}, err
	}
	return s.Get(ctx, Identity{User: &store.User{Admin: true}}, name)
}

// CheckTenantName refuses a name that no tenant may have.
func CheckTenantName(name string) error {
	if !validTenant().MatchString(name) || name == "users" || name == "user-groups" { // which routes have taken
		return fault.New(fault.Invalid,
			"%q cannot name a tenant: use up to 128 letters a to z, and after the first also digits and . _ -", name)
	}
	return nil
}

// Create adds a tenant.
func (s *Tenants) Create(ctx context.Context, who Principal, name string) (Tenant, error) {
	if err := who.Require(Administer); err != nil {
		return Tenant{}, err
	}
	if err := CheckTenantName(name); err != nil {
		return Tenant{}, err
	}
	return s.changeTenant(ctx, name, func(tx *store.Tx) error {
		_, err := tx.Tenants().Get(name)
		tx.Tenants().Put(&store.Tenant{Name: name, CreatedAt: time.Now()})
		return checkAbsent("tenant", name, err)
	})
}

// checkAbsent takes the outcome of reading a record that is about to be made.
func checkAbsent(noun, name string, read error) error {
	if read == nil {
		return fault.New(fault.Conflict, "%s %q exists already", noun, name)
	} else if errors.Is(read, store.ErrNotFound) {
		return nil
	}
	return read
}

// Trust lets a tenant's blueprints use the daemon's machine, or forbids it.
func (s *Tenants) Trust(ctx context.Context, who Principal, name string, trusted bool) (Tenant, error) {
	if err := who.Require(Administer); err != nil {
		return Tenant{}, err
	}
	return s.changeTenant(ctx, name, func(tx *store.Tx) error {
		t, err := tx.Tenants().Get(name)
		if err == nil {
			t.Trusted, t.Shared = trusted, true
			tx.Tenants().Put(t)
		}
		return err
	})
}

// Delete removes a tenant that holds nothing and has no users.
func (s *Tenants) Delete(ctx context.Context, who Principal, name string) error {
	if err := who.Require(Administer); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		_, badTenant := tx.Tenants().Get(name)
		users, badUsers := tx.Users().List()
		groups, badGroups := tx.Users().Groups().List()
		occupied, badContent := tx.Tenants().Occupied(name)
		switch err := cmp.Or(badTenant, badUsers, badGroups, badContent); {
		case err != nil:
			return err
		case name == store.DefaultTenant:
			return fault.New(fault.WrongState, "tenant %q cannot be deleted", name)
		case occupied:
			return fault.New(fault.Needed,
				"tenant %q still has blueprints, deployments, secrets or plugins, or sites, filters or groups", name)
		case slices.ContainsFunc(users, func(u *store.User) bool { return u.Roles[name] != "" }):
			return fault.New(fault.Needed, "tenant %q still has users", name)
		case slices.ContainsFunc(groups, func(g *store.UserGroup) bool { return g.Roles[name] != "" }):
			return fault.New(fault.Needed, "tenant %q still has user groups", name)
		}
		tx.Tenants().Delete(name)
		return nil
	})
}

// SetMember gives a user a role in a tenant: the first, or else another.
func (s *Tenants) SetMember(ctx context.Context, who Principal, m Membership, first bool) (Tenant, error) {
	if err := who.Require(Administer); err != nil {
		return Tenant{}, err
	}
	if err := checkRole(m.Role); err != nil {
		return Tenant{}, err
	}
	return s.changeTenant(ctx, m.Tenant, func(tx *store.Tx) error {
		u, err := readMember(tx, m, !first)
		if err != nil {
			return err
		}
		if u.Roles == nil {
			u.Roles = map[string]store.Role{}
		}
		u.Roles[m.Tenant] = m.Role
		return putUser(tx, u)
	})
}

// RemoveMember takes a user out of a tenant.
func (s *Tenants) RemoveMember(ctx context.Context, who Principal, m Membership) error {
	if err := who.Require(Administer); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		u, err := readMember(tx, m, true)
		if err == nil {
			delete(u.Roles, m.Tenant)
			tx.Users().Put(u)
		}
		return err
	})
}

func checkRole(role store.Role) error {
	if role.Rank() == 0 {
		return fault.New(fault.Invalid, "there is no role %q: use viewer, operations, user or manager", role)
	}
	return nil
}

// readMember returns a user who is in a tenant, or is not, as expected.
func readMember(tx *store.Tx, m Membership, expected bool) (*store.User, error) {
	u, err := tx.Users().Get(m.User)
	if err != nil {
		return nil, err
	}
	return u, checkMember(tx, "user", u.Name, u.Roles, m.Tenant, expected)
}

// checkMember tells whether a user or a group with some roles is in a tenant, or is not, as expected.
func checkMember(tx *store.Tx, noun, name string, roles map[string]store.Role, tenant string, expected bool) error {
	switch _, err := tx.Tenants().Get(tenant); {
	case err != nil:
		return err
	case expected && roles[tenant] == "":
		return fault.New(fault.NotFound, "%s %q not found in tenant %q", noun, name, tenant)
	case !expected && roles[tenant] != "":
		return fault.New(fault.Conflict, "%s %q is in tenant %q already", noun, name, tenant)
	}
	return nil
}

func showTenant(t *store.Tenant, users []*store.User, groups []*store.UserGroup, members rosters) Tenant {
	shown := Tenant{Name: t.Name, Trusted: !t.Confined(), Members: map[string]store.Role{}}
	for _, u := range users {
		if role := u.Roles[t.Name]; role != "" {
			shown.Members[u.Name] = role
		}
	}
	for _, g := range groups {
		if g.Roles[t.Name] != "" {
			shown.Groups = append(shown.Groups, showUserGroup(g, members))
		}
	}
	return shown
}
