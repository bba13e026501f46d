package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (s *Service) user(ctx context.Context, name string) (*store.User, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*store.User, error) { return v.Users().Get(name) })
}

// User returns one user.
func (s *Service) User(ctx context.Context, name string) (client.User, error) {
	u, err := s.user(ctx, name)
	if err != nil {
		return client.User{}, err
	}
	return s.Describe(u), nil
}

// Users lists all users.
func (s *Service) Users(ctx context.Context) (described []client.User, err error) {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.User, error) {
		return v.Users().List()
	})
	for _, u := range all {
		described = append(described, s.Describe(u))
	}
	return described, err
}

func setSystemRole(u *store.User, role string) error {
	if role != "" && role != client.SystemAdmin && role != client.DefaultRole {
		return fault.New(fault.Invalid, "there is no system role %q: use %s or %s", role, client.SystemAdmin, client.DefaultRole)
	}
	u.Admin = cmp.Or(role, systemRole(u)) == client.SystemAdmin
	return nil
}

func systemRole(u *store.User) string {
	if u.Admin {
		return client.SystemAdmin
	}
	return client.DefaultRole
}

// CreateUser adds a user, who is in no tenant yet.
func (s *Service) CreateUser(ctx context.Context, request client.NewUser) (client.User, error) {
	u := &store.User{Name: request.Name, UID: rand.Text(), Subject: request.Subject, CreatedAt: time.Now()}
	err := cmp.Or(checkName("user", u.Name), setSystemRole(u, request.Role))
	if request.Prehashed {
		err = fault.New(fault.Invalid, "is_prehashed is not supported: give a password")
	}
	if err == nil && (request.Password != "" || request.Subject == "") {
		u.Password, err = hashPassword(request.Password)
	}
	if err != nil {
		return client.User{}, err
	}
	return s.Describe(u), s.store.Update(ctx, func(tx *store.Tx) error {
		all, err := tx.Users().List()
		for _, other := range all {
			if other.Name == u.Name {
				return fault.New(fault.Conflict, "user %q exists already", u.Name)
			} else if u.Subject != "" && other.Subject == u.Subject {
				return fault.New(fault.Conflict, "user %q has that oidc_subject already", other.Name)
			}
		}
		tx.Users().Put(u)
		return err
	})
}

// checkMayChange lets an ordinary user change only their own password, and
// only if they know it: a stolen token must not become a password.
func (s *Service) checkMayChange(ctx context.Context, who Identity, name string, change client.UserChange, address string) error {
	switch {
	case who.Admin:
		return nil
	case name != who.Name || change.Role != "" || change.Action != "":
		return fault.New(fault.Forbidden, "user %q is no administrator, and may change only their own password", who.Name)
	case who.Token == nil:
		return nil
	case change.CurrentPassword == "":
		return fault.New(fault.Forbidden, "to change a password with a token, give current_password too")
	}
	_, err := s.ByPassword(ctx, name, change.CurrentPassword, address)
	return err
}

// ChangeUser changes a user. A new password ends their sessions.
func (s *Service) ChangeUser(ctx context.Context, who Identity, name string, change client.UserChange, address string) (changed client.User, err error) {
	if err := s.checkMayChange(ctx, who, name, change, address); err != nil {
		return changed, err
	}
	var hash string
	if change.Password != "" {
		if hash, err = hashPassword(change.Password); err != nil {
			return changed, err
		}
	} else if change.Role == "" && change.Action == "" {
		return changed, fault.New(fault.Invalid, "give a password, a role or an action")
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		u, err := tx.Users().Get(name)
		if err != nil {
			return err
		}
		if err := cmp.Or(setSystemRole(u, change.Role), s.act(u, change.Action)); err != nil {
			return err
		}
		if name == store.Admin && (u.Inactive || !u.Admin) {
			return fault.New(fault.WrongState, "user %q stays an active administrator", name)
		}
		u.Password = cmp.Or(hash, u.Password)
		changed = s.Describe(u)
		return cmp.Or(putUser(tx, u), revoke(tx, func(t *store.Token) bool { return hash != "" && t.User == name && t.Session }))
	})
	return changed, err
}

func (s *Service) act(u *store.User, action string) error {
	switch action {
	case "":
	case "activate", "deactivate":
		u.Inactive = action == "deactivate"
	case "unlock":
		s.logins.unlock(u.Name)
	default:
		return fault.New(fault.Invalid, "there is no action %q: use activate, deactivate or unlock", action)
	}
	return nil
}

// putUser also marks the tenants that an ordinary user may now change.
func putUser(tx *store.Tx, u *store.User) error {
	tx.Users().Put(u)
	for name, role := range u.Roles {
		t, err := tx.Tenants().Get(name)
		if err != nil {
			return err
		}
		if !t.Shared && !u.Admin && role != store.Viewer {
			t.Shared = true
			tx.Tenants().Put(t)
		}
	}
	return nil
}

// DeleteUser removes a user who is in no tenant, with their tokens.
func (s *Service) DeleteUser(ctx context.Context, name string) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		u, err := tx.Users().Get(name)
		switch {
		case err != nil:
			return err
		case name == store.Admin:
			return fault.New(fault.WrongState, "user %q cannot be deleted", name)
		case len(u.Roles) > 0:
			return fault.New(fault.Needed, "user %q is still in the tenants %s", name, strings.Join(slices.Sorted(maps.Keys(u.Roles)), ", "))
		}
		tx.Users().Delete(u)
		return revoke(tx, func(t *store.Token) bool { return t.User == name })
	})
}

// Describe returns a user as the API shows them.
func (s *Service) Describe(u *store.User) client.User {
	described := client.User{
		Name: u.Name, Role: systemRole(u), Active: !u.Inactive, Locked: s.logins.locked(u.Name), Subject: u.Subject,
		LastLogin: client.Time{Time: u.LastLogin}, CreatedAt: client.Time{Time: u.CreatedAt}, Groups: []string{},
	}
	described.Tenants, described.TenantRoles = describeRoles(u.Roles)
	return described
}

func describeRoles(roles map[string]store.Role) (map[string]client.Roles, client.RoleSources) {
	all, direct := map[string]client.Roles{}, map[string]string{}
	for name, role := range roles {
		all[name], direct[name] = client.Roles{Roles: []string{string(role)}}, string(role)
	}
	return all, client.RoleSources{Direct: direct}
}
