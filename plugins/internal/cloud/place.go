package cloud

import (
	"context"
	"fmt"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/cfy-go/cfy-go/plugins"
)

// place names the project and the region that the session works in. It is
// recorded with all that we make, since anywhere else a resource only seems gone.
func (c *connection) place(ctx context.Context) (string, error) {
	provider, err := c.loggedIn(ctx)
	if err != nil {
		return "", err
	}
	region := c.credentials.endpointOf(nova).region
	if token, ok := provider.GetAuthResult().(interface {
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
	}); ok && region == "" {
		catalog, err := token.ExtractServiceCatalog()
		if err != nil {
			return "", fmt.Errorf("reading the catalogue: %w", err)
		}
		region = c.defaultRegion(catalog)
	}
	return fmt.Sprintf("project %q in region %q", projectOf(provider), region), nil
}

// defaultRegion is where credentials that name no region lead.
func (c *connection) defaultRegion(catalog *tokens.ServiceCatalog) string {
	for _, entry := range catalog.Entries {
		for _, endpoint := range entry.Endpoints {
			if entry.Type == "compute" && endpoint.Interface == c.credentials.endpointOf(nova).availability {
				return endpoint.Region
			}
		}
	}
	return ""
}

// checkPlace fails for something that cannot be found, if it was made in another place.
func (c *connection) checkPlace(ctx context.Context, what, madeIn string) error {
	if madeIn == "" {
		return nil
	}
	here, err := c.place(ctx)
	if err != nil || here == madeIn {
		return err
	}
	return plugins.Fatalf("the %s was made in %s, but the credentials now lead to %s: use the former ones, "+
		"or if that place is no more, uninstall with -p ignore_failure=true", what, madeIn, here)
}

// followClaim returns the claim under the session's place, if its resource can be seen from there.
func (rm Remover) followClaim(ctx context.Context, c claim) (claim, error) {
	elsewhere := rm.checkPlace(ctx, c.Kind.Name, c.Place)
	if !IsFatal(elsewhere) || c.ID == "" {
		return c, elsewhere
	}
	if resource, err := rm.owned(ctx, c); resource == nil {
		return c, err
	}
	var err error
	if c.Place, err = rm.place(ctx); err != nil {
		return c, err
	}
	return c, rm.commit(ctx, c)
}

// followLink is followClaim for a link.
func (l Linker) followLink(ctx context.Context, link Link) error {
	elsewhere := l.checkPlace(ctx, link.what, Object(l.Instance.Private).Text(placePrefix+link.key))
	if !IsFatal(elsewhere) {
		return elsewhere
	}
	if state, err := link.look(ctx, l.Client); IgnoreGone(err) != nil {
		return err
	} else if state == absent {
		return elsewhere
	}
	delete(l.Instance.Private, placePrefix+link.key)
	return l.Call.Engine.Checkpoint(ctx)
}
