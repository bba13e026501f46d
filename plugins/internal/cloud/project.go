package cloud

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Zones lists the availability zones of servers.
func (c *Client) Zones(ctx context.Context) ([]any, error) { return c.zones(ctx, Server) }

func (c *Client) zones(ctx context.Context, kind *Kind) ([]any, error) {
	reply, err := c.send(ctx, request{
		doing: "listing availability zones", service: kind.service, method: http.MethodGet, path: "os-availability-zone",
	})
	zones := []any{}
	for _, zone := range reply.Objects("availabilityZoneInfo") {
		zones = append(zones, zone["zoneName"])
	}
	return zones, err
}

// CheckZone fails if a Server's or a Volume's service lists its zones, and this is not among them.
func (c *Client) CheckZone(ctx context.Context, kind *Kind, zone string) error {
	if zone, _, _ = strings.Cut(zone, ":"); zone == "" { // a host may follow
		return nil
	}
	zones, _ := c.zones(ctx, kind)
	if names := value.Strings(zones); len(names) > 0 && !slices.Contains(names, zone) {
		return plugins.Fatalf("there is no availability zone %q for a %s, only %s",
			zone, kind.Name, strings.Join(names, ", "))
	}
	return nil
}

// ProjectID returns the id of the project that the session works in, or "" if
// its credentials name no cloud.
func (c *connection) ProjectID(ctx context.Context) (string, error) {
	if c.credentials.authURL == "" {
		return "", nil
	}
	provider, err := c.loggedIn(ctx)
	if err != nil {
		return "", err
	}
	if id := projectOf(provider); id != "" {
		return id, nil
	}
	return "", plugins.Fatalf("the token for %v names no project of Keystone v3", c.credentials)
}

// projectOf returns "" for a token that is for no project.
func projectOf(provider *gophercloud.ProviderClient) string {
	if token, ok := provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
	}); ok {
		if project, err := token.ExtractProject(); err == nil && project != nil {
			return project.ID
		}
	}
	return ""
}
