package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Users keeps those who may sign in.
type Users struct {
	store  *store.Store
	signIn *SignIn
}

// User is someone who may sign in. It has nothing of their password.
type User struct {
	Name string
	// Subject is the identity provider's name for the user, if it signs them in.
	Subject string
	// Locked tells that too many sign-ins have failed of late.
	Admin, Active, Locked bool
	// Groups are shown without their members.
	Groups []UserGroup
	// Roles is by tenant. Like Admin it has the user's own rights, and not those of their groups.
	Roles                map[string]store.Role
	CreatedAt, LastLogin time.Time
}

// NewUser needs a Password or a Subject.
type NewUser struct {
	Name, Password, Subject string
	Admin                   bool
}

// UserChange leaves as it is whatever is zero in it.
type UserChange struct {
	// CurrentPassword is needed to change one's own with a token.
	Password, CurrentPassword string
	Admin, Active             *bool
	Unlock                    bool
}

func (c UserChange) beyondPassword() bool { return c.Admin != nil || c.Active != nil || c.Unlock }

func readUser(ctx context.Context, s *store.Store, name string) (*store.User, error) {
	return store.Read(ctx, s, func(v *store.View) (*store.User, error) { return v.Users().Acting(name) })
}

func (s *Users) show(u *store.User) User {
	grants := cmp.Or(u.Grants, &store.Grants{Own: u})
	shown := User{
		Name: u.Name, Subject: u.Subject, Admin: grants.Own.Admin, Active: !u.Inactive,
		Locked: s.signIn.logins.locked(u.Name), Roles: grants.Own.Roles, CreatedAt: u.CreatedAt, LastLogin: u.LastLogin,
	}
	for _, g := range grants.Groups {
		shown.Groups = append(shown.Groups, showUserGroup(g, nil))
	}
	return shown
}

// Self returns the caller.
func (s *Users) Self(who Identity) User { return s.show(who.User) }

// Get returns one user.
func (s *Users) Get(ctx context.Context, who Principal, name string) (User, error) {
	if err := who.Require(Administer); err != nil {
		return User{}, err
	}
	u, err := readUser(ctx, s.store, name)
	if err != nil {
		return User{}, err
	}
	return s.show(u), nil
}

// List lists all users.
func (s *Users) List(ctx context.Context, who Principal) (shown []User, err error) {
	if err := who.Require(Administer); err != nil {
		return nil, err
	}
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.User, error) {
		return v.Users().ListActing()
	})
	for _, u := range all {
		shown = append(shown, s.show(u))
	}
	return shown, err
}

// Create adds a user, who is in no tenant yet.
func (s *Users) Create(ctx context.Context, who Principal, request NewUser) (_ User, err error) {
	if err := who.Require(Administer); err != nil {
		return User{}, err
	}
	if !validName().MatchString(request.Name) {
		return User{}, fault.New(fault.Invalid,
			"%q cannot name a user: use up to 128 letters a to z and digits, and after the first also . _ @ + -", request.Name)
	}
	u := &store.User{
		Name: request.Name, UID: rand.Text(), Subject: request.Subject, Admin: request.Admin, CreatedAt: time.Now(),
	}
	if request.Password != "" || request.Subject == "" {
		if u.Password, err = hashPassword(request.Password); err != nil {
			return User{}, err
		}
	}
	return s.show(u), s.store.Update(ctx, func(tx *store.Tx) error {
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
func (s *Users) checkMayChange(
	ctx context.Context, who Identity, name string, change UserChange, address string,
) error {
	switch {
	case who.Admin:
		return nil
	case name != who.Name || change.beyondPassword():
		return fault.New(fault.Forbidden, "user %q is no administrator, and may change only their own password", who.Name)
	case who.Token == nil:
		return nil
	case change.CurrentPassword == "":
		return fault.New(fault.Forbidden, "to change a password with a token, give current_password too")
	}
	_, err := s.signIn.ByPassword(ctx, name, change.CurrentPassword, address)
	return err
}

// Change changes a user. A new password ends their sessions.
func (s *Users) Change(
	ctx context.Context, who Identity, name string, change UserChange, address string,
) (changed User, err error) {
	if err := s.checkMayChange(ctx, who, name, change, address); err != nil {
		return changed, err
	}
	var hash string
	if change.Password != "" {
		if hash, err = hashPassword(change.Password); err != nil {
			return changed, err
		}
	} else if !change.beyondPassword() {
		return changed, fault.New(fault.Invalid, "give a password, a role or an action")
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		u, err := tx.Users().Get(name)
		if err != nil {
			return err
		}
		if change.Admin != nil {
			u.Admin = *change.Admin
		}
		if change.Active != nil {
			u.Inactive = !*change.Active
		}
		if change.Unlock {
			s.signIn.logins.unlock(name)
		}
		if name == store.Admin && (u.Inactive || !u.Admin) {
			return fault.New(fault.WrongState, "user %q stays an active administrator", name)
		}
		u.Password = cmp.Or(hash, u.Password)
		acting, err := tx.Users().Empower(u)
		if err != nil {
			return err
		}
		changed = s.show(acting)
		if err := putUser(tx, u); err != nil || hash == "" {
			return err
		}
		return revoke(tx, func(t *store.Token) bool { return t.User == name && t.Session })
	})
	return changed, err
}

func putUser(tx *store.Tx, u *store.User) error {
	tx.Users().Put(u)
	return markShared(tx, u.Roles, u.Admin)
}

// markShared marks the tenants that someone who is no administrator may now change.
func markShared(tx *store.Tx, roles map[string]store.Role, admin bool) error {
	for name, role := range roles {
		t, err := tx.Tenants().Get(name)
		if err != nil {
			return err
		}
		if !t.Shared && !admin && role != store.Viewer {
			t.Shared = true
			tx.Tenants().Put(t)
		}
	}
	return nil
}

// Delete removes a user who has no role of their own in a tenant, with their tokens.
func (s *Users) Delete(ctx context.Context, who Principal, name string) error {
	if err := who.Require(Administer); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		u, err := tx.Users().Get(name)
		switch {
		case err != nil:
			return err
		case name == store.Admin:
			return fault.New(fault.WrongState, "user %q cannot be deleted", name)
		case len(u.Roles) > 0:
			return fault.New(fault.Needed, "user %q is still in the tenants %s",
				name, strings.Join(slices.Sorted(maps.Keys(u.Roles)), ", "))
		}
		tx.Users().Delete(u)
		return revoke(tx, func(t *store.Token) bool { return t.User == name })
	})
}
