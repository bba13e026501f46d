package estate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const parentLabel = "csys-obj-parent"

// Scope is a part of an estate. The zero value is all of it, and a Deployment needs a Tenant.
type Scope struct{ Tenant, Deployment string }

// Needs names the deployments that d depends on, and those that it is a part of.
func (d *Deployment) Needs() (ids []string) {
	for _, dependency := range d.Dependencies {
		if dependency.Provider != "" && dependency.Provider != d.ID && len(dependency.RemoteProvider) == 0 {
			ids = append(ids, dependency.Provider)
		}
	}
	for _, label := range d.Labels {
		if label.Key == parentLabel {
			ids = append(ids, label.Value)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// BlueprintFor returns a tenant's blueprint, or else the global one of that id, or nil.
func (e *Estate) BlueprintFor(tenant, id string) *Blueprint {
	return cmp.Or(e.Blueprints[Key{tenant, id}], e.Blueprints[Key{e.globals[[2]string{"blueprints", id}], id}])
}

// HomeOf returns the tenant of a global deployment, or "" if none has that id.
func (e *Estate) HomeOf(id string) string { return e.globals[[2]string{"deployments", id}] }

// Narrow drops all that a scope neither holds nor needs. A deployment needs the users, secrets and plugins of its
// tenant, as its code may ask for any of them.
func (e *Estate) Narrow(scope Scope) error {
	switch {
	case scope == Scope{}:
		return nil
	case !e.Tenants[scope.Tenant]:
		return fmt.Errorf("the source has no tenant %q", scope.Tenant)
	case scope.Deployment != "" && e.Deployments[Key{scope.Tenant, scope.Deployment}] == nil:
		return fmt.Errorf("the source has no deployment %q in tenant %q", scope.Deployment, scope.Tenant)
	}
	e.scope = scope
	e.narrowDeployments(scope)
	e.narrowBlueprints(scope)
	e.narrowFleets(scope)
	maps.DeleteFunc(e.Secrets, func(_ Key, s *Secret) bool { return s.Tenant != scope.Tenant && !s.Global() })
	maps.DeleteFunc(e.Plugins, func(_ Key, p *Plugin) bool { return p.Tenant != scope.Tenant && !p.Global() })
	e.Unread = map[string]map[string]bool{"": e.Unread[""], scope.Tenant: e.Unread[scope.Tenant]}
	e.Tenants = map[string]bool{scope.Tenant: true}
	for _, keys := range [][]Key{Keys(e.Secrets), Keys(e.Plugins), Keys(e.Blueprints), Keys(e.Sites)} {
		for _, key := range keys {
			e.Tenants[key.Tenant] = true
		}
	}
	e.narrowUsers(scope.Tenant)
	return nil
}

// Whole lists the tenants of which it has all deployments.
func (e *Estate) Whole() []string {
	switch {
	case e.scope.Deployment != "":
		return nil
	case e.scope.Tenant != "":
		return []string{e.scope.Tenant}
	}
	return slices.Sorted(maps.Keys(e.Tenants))
}

// narrowUsers keeps a tenant's members and those for whom its workflows run, with their roles in it alone.
func (e *Estate) narrowUsers(tenant string) {
	creators := map[string]bool{}
	for _, d := range e.Deployments {
		creators[d.CreatedBy] = true
		for _, schedule := range d.Schedules {
			creators[schedule.CreatedBy] = true
		}
	}
	maps.DeleteFunc(e.Users, func(name string, u *User) bool { return !creators[name] && u.RolesIn(tenant) == nil })
	for _, u := range e.Users {
		u.TenantRoles.Direct = map[string]string{tenant: u.TenantRoles.Direct[tenant]}
		u.TenantRoles.Groups = map[string]map[string][]string{tenant: u.TenantRoles.Groups[tenant]}
	}
	e.narrowGroups(tenant)
}

func (e *Estate) narrowDeployments(scope Scope) {
	if scope.Deployment == "" {
		maps.DeleteFunc(e.Deployments, func(key Key, _ *Deployment) bool { return key.Tenant != scope.Tenant })
		return
	}
	kept := map[Key]*Deployment{}
	for wanted := []string{scope.Deployment}; len(wanted) > 0; wanted = wanted[1:] {
		key := Key{scope.Tenant, wanted[0]}
		if d := e.Deployments[key]; d != nil && kept[key] == nil {
			kept[key], wanted = d, append(wanted, d.Needs()...)
		}
	}
	e.Deployments = kept
}

func (e *Estate) narrowBlueprints(scope Scope) {
	var wanted []string
	for _, d := range e.Deployments {
		wanted = append(wanted, d.Blueprint)
	}
	for key := range e.Blueprints {
		if scope.Deployment == "" && key.Tenant == scope.Tenant {
			wanted = append(wanted, key.ID)
		}
	}
	kept := map[Key]*Blueprint{}
	for ; len(wanted) > 0; wanted = wanted[1:] {
		if b := e.BlueprintFor(scope.Tenant, wanted[0]); b != nil && kept[Key{b.Tenant, b.ID}] == nil {
			kept[Key{b.Tenant, b.ID}], wanted = b, append(wanted, b.Plan.Imported...)
		}
	}
	e.Blueprints = kept
}

// Keys lists those of records, by tenant and then by id.
func Keys[T any](records map[Key]T) []Key {
	return slices.SortedFunc(maps.Keys(records), func(a, b Key) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.ID, b.ID))
	})
}
