package estate

import (
	"encoding/json"
	"maps"
	"slices"
)

// UserGroup is a group of users.
type UserGroup struct {
	Name  string
	Admin bool
	// Roles is by tenant.
	Roles   map[string]string
	Members []string
}

// listedGroup is a group as the source lists it. Tenants and Users may be mere counts.
type listedGroup struct {
	Name, Role     string
	Tenants, Users json.RawMessage
}

func (e *Estate) userGroup(name string) *UserGroup {
	if e.UserGroups[name] == nil {
		e.UserGroups[name] = &UserGroup{Name: name, Roles: map[string]string{}}
	}
	return e.UserGroups[name]
}

func (e *Estate) addListedGroup(listed *listedGroup) {
	g := e.userGroup(listed.Name)
	g.Admin = listed.Role == adminRole
	var roles map[string]string
	if json.Unmarshal(listed.Tenants, &roles) == nil {
		maps.Copy(g.Roles, roles)
	}
	_ = json.Unmarshal(listed.Users, &g.Members) // the users' own records name those to whom it gives anything
}

// joinGroups completes the groups from what their members' records say, and those from the groups.
func (e *Estate) joinGroups() {
	for _, u := range e.Users {
		for tenant, roles := range u.TenantRoles.Groups {
			for role, names := range roles {
				for _, name := range names {
					g := e.userGroup(name)
					g.Roles[tenant], g.Members = role, append(g.Members, u.Name)
				}
			}
		}
		for _, name := range u.GroupSystemRoles[adminRole] {
			g := e.userGroup(name)
			g.Admin, g.Members = true, append(g.Members, u.Name)
		}
	}
	for _, g := range e.UserGroups {
		g.Members = slices.Compact(slices.Sorted(slices.Values(g.Members)))
	}
	for _, u := range e.Users { // a snapshot has no GroupSystemRoles
		admins := slices.DeleteFunc(e.GroupsOf(u), func(name string) bool { return !e.UserGroups[name].Admin })
		u.GroupSystemRoles = map[string][]string{adminRole: admins}
	}
}

// GroupsOf names a user's groups, sorted.
func (e *Estate) GroupsOf(u *User) (names []string) {
	for name, g := range e.UserGroups {
		if _, isMember := slices.BinarySearch(g.Members, u.Name); isMember {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// narrowGroups keeps those that have a role in a tenant, or make an administrator of a user who is kept.
// They have their roles in that tenant alone, though others come along for their global records.
func (e *Estate) narrowGroups(tenant string) {
	for _, g := range e.UserGroups {
		maps.DeleteFunc(g.Roles, func(other, _ string) bool { return other != tenant })
	}
	maps.DeleteFunc(e.UserGroups, func(_ string, g *UserGroup) bool {
		hasMember := slices.ContainsFunc(g.Members, func(name string) bool { return e.Users[name] != nil })
		return g.Roles[tenant] == "" && (!g.Admin || !hasMember)
	})
}

// Without returns the user with none of the rights that some groups give.
func (u *User) Without(groups []string) *User {
	others := func(roles map[string][]string) map[string][]string {
		kept := map[string][]string{}
		for role, names := range roles {
			rest := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(groups, name) })
			if len(rest) > 0 {
				kept[role] = rest
			}
		}
		return kept
	}
	bare := *u
	bare.GroupSystemRoles, bare.TenantRoles.Groups = others(u.GroupSystemRoles), map[string]map[string][]string{}
	for tenant, roles := range u.TenantRoles.Groups {
		bare.TenantRoles.Groups[tenant] = others(roles)
	}
	return &bare
}
