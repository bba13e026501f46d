package cloud

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// consoleProtocols gives the protocol of each type of console.
var consoleProtocols = map[string]string{
	"novnc": "vnc", "xvpvnc": "vnc", "spice-html5": "spice", "rdp-html5": "rdp", "serial": "serial", "webmks": "mks",
}

// Consoles opens each type of console of a server, and returns its URL or, as
// Heat does, the reason why the cloud has none.
func (s Servers) Consoles(ctx context.Context, server string) (map[string]any, error) {
	urls := map[string]any{}
	for name, protocol := range consoleProtocols {
		body := Object{"remote_console": Object{"protocol": protocol, "type": name}}
		reply, err := s.doIn(ctx, atLeast("2.8"), Server, server, http.MethodPost, "remote-consoles", body)
		switch refused := refusalOf(err); {
		case err == nil:
			urls[name] = reply.Object("remote_console")["url"]
		case refused.status != 0 && IsFatal(err), refused.status == http.StatusNotImplemented:
			urls[name] = "Cannot get console url: " + refused.message
		default:
			return nil, err
		}
	}
	return urls, nil
}

// Tags returns those of a server, which Get does not show.
func (s Servers) Tags(ctx context.Context, server string) ([]any, error) {
	reply, err := s.doIn(ctx, serverTags, Server, server, http.MethodGet, "tags", nil)
	return append([]any{}, reply.List("tags")...), err
}

// Segments lists those of a network that the user may see. The one that came with it has no name, and is first.
func (c *Client) Segments(ctx context.Context, network string) ([]any, error) {
	found, err := c.List(ctx, Segment, url.Values{"network_id": {network}})
	slices.SortStableFunc(found, func(a, b Object) int { return strings.Compare(a.Text("name"), b.Text("name")) })
	segments := []any{}
	for _, segment := range found {
		segments = append(segments, map[string]any(segment))
	}
	return segments, unlessHidden(err)
}

// RenewFloatingAddresses puts into a server's addresses the floating IPs that
// Neutron has for it. Nova learns of a change only some seconds later.
func (s Servers) RenewFloatingAddresses(ctx context.Context, server Object) error {
	const role, mac = "OS-EXT-IPS:type", "OS-EXT-IPS-MAC:mac_addr"
	ports, err := s.Ports(ctx, server.ID())
	if err != nil || len(ports) == 0 {
		return err
	}
	query, macs := url.Values{}, map[string]any{}
	for _, port := range ports {
		query.Add("port_id", port.ID())
		macs[port.ID()] = port["mac_address"]
	}
	floating, err := s.List(ctx, FloatingIP, query)
	if err != nil {
		return err
	}
	addresses := server.Object("addresses")
	for network := range addresses {
		var entries []any
		for _, entry := range addresses.Objects(network) {
			if entry[role] == "floating" {
				continue
			}
			entries = append(entries, map[string]any(entry))
			for _, ip := range floating {
				if ip["fixed_ip_address"] == entry["addr"] && macs[ip.Text("port_id")] == entry[mac] {
					entries = append(entries, with(entry, Object{"addr": ip["floating_ip_address"], role: "floating"}))
				}
			}
		}
		addresses[network] = entries
	}
	return nil
}
