package client

import (
	"context"
	"net/http"
	"net/url"
)

// Site is a place at which deployments are.
type Site struct {
	Name string `json:"name"`
	// Location is "" or "LATITUDE, LONGITUDE".
	Location string `json:"location"`
	Origin
}

// SiteChange makes or changes a site. It leaves as it is whatever is zero in it.
type SiteChange struct {
	// Location is "LATITUDE,LONGITUDE", or "" for none.
	Location   *string `json:"location,omitempty"`
	Visibility string  `json:"visibility,omitempty"`
	NewName    string  `json:"new_name,omitempty"`
}

// SitePlacement has either a site or Detach.
type SitePlacement struct {
	Site   string `json:"site_name,omitempty"`
	Detach Flag   `json:"detach_site,omitempty"`
}

// CreateSite stores a site.
func (c *Client) CreateSite(ctx context.Context, name string, s SiteChange) (*Site, error) {
	return submit[Site](ctx, c, http.MethodPut, route("sites", name), s)
}

// ChangeSite changes a site. Its deployments follow it to a new name.
func (c *Client) ChangeSite(ctx context.Context, name string, s SiteChange) (*Site, error) {
	return submit[Site](ctx, c, http.MethodPost, route("sites", name), s)
}

// Site returns one site.
func (c *Client) Site(ctx context.Context, name string) (*Site, error) {
	return get[Site](ctx, c, route("sites", name), nil)
}

// Sites lists sites.
func (c *Client) Sites(ctx context.Context, query url.Values) (*List[Site], error) {
	return get[List[Site]](ctx, c, "/sites", query)
}

// DeleteSite removes a site. Its deployments are then at none.
func (c *Client) DeleteSite(ctx context.Context, name string) error {
	return c.remove(ctx, route("sites", name), false)
}

// SetSite puts a deployment at a site, or at none.
func (c *Client) SetSite(ctx context.Context, deployment string, p SitePlacement) (*Deployment, error) {
	return submit[Deployment](ctx, c, http.MethodPost, route("deployments", deployment, "set-site"), p)
}
