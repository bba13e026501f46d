package store

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"
)

// UserGroup gives its rights to each user who names it.
type UserGroup struct {
	Name string `json:"name"`
	// UID tells the group from others that had the name.
	UID   string          `json:"uid"`
	Admin bool            `json:"admin,omitempty"`
	Roles map[string]Role `json:"roles,omitempty"`
	// Claim is the identity provider's name for the group, if that says who is in it.
	Claim     string    `json:"claim,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// AdoptedIn is as in User.
	AdoptedIn []string `json:"adopted_in,omitempty"`
}

var userGroups = table[*UserGroup]{"user_groups", "user group"}

// UserGroupView reads groups of users.
type UserGroupView struct{ v *View }

// UserGroupTx also writes them.
type UserGroupTx struct {
	UserGroupView
	tx *Tx
}

// Groups returns the view of the users' groups.
func (in UserView) Groups() UserGroupView { return UserGroupView(in) }

// Groups returns the transaction's part for the users' groups.
func (in UserTx) Groups() UserGroupTx { return UserGroupTx{in.UserView.Groups(), in.tx} }

// Get returns one group.
func (in UserGroupView) Get(name string) (*UserGroup, error) { return userGroups.get(in.v, name) }

// List returns all groups.
func (in UserGroupView) List() ([]*UserGroup, error) { return userGroups.list(in.v, "") }

// Put stores g.
func (in UserGroupTx) Put(g *UserGroup) {
	userGroups.put(in.tx, g.Name, g)
	record, err := json.Marshal(g)
	in.tx.fail(err)
	in.tx.amend(userGroups.name, g.UID, record)
}

// Delete removes a group, and takes its members out of it.
func (in UserGroupTx) Delete(g *UserGroup) error {
	userGroups.delete(in.tx, g.Name)
	in.tx.amend(userGroups.name, g.UID, nil)
	all, err := in.tx.Users().List()
	for _, u := range all {
		if u.Leave(g.Name) {
			in.tx.Users().Put(u)
		}
	}
	return err
}

// GroupNames returns those of all the groups that u is in, sorted.
func (u *User) GroupNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.Groups, u.Claimed))))
}

// Leave takes u out of a group, and tells whether u was in it.
func (u *User) Leave(group string) bool {
	return u.keepGroups(func(name string, _ bool) bool { return name != group })
}

func (u *User) keepGroups(keep func(name string, claimed bool) bool) (changed bool) {
	before := len(u.Groups) + len(u.Claimed)
	u.Groups = slices.DeleteFunc(u.Groups, func(name string) bool { return !keep(name, false) })
	u.Claimed = slices.DeleteFunc(u.Claimed, func(name string) bool { return !keep(name, true) })
	return len(u.Groups)+len(u.Claimed) < before
}

// Grants is where a user's rights come from.
type Grants struct {
	Own    *User
	Groups []*UserGroup
}

// Empower returns a stored user as one who acts: with the highest rights that they or their groups have.
// That copy cannot be stored.
func (in UserView) Empower(own *User) (*User, error) {
	u := *own
	u.Grants, u.Roles = &Grants{Own: own}, map[string]Role{}
	maps.Copy(u.Roles, own.Roles)
	for _, name := range own.GroupNames() {
		g, err := in.Groups().Get(name)
		if err != nil {
			return nil, err
		}
		u.Grants.Groups, u.Admin = append(u.Grants.Groups, g), u.Admin || g.Admin
		for tenant, role := range g.Roles {
			if role.Rank() > u.Roles[tenant].Rank() {
				u.Roles[tenant] = role
			}
		}
	}
	return &u, nil
}

// Acting is Get for a user who is to act. See Empower.
func (in UserView) Acting(name string) (*User, error) {
	own, err := in.Get(name)
	if err != nil {
		return nil, err
	}
	return in.Empower(own)
}

// ListActing is List with the rights that groups give.
func (in UserView) ListActing() ([]*User, error) {
	all, err := in.List()
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = in.Empower(all[i])
	}
	return all, err
}

// userGroups returns the names of those that it has deleted.
func (u *upholding) userGroups() (gone map[string]bool, err error) {
	gone = map[string]bool{}
	all, err := u.tx.Users().Groups().List()
	for _, restored := range all {
		record, isNews := latest(u, userGroups, restored.Name, restored.UID)
		if !isNews {
			continue
		} else if record == nil {
			userGroups.delete(u.tx, restored.Name)
			gone[restored.Name] = true
			u.upheld.UserGroups++
			continue
		}
		var last UserGroup
		err = errors.Join(err, json.Unmarshal(record, &last))
		if restored.limitTo(&last) {
			userGroups.put(u.tx, restored.Name, restored)
			u.upheld.UserGroups++
		}
	}
	return gone, err
}

// limitTo leaves g no right which its later self lacks.
func (g *UserGroup) limitTo(later *UserGroup) (changed bool) {
	changed = g.Admin && !later.Admin || g.Claim != "" && g.Claim != later.Claim
	if g.Claim != later.Claim {
		g.Claim = ""
	}
	g.Admin = g.Admin && later.Admin
	return limitRoles(g.Roles, later.Roles) || changed
}

func limitRoles(roles, later map[string]Role) (changed bool) {
	for tenant, role := range roles {
		if lower := later[tenant]; lower.Rank() < role.Rank() {
			roles[tenant], changed = lower, true
			if lower == "" {
				delete(roles, tenant)
			}
		}
	}
	return changed
}
