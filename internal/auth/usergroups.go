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

const maxClaim = 1024

// UserGroups keeps the groups of users. All of it is for administrators.
type UserGroups struct{ store *store.Store }

// UserGroup gives its rights to its members.
type UserGroup struct {
	Name string
	// Claim is the identity provider's name for the group, if that says who is in it.
	Claim string
	Admin bool
	// Roles is by tenant.
	Roles     map[string]store.Role
	Members   []string
	CreatedAt time.Time
}

// UserGroupChange leaves as it is whatever is nil in it.
type UserGroupChange struct {
	Admin *bool
	Claim *string
}

// rosters has the names of the members of each group.
type rosters map[string][]string

func rostersOf(users ...*store.User) rosters {
	all := rosters{}
	for _, u := range users {
		for _, group := range u.GroupNames() {
			all[group] = append(all[group], u.Name)
		}
	}
	return all
}

func showUserGroup(g *store.UserGroup, members rosters) UserGroup {
	return UserGroup{
		Name: g.Name, Claim: g.Claim, Admin: g.Admin, Roles: g.Roles, Members: members[g.Name], CreatedAt: g.CreatedAt,
	}
}

// List lists all groups.
func (s *UserGroups) List(ctx context.Context, who Principal) ([]UserGroup, error) {
	if err := who.Require(Administer); err != nil {
		return nil, err
	}
	return store.Read(ctx, s.store, func(v *store.View) (shown []UserGroup, _ error) {
		groups, badGroups := v.Users().Groups().List()
		users, badUsers := v.Users().List()
		members := rostersOf(users...)
		for _, g := range groups {
			shown = append(shown, showUserGroup(g, members))
		}
		return shown, cmp.Or(badGroups, badUsers)
	})
}

// Get returns one group.
func (s *UserGroups) Get(ctx context.Context, who Principal, name string) (UserGroup, error) {
	if err := who.Require(Administer); err != nil {
		return UserGroup{}, err
	}
	return store.Read(ctx, s.store, func(v *store.View) (UserGroup, error) {
		g, err := v.Users().Groups().Get(name)
		if err != nil {
			return UserGroup{}, err
		}
		users, err := v.Users().List()
		return showUserGroup(g, rostersOf(users...)), err
	})
}

func checkGroupName(name string) error {
	if !validName().MatchString(name) || name == "users" { // which a route has taken
		return fault.New(fault.Invalid,
			"%q cannot name a user group: use up to 128 letters a to z and digits, and after the first also . _ @ + -", name)
	}
	return nil
}

// Create adds a group, which has no members and is in no tenant yet.
func (s *UserGroups) Create(ctx context.Context, who Principal, name string, c UserGroupChange) (UserGroup, error) {
	if err := cmp.Or(who.Require(Administer), checkGroupName(name)); err != nil {
		return UserGroup{}, err
	}
	err := s.store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Users().Groups().Get(name)
		if err := checkAbsent("user group", name, err); err != nil {
			return err
		}
		return c.applyTo(tx, &store.UserGroup{Name: name, UID: rand.Text(), CreatedAt: time.Now()})
	})
	if err != nil {
		return UserGroup{}, err
	}
	return s.Get(ctx, who, name)
}

// Change changes a group. With another claim it loses the members that the last one brought.
func (s *UserGroups) Change(ctx context.Context, who Principal, name string, c UserGroupChange) (UserGroup, error) {
	if c == (UserGroupChange{}) {
		return UserGroup{}, fault.New(fault.Invalid, "give a role or an oidc_group")
	}
	return s.change(ctx, who, name, c.applyTo)
}

func (c UserGroupChange) applyTo(tx *store.Tx, g *store.UserGroup) error {
	if c.Admin != nil {
		g.Admin = *c.Admin
	}
	if c.Claim == nil || *c.Claim == g.Claim {
		return putUserGroup(tx, g)
	} else if len(*c.Claim) > maxClaim {
		return fault.New(fault.Invalid, "an oidc_group has at most %d bytes", maxClaim)
	}
	g.Claim = *c.Claim
	users, err := tx.Users().List()
	for _, u := range users {
		if i := slices.Index(u.Claimed, g.Name); i >= 0 {
			u.Claimed = slices.Delete(u.Claimed, i, i+1)
			tx.Users().Put(u)
		}
	}
	return cmp.Or(err, putUserGroup(tx, g))
}

// change returns a group as it is after a transaction.
func (s *UserGroups) change(
	ctx context.Context, who Principal, name string, change func(*store.Tx, *store.UserGroup) error,
) (UserGroup, error) {
	if err := s.update(ctx, who, name, change); err != nil {
		return UserGroup{}, err
	}
	return s.Get(ctx, who, name)
}

func (s *UserGroups) update(
	ctx context.Context, who Principal, name string, change func(*store.Tx, *store.UserGroup) error,
) error {
	if err := who.Require(Administer); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		g, err := tx.Users().Groups().Get(name)
		if err != nil {
			return err
		}
		return change(tx, g)
	})
}

func putUserGroup(tx *store.Tx, g *store.UserGroup) error {
	tx.Users().Groups().Put(g)
	return markShared(tx, g.Roles, g.Admin)
}

// Delete removes a group that is in no tenant.
func (s *UserGroups) Delete(ctx context.Context, who Principal, name string) error {
	return s.update(ctx, who, name, func(tx *store.Tx, g *store.UserGroup) error {
		if len(g.Roles) > 0 {
			return fault.New(fault.Needed,
				`user group %q is still in the tenants %s: take it out with "tenants remove-user-group"`,
				name, strings.Join(slices.Sorted(maps.Keys(g.Roles)), ", "))
		}
		return tx.Users().Groups().Delete(g)
	})
}

// AddUser puts a user in a group, whatever the identity provider says.
func (s *UserGroups) AddUser(ctx context.Context, who Principal, group, user string) (UserGroup, error) {
	return s.change(ctx, who, group, func(tx *store.Tx, _ *store.UserGroup) error {
		u, err := tx.Users().Get(user)
		if err != nil {
			return err
		} else if slices.Contains(u.Groups, group) {
			return fault.New(fault.Conflict, "user %q is in user group %q already", user, group)
		}
		u.Groups = append(u.Groups, group)
		tx.Users().Put(u)
		return nil
	})
}

// RemoveUser takes a user out of a group. One whom the identity provider still names is back at their next sign-in.
func (s *UserGroups) RemoveUser(ctx context.Context, who Principal, group, user string) error {
	return s.update(ctx, who, group, func(tx *store.Tx, _ *store.UserGroup) error {
		u, err := tx.Users().Get(user)
		if err != nil {
			return err
		} else if !u.Leave(group) {
			return fault.New(fault.NotFound, "user %q not found in user group %q", user, group)
		}
		tx.Users().Put(u)
		return nil
	})
}

// UserGroupRole gives the group of a name a role in a tenant.
type UserGroupRole struct {
	Group, Tenant string
	Role          store.Role
}

// SetRole gives a group a role in a tenant: the first, or else another.
func (s *UserGroups) SetRole(ctx context.Context, who Principal, m UserGroupRole, first bool) error {
	if err := checkRole(m.Role); err != nil {
		return err
	}
	return s.update(ctx, who, m.Group, func(tx *store.Tx, g *store.UserGroup) error {
		if err := checkMember(tx, "user group", g.Name, g.Roles, m.Tenant, !first); err != nil {
			return err
		}
		if g.Roles == nil {
			g.Roles = map[string]store.Role{}
		}
		g.Roles[m.Tenant] = m.Role
		return putUserGroup(tx, g)
	})
}

// RemoveRole takes a group out of a tenant.
func (s *UserGroups) RemoveRole(ctx context.Context, who Principal, m UserGroupRole) error {
	return s.update(ctx, who, m.Group, func(tx *store.Tx, g *store.UserGroup) error {
		if err := checkMember(tx, "user group", g.Name, g.Roles, m.Tenant, true); err != nil {
			return err
		}
		delete(g.Roles, m.Tenant)
		return putUserGroup(tx, g)
	})
}

// followClaims puts a user in just those groups that the identity provider has named, beside their own.
func (s *SignIn) followClaims(ctx context.Context, user *store.User, claims []string) error {
	claimed, err := store.Read(ctx, s.store, func(v *store.View) ([]string, error) { return claimedBy(v, claims) })
	if err != nil || slices.Equal(claimed, user.Claimed) {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		acting, err := tx.Users().Owner(user.ID())
		if err != nil {
			return err
		}
		u := acting.Grants.Own
		u.Claimed, err = claimedBy(&tx.View, claims)
		tx.Users().Put(u)
		return err
	})
}

func claimedBy(v *store.View, claims []string) (names []string, _ error) {
	groups, err := v.Users().Groups().List()
	for _, g := range groups {
		if g.Claim != "" && slices.Contains(claims, g.Claim) {
			names = append(names, g.Name)
		}
	}
	return names, err
}
