package cloud

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Survey lists the resources of every kind whose marks begin with prefix. It
// leaves out the services that the cloud lacks, and what the user may not list.
func (c *Client) Survey(ctx context.Context, prefix string) (found []plugins.Marked, err error) {
	if err := c.Reach(ctx, Server); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		if IsFatal(c.Reach(ctx, kinds[name])) {
			continue
		}
		places, err := c.placesOf(ctx, kinds[name])
		if unlessHidden(err) != nil {
			return nil, err
		}
		for _, kind := range places {
			marked, err := c.allMarked(ctx, kind)
			if unlessHidden(err) != nil {
				return nil, err
			}
			for _, resource := range marked {
				if mark, _, _ := strings.Cut(kind.Mark(resource), "/"); strings.HasPrefix(mark, prefix) {
					found = append(found, plugins.Marked{
						Mark: mark, Kind: name, ID: resource.ID(), Name: kind.NameOf(resource), Place: c.credentials.String(),
						PartOf: resource.Text("security_group_id"),
						IsCopy: func(private value.Map) bool { return kind.isCopyFor(resource, private) },
						Delete: func(ctx context.Context) error { return c.purge(ctx, kind, resource.ID()) },
					})
				}
			}
		}
	}
	return found, nil
}

// allMarked includes the images that Glance lists only when asked for hidden ones.
func (c *Client) allMarked(ctx context.Context, kind *Kind) ([]Object, error) {
	marked, err := c.Marked(ctx, kind, nil)
	if kind != Image || err != nil {
		return marked, err
	}
	hidden, err := c.Marked(ctx, kind, url.Values{"os_hidden": {"true"}})
	return append(marked, hidden...), err
}

// unlessHidden drops an error which says only that the user cannot see a listing.
func unlessHidden(err error) error {
	if refusalOf(err).status == http.StatusForbidden {
		return nil
	}
	return IgnoreGone(err)
}

// placesOf returns a kind Under each of its parents, or itself if it has none.
func (c *Client) placesOf(ctx context.Context, kind *Kind) (places []*Kind, err error) {
	above := map[*Kind]*Kind{Member: BalancerPool, L7Rule: L7Policy}[kind]
	if above == nil {
		return []*Kind{kind}, nil
	}
	parents, err := c.List(ctx, above, nil)
	for _, parent := range parents {
		places = append(places, kind.Under(parent.ID()))
	}
	return places, err
}

// purge deletes a resource that has no instance to undo its router interfaces.
func (c *Client) purge(ctx context.Context, kind *Kind, id string) error {
	resource, err := c.remains(ctx, kind, id)
	if err != nil {
		return IgnoreGone(err)
	}
	var ports []Object
	switch kind {
	case Router:
		ports, err = c.Ports(ctx, id)
	case Subnet:
		ports, err = c.List(ctx, Port, url.Values{"network_id": {resource.Text("network_id")}})
		ports = slices.DeleteFunc(ports, func(port Object) bool {
			return !slices.ContainsFunc(port.Objects("fixed_ips"), func(ip Object) bool { return ip.Text("subnet_id") == id })
		})
	case Port:
		ports = []Object{resource}
	}
	for _, port := range ports {
		if owner := port.Text("device_owner"); strings.Contains(owner, "router") && strings.Contains(owner, "interface") && err == nil {
			err = IgnoreGone(RouterInterface(port.Text("device_id"), Port, port.ID()).undo(ctx, c))
		}
	}
	if isConflict(err) {
		return plugins.Wait(releaseLimit, "%s to be free to delete: %s", kind.describe(resource), refusalOf(err).message)
	} else if err != nil {
		return err
	}
	return c.delete(ctx, kind, resource)
}
