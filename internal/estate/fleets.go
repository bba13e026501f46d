package estate

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/internal/filter"
)

// Fleets is what sorts an estate's deployments.
type Fleets struct {
	Sites                               map[Key]*Site
	Groups                              map[Key]*Group
	BlueprintFilters, DeploymentFilters map[Key]*Filter
}

// Site is a place.
type Site struct {
	Origin
	Name     string `json:"name"`
	Location string `json:"location"`
}

// Filter is a stored filter.
type Filter struct {
	Origin
	ID    string        `json:"id"`
	Rules []filter.Rule `json:"value"`
	// OfSystem tells that Cloudify has made it for its own console.
	OfSystem bool `json:"is_system_filter"`
}

// Group is a deployment group.
type Group struct {
	Origin
	ID          string          `json:"id"`
	Description string          `json:"description"`
	Labels      []Label         `json:"labels"`
	Blueprint   string          `json:"default_blueprint_id"`
	Inputs      json.RawMessage `json:"default_inputs"`
	Members     []string        `json:"deployment_ids"`
	Made        int             `json:"creation_counter"`
}

// fleetLists has the routes of these records, by their kinds in a snapshot.
var fleetLists = map[string]string{
	"sites": "/sites", "deployment_groups": "/deployment-groups",
	"deployments_filters": "/filters/deployments", "blueprints_filters": "/filters/blueprints",
}

func newFleets() Fleets {
	return Fleets{map[Key]*Site{}, map[Key]*Group{}, map[Key]*Filter{}, map[Key]*Filter{}}
}

func (r *reader) readFleets(d *dump) error {
	filters := r.DeploymentFilters
	switch d.Kind {
	case "sites":
		return keepEach(r, d, func(s *Site) { r.Sites[r.place(d.Kind, s.Name, &s.Origin)] = s })
	case "deployment_groups":
		return keepEach(r, d, func(g *Group) { r.Groups[r.place(d.Kind, g.ID, &g.Origin)] = g })
	case "blueprints_filters":
		filters = r.BlueprintFilters
	}
	return keepEach(r, d, func(f *Filter) {
		if !f.OfSystem {
			filters[r.place(d.Kind, f.ID, &f.Origin)] = f
		}
	})
}

// narrowFleets keeps, for one deployment, only the groups and sites of what comes with it.
func (e *Estate) narrowFleets(scope Scope) {
	whole, used := scope.Deployment == "", map[string]bool{}
	for _, d := range e.Deployments {
		used[d.Site] = true
	}
	maps.DeleteFunc(e.Sites, func(key Key, s *Site) bool {
		own := key.Tenant == scope.Tenant
		return (!whole || !own) && (!used[s.Name] || !own && !s.Global())
	})
	comes := func(id string) bool { return e.Deployments[Key{scope.Tenant, id}] != nil }
	maps.DeleteFunc(e.Groups, func(key Key, g *Group) bool {
		return key.Tenant != scope.Tenant || !whole && !slices.ContainsFunc(g.Members, comes)
	})
	for _, filters := range []map[Key]*Filter{e.BlueprintFilters, e.DeploymentFilters} {
		maps.DeleteFunc(filters, func(key Key, _ *Filter) bool { return !whole || key.Tenant != scope.Tenant })
	}
}
