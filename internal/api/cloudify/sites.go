package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addSites(r *router, sites *manager.Sites) {
	const one = "/sites/{id}"
	routeChange(r, auth.Operate, "PUT "+one, http.StatusOK, siteChangeOf, sites.Create, describeSite)
	routeChange(r, auth.Operate, "POST "+one, http.StatusOK, siteChangeOf, sites.Change, describeSite)
	routeGet(r, auth.View, one, sites.Get, describeSite)
	routeEmpty(r, auth.Operate, "DELETE "+one, func(ctx context.Context, c caller, in *byID) error {
		return sites.Delete(ctx, c.principal, in.ID)
	})
	routeList(r, auth.View, "/sites", func(ctx context.Context, c caller) ([]client.Site, error) {
		all, err := sites.List(ctx, c.principal)
		return describeAll(all, describeSite), err
	})
	routeChange(r, auth.Operate, "POST /deployments/{id}/set-site", http.StatusOK, siteOf, sites.Place, describeDeployment)
}

func siteChangeOf(c client.SiteChange) (manager.SiteChange, error) {
	return manager.SiteChange{Location: c.Location, Visibility: store.Visibility(c.Visibility), NewName: c.NewName}, nil
}

func siteOf(p client.SitePlacement) (string, error) {
	if (p.Site == "") != bool(p.Detach) {
		return "", fault.New(fault.Invalid, "give either site_name or detach_site")
	}
	return p.Site, nil
}

func describeSite(s manager.Site) client.Site {
	return client.Site{Name: s.Name, Location: s.Location, Origin: describeOrigin(s.Origin)}
}
