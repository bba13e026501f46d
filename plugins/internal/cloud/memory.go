package cloud

import (
	"context"
	"net/url"
	"strings"
)

const (
	foundKey     = "openstack.found"
	addressesKey = "openstack.addresses"
)

// Lookup returns the id of the resource with this name or id. An image or a
// flavor is looked up once for each server: one that is published anew under the
// same name is no change to the server, and must not have it rebuilt.
func (o Owner) Lookup(ctx context.Context, kind *Kind, nameOrID string) (string, error) {
	pinned := kind == Image || kind == Flavor
	if !pinned && uuid.MatchString(nameOrID) {
		return nameOrID, nil // the request that uses it tells if it is wrong
	}
	if id := o.FoundBefore(kind, nameOrID); id != "" {
		return id, nil
	}
	if !pinned {
		found, err := o.Find(ctx, kind, nameOrID)
		return found.ID(), err
	}
	found, err := o.Describe(ctx, kind, nameOrID)
	if err == nil {
		Object(o.Instance.Private).Child(foundKey).Child(kind.Name)[nameOrID] = found["id"]
	}
	return Object(found).ID(), err
}

// FoundBefore returns the id to which Lookup holds the instance's resource, or "".
func (o Owner) FoundBefore(kind *Kind, nameOrID string) string {
	if len(o.made()) == 0 {
		return ""
	}
	return Object(o.Instance.Private).Object(foundKey).Object(kind.Name).Text(nameOrID)
}

// NoteAddresses remembers the IPv4 addresses of a server's ports. See FormerAddress.
func (o Owner) NoteAddresses(ports []Object) {
	byPlace := with(Object(o.Instance.Private).Object(addressesKey), nil)
	for _, port := range ports {
		for _, ip := range port.Objects("fixed_ips") {
			if address := ip.Text("ip_address"); !strings.Contains(address, ":") {
				byPlace[port.Text("network_id")], byPlace[ip.Text("subnet_id")] = address, address
			}
		}
	}
	o.Instance.Private[addressesKey] = map[string]any(byPlace)
}

// FormerAddress returns the address that the instance's server last had on a
// subnet, or in a heal on a network, if nothing has taken it since. It gives each
// address out once, and none to a new server outside a heal.
func (o Owner) FormerAddress(ctx context.Context, network, subnet string, taken map[string]bool) (string, error) {
	addresses := Object(o.Instance.Private).Object(addressesKey)
	address := addresses.Text(network)
	if subnet != "" {
		address = addresses.Text(subnet)
	}
	returning := subnet != "" && o.Owns(Slot{Kind: Server})
	if address == "" || taken[address] || o.Call.Workflow != "heal" && !returning {
		return "", nil
	}
	holders, err := o.List(ctx, Port, url.Values{"network_id": {network}, "fixed_ips": {"ip_address=" + address}})
	if err != nil || len(holders) > 0 {
		return "", err
	}
	taken[address] = true
	return address, nil
}

// KeepAddresses asks for the former addresses on the interfaces of a server's request.
func (o Owner) KeepAddresses(ctx context.Context, nics []Object) error {
	taken := map[string]bool{}
	for _, nic := range nics {
		taken[nic.Text("fixed_ip")] = true
	}
	for _, nic := range nics {
		if nic["port"] == nil && nic["fixed_ip"] == nil {
			address, err := o.FormerAddress(ctx, nic.Text("uuid"), "", taken)
			if err != nil {
				return err
			}
			nic.Set("fixed_ip", address)
		}
	}
	return nil
}
