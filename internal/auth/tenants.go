package auth

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// validTenant is fit for a path, a subject on the bus and a folder.
var validTenant = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]{0,127}$`)

// Tenants lists the tenants that a caller may enter.
func (s *Service) Tenants(ctx context.Context, who Identity) ([]client.Tenant, error) {
	return store.Read(ctx, s.store, func(v *store.View) (described []client.Tenant, err error) {
		tenants, badTenants := v.Tenants().List()
		users, badUsers := v.Users().List()
		for _, t := range tenants {
			if who.Oversees(t.Name) {
				described = append(described, describeTenant(t, users))
			} else if who.Roles[t.Name] != "" {
				described = append(described, describeTenant(t, []*store.User{who.User}))
			}
		}
		return described, cmp.Or(badTenants, badUsers)
	})
}

// Tenant returns one that Tenants lists.
func (s *Service) Tenant(ctx context.Context, who Identity, name string) (client.Tenant, error) {
	all, err := s.Tenants(ctx, who)
	if i := slices.IndexFunc(all, func(t client.Tenant) bool { return t.Name == name }); i >= 0 {
		return all[i], err
	}
	return client.Tenant{}, cmp.Or(err, fmt.Errorf("tenant %q %w", name, store.ErrNotFound))
}

// changeTenant returns a tenant as it is after a transaction.
func (s *Service) changeTenant(ctx context.Context, name string, change func(*store.Tx) error) (client.Tenant, error) {
	if err := s.store.Update(ctx, change); err != nil {
		return client.Tenant{}, err
	}
	return s.Tenant(ctx, Identity{User: &store.User{Admin: true}}, name)
}

// CreateTenant adds a tenant.
func (s *Service) CreateTenant(ctx context.Context, name string) (client.Tenant, error) {
	if !validTenant.MatchString(name) || name == "users" { // which a route has taken
		return client.Tenant{}, fault.New(fault.Invalid, "%q cannot name a tenant: use up to 128 letters a to z, and after the first also digits and . _ -", name)
	}
	return s.changeTenant(ctx, name, func(tx *store.Tx) error {
		_, err := tx.Tenants().Get(name)
		tx.Tenants().Put(&store.Tenant{Name: name, CreatedAt: time.Now()})
		return checkAbsent("tenant", name, err)
	})
}

// TrustTenant lets a tenant's blueprints use the daemon's machine, or forbids it.
func (s *Service) TrustTenant(ctx context.Context, name string, trust client.Trust) (client.Tenant, error) {
	if trust.Trusted == nil {
		return client.Tenant{}, fault.New(fault.Invalid, "give trusted, as true or false")
	}
	return s.changeTenant(ctx, name, func(tx *store.Tx) error {
		t, err := tx.Tenants().Get(name)
		if err == nil {
			t.Trusted, t.Shared = bool(*trust.Trusted), true
			tx.Tenants().Put(t)
		}
		return err
	})
}

// DeleteTenant removes a tenant that holds nothing and has no users.
func (s *Service) DeleteTenant(ctx context.Context, name string) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		_, badTenant := tx.Tenants().Get(name)
		users, badUsers := tx.Users().List()
		occupied, badContent := tx.Tenants().Occupied(name)
		switch err := cmp.Or(badTenant, badUsers, badContent); {
		case err != nil:
			return err
		case name == store.DefaultTenant:
			return fault.New(fault.WrongState, "tenant %q cannot be deleted", name)
		case occupied:
			return fault.New(fault.Needed, "tenant %q still has blueprints, deployments or secrets", name)
		case slices.ContainsFunc(users, func(u *store.User) bool { return u.Roles[name] != "" }):
			return fault.New(fault.Needed, "tenant %q still has users", name)
		}
		tx.Tenants().Delete(name)
		return nil
	})
}

// SetMember gives a user a role in a tenant: the first, or else another.
func (s *Service) SetMember(ctx context.Context, m client.Membership, first bool) (client.Tenant, error) {
	if store.Role(m.Role).Rank() == 0 {
		return client.Tenant{}, fault.New(fault.Invalid, "there is no role %q: use viewer, operations, user or manager", m.Role)
	}
	return s.changeTenant(ctx, m.Tenant, func(tx *store.Tx) error {
		u, err := readMember(tx, m, !first)
		if err != nil {
			return err
		}
		if u.Roles == nil {
			u.Roles = map[string]store.Role{}
		}
		u.Roles[m.Tenant] = store.Role(m.Role)
		return putUser(tx, u)
	})
}

// RemoveMember takes a user out of a tenant.
func (s *Service) RemoveMember(ctx context.Context, m client.Membership) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		u, err := readMember(tx, m, true)
		if err == nil {
			delete(u.Roles, m.Tenant)
			tx.Users().Put(u)
		}
		return err
	})
}

// readMember returns a user who is in a tenant, or is not, as expected.
func readMember(tx *store.Tx, m client.Membership, expected bool) (*store.User, error) {
	_, badTenant := tx.Tenants().Get(m.Tenant)
	u, badUser := tx.Users().Get(m.User)
	switch err := cmp.Or(badTenant, badUser); {
	case err != nil:
		return nil, err
	case expected && u.Roles[m.Tenant] == "":
		return nil, fault.New(fault.NotFound, "user %q not found in tenant %q", m.User, m.Tenant)
	case !expected && u.Roles[m.Tenant] != "":
		return nil, fault.New(fault.Conflict, "user %q is in tenant %q already", m.User, m.Tenant)
	}
	return u, nil
}

func describeTenant(t *store.Tenant, users []*store.User) client.Tenant {
	roles := map[string]store.Role{}
	for _, u := range users {
		if role := u.Roles[t.Name]; role != "" {
			roles[u.Name] = role
		}
	}
	described := client.Tenant{Name: t.Name, Trusted: !t.Confined()}
	described.Users, described.UserRoles = describeRoles(roles)
	return described
}
