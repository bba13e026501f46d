package cloud

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// Ports lists the ports of a server or a router.
func (c *Client) Ports(ctx context.Context, device string) ([]Object, error) {
	if device == "" {
		return nil, nil // an empty filter would match the ports of no device
	}
	return c.List(ctx, Port, url.Values{"device_id": {device}})
}

// RouterInterface links a router to a Subnet or to a Port.
func RouterInterface(router string, kind *Kind, id string) Link {
	change := func(path string) func(context.Context, *Client) error {
		return func(ctx context.Context, c *Client) error {
			_, err := c.Do(ctx, Router, router, http.MethodPut, path, Object{kind.one + "_id": id})
			return err
		}
	}
	return Link{
		key:    linkKey("router", router, id),
		recipe: []any{"router", router, kind.Name, id},
		what:   fmt.Sprintf("interface of router %s on %s %s", router, kind.Name, id),
		look: func(ctx context.Context, c *Client) (linkState, error) {
			ports, err := c.Ports(ctx, router)
			return presentIf(slices.ContainsFunc(ports, func(port Object) bool {
				return port.ID() == id || slices.ContainsFunc(port.Objects("fixed_ips"), func(ip Object) bool {
					return ip.Text("subnet_id") == id
				})
			})), err
		},
		listed: true,
		make:   change("add_router_interface"),
		undo:   change("remove_router_interface"),
	}
}

// Gateway links a router to an external network.
func Gateway(router, network string) Link {
	set := func(gateway Object) func(context.Context, *Client) error {
		return func(ctx context.Context, c *Client) error {
			_, err := c.Update(ctx, Router, router, Object{"external_gateway_info": gateway})
			return err
		}
	}
	return Link{
		key: linkKey("gateway", router, network), recipe: []any{"gateway", router, network},
		what: fmt.Sprintf("gateway of router %s on network %s", router, network),
		look: func(ctx context.Context, c *Client) (linkState, error) {
			current, err := c.Get(ctx, Router, router)
			return presentIf(current.Object("external_gateway_info").Text("network_id") == network), err
		},
		make: set(Object{"network_id": network}),
		undo: set(Object{}),
	}
}

// ExternalNetworks lists the networks from which floating IPs come.
func (c *Client) ExternalNetworks(ctx context.Context) ([]Object, error) {
	return c.List(ctx, Network, url.Values{"router:external": {"true"}})
}

// Association links a floating IP to a port, and to fixedIP if that is given.
// An address that is in use is taken from its holder only with steal.
func Association(floatingIP, port, fixedIP string, steal bool) Link {
	return Link{
		key:    linkKey("floatingip", floatingIP, port),
		recipe: []any{"floatingip", floatingIP, port, fixedIP},
		what:   fmt.Sprintf("floating IP %s on port %s", floatingIP, port),
		look: func(ctx context.Context, c *Client) (linkState, error) {
			current, err := c.Get(ctx, FloatingIP, floatingIP)
			return presentIf(current.Text("port_id") == port), err
		},
		make: func(ctx context.Context, c *Client) error {
			_, err := c.modify(ctx, FloatingIP, floatingIP, func(current Object) (Object, error) {
				if holder := current.Text("port_id"); holder != "" && holder != port && !steal {
					return nil, plugins.Fatalf("%s is in use by port %s", FloatingIP.describe(current), holder)
				}
				changes := Object{"port_id": port}
				changes.Set("fixed_ip_address", fixedIP)
				return changes, nil
			})
			return err
		},
		undo: func(ctx context.Context, c *Client) error {
			_, err := c.modify(ctx, FloatingIP, floatingIP, func(current Object) (Object, error) {
				if current.Text("port_id") != port {
					return nil, nil
				}
				return Object{"port_id": nil}, nil
			})
			return err
		},
	}
}

// Dissociate frees a floating IP from whichever port this instance put it on.
func (l Linker) Dissociate(ctx context.Context, floatingIP string) error {
	for _, port := range l.attached("floatingip", floatingIP) {
		if err := l.Unlink(ctx, Association(floatingIP, port, "", false)); err != nil {
			return err
		}
	}
	return nil
}

// Membership links a port to a security group.
func Membership(group, port string) Link {
	link := listItem(Port, port, "security_groups", group, func(item any) bool { return item == group })
	link.key, link.what = linkKey("group", group, port), fmt.Sprintf("security group %s on port %s", group, port)
	link.atCreation, link.recipe = []*Kind{Port, Server}, []any{"group", group, port}
	return link
}

// LeaveGroup takes a security group off the ports that this instance put it
// on, and off ownPorts if the instance's own create request made them.
func (l Linker) LeaveGroup(ctx context.Context, group string, ownPorts ...string) error {
	for _, port := range append(l.attached("group", group), ownPorts...) {
		if err := l.Unlink(ctx, Membership(group, port)); err != nil {
			return err
		}
	}
	return nil
}

// Route links a router to a static route.
func Route(router string, route Object) Link {
	link := listItem(Router, router, "routes", route, func(item any) bool {
		return reflect.DeepEqual(AsObject(item), route)
	})
	path := route.Text("destination") + " via " + route.Text("nexthop")
	link.key, link.what = linkKey("route", router, path), fmt.Sprintf("route to %s on router %s", path, router)
	link.recipe = []any{"route", router, map[string]any(route)}
	return link
}

// AddressPair links a port to a further address that it may use.
func AddressPair(port string, pair Object) Link {
	address := pair.Text("ip_address")
	link := listItem(Port, port, "allowed_address_pairs", pair, func(item any) bool {
		return AsObject(item).Text("ip_address") == address
	})
	link.key, link.what = linkKey("pair", port, address), fmt.Sprintf("allowed address %s on port %s", address, port)
	link.recipe = []any{"pair", port, map[string]any(pair)}
	return link
}

// listItem is a link that is one item in a list that others may share.
func listItem(kind *Kind, id, field string, item any, matches func(any) bool) Link {
	rewrite := func(added ...any) func(context.Context, *Client) error {
		return func(ctx context.Context, c *Client) error {
			_, err := c.modify(ctx, kind, id, func(current Object) (Object, error) {
				others := slices.DeleteFunc(append([]any{}, current.List(field)...), matches)
				return Object{field: append(others, added...)}, nil
			})
			return err
		}
	}
	return Link{
		look: func(ctx context.Context, c *Client) (linkState, error) {
			current, err := c.Get(ctx, kind, id)
			return presentIf(slices.ContainsFunc(current.List(field), matches)), err
		},
		make: rewrite(item),
		undo: rewrite(),
	}
}
