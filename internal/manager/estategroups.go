package manager

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// groupUID is the same at each adoption. The source keeps no time of a group's creation.
func (in accountIntake) groupUID(name string) string {
	return in.uidOf(estate.Key{ID: "user group " + name}, estate.Time{})
}

func (in accountIntake) bringUserGroup(ctx context.Context, g *estate.UserGroup) error {
	const kind = "user group"
	key := estate.Key{ID: g.Name}
	brought := store.UserGroup{
		Name: g.Name, UID: in.groupUID(g.Name), Admin: g.Admin, Roles: map[string]store.Role{}, CreatedAt: time.Now(),
	}
	for tenant := range in.source.Tenants {
		if role := store.Role(g.Roles[tenant]); role.Rank() > 0 && in.mayGive(role, tenant, g.Admin) {
			brought.Roles[tenant] = role
		} else if role.Rank() == 0 && role != "" {
			in.add(Noted, kind, key, fmt.Sprintf("the role %q in tenant %q does not come along", role, tenant))
		}
	}
	var isNew bool
	err := in.store.Update(ctx, func(tx *store.Tx) (err error) {
		isNew, err = auth.AdoptUserGroup(tx, brought)
		return err
	})
	switch {
	case errors.Is(err, auth.ErrNamesake):
		in.add(Left, kind, key, "a group of this name is here already, so the roles that it gave become its members' own")
	case fault.IsRefusal(err):
		in.add(Left, kind, key, err.Error()+", so the roles that it gave become its members' own")
	case err != nil:
		return err
	case isNew:
		in.add(Taken, kind, key, "")
	default:
		in.add(Kept, kind, key, "")
	}
	return nil
}

// mayGive tells whether a role can come now, without confining a tenant that nobody has decided on.
func (in accountIntake) mayGive(role store.Role, tenant string, admin bool) bool {
	return auth.CheckTenantName(tenant) == nil && (!in.undecided[tenant] || admin || role == store.Viewer)
}

// broughtGroups returns those of a user's groups that are here, and the user with the rights of the others alone.
func (in accountIntake) broughtGroups(ctx context.Context, u *estate.User) (names []string, _ *estate.User, _ error) {
	err := in.store.View(ctx, func(v *store.View) error {
		for _, name := range in.source.GroupsOf(u) {
			here, err := optional(v.Users().Groups().Get(name))
			if err != nil {
				return err
			} else if here != nil && here.UID == in.groupUID(name) {
				names = append(names, name)
			}
		}
		return nil
	})
	return names, u.Without(names), err
}
