package cloud

import (
	"context"
	"net/url"
	"slices"
	"strings"
)

const addressesKey = "openstack.addresses"

// Addresser keeps, changes and frees the addresses of an instance's ports.
type Addresser struct{ Owner }

// Addressing returns the part that looks after addresses.
func (o Owner) Addressing() Addresser { return Addresser{o} }

// NoteAddresses remembers the IPv4 addresses of a server's ports. See FormerAddress.
func (a Addresser) NoteAddresses(ports []Object) {
	byPlace := with(Object(a.Instance.Private).Object(addressesKey), nil)
	for _, port := range ports {
		for _, ip := range port.Objects("fixed_ips") {
			if address := ip.Text("ip_address"); !strings.Contains(address, ":") {
				byPlace[port.Text("network_id")], byPlace[ip.Text("subnet_id")] = address, address
			}
		}
	}
	a.Instance.Private[addressesKey] = map[string]any(byPlace)
}

// FormerAddress returns the address that the instance's server last had on a
// subnet, or in a heal on a network, if nothing has taken it since. It gives each
// address out once, and none to a new server outside a heal.
func (a Addresser) FormerAddress(ctx context.Context, network, subnet string, taken map[string]bool) (string, error) {
	addresses := Object(a.Instance.Private).Object(addressesKey)
	address := addresses.Text(network)
	if subnet != "" {
		address = addresses.Text(subnet)
	}
	returning := subnet != "" && a.Owns(Slot{Kind: Server})
	if address == "" || taken[address] || a.Call.Workflow != "heal" && !returning {
		return "", nil
	}
	holders, err := a.List(ctx, Port, url.Values{"network_id": {network}, "fixed_ips": {"ip_address=" + address}})
	if err != nil || len(holders) > 0 {
		return "", err
	}
	taken[address] = true
	return address, nil
}

// KeepAddresses asks for the former addresses on the interfaces of a server's request.
func (a Addresser) KeepAddresses(ctx context.Context, nics []Object) error {
	taken := map[string]bool{}
	for _, nic := range nics {
		taken[nic.Text("fixed_ip")] = true
	}
	for _, nic := range nics {
		if nic["port"] == nil && nic["fixed_ip"] == nil {
			address, err := a.FormerAddress(ctx, nic.Text("uuid"), "", taken)
			if err != nil {
				return err
			}
			nic.Set("fixed_ip", address)
		}
	}
	return nil
}

// Readdress gives a port the fixed addresses that change returns.
func (a Addresser) Readdress(ctx context.Context, port Object, change func(ip Object) Object) error {
	wanted := []any{}
	for _, ip := range port.Objects("fixed_ips") {
		if changed := change(ip); changed != nil {
			wanted = append(wanted, map[string]any(changed))
		}
	}
	if matches(wanted, port["fixed_ips"]) {
		return nil
	}
	err := a.Uncover(ctx, port, wanted)
	if err == nil {
		_, err = a.Update(ctx, Port, port.ID(), Object{"fixed_ips": wanted})
	}
	return err
}

// Uncover lends the floating IPs on those of a port's addresses that are not
// among the wanted ones. Neutron would refuse the change, or in older releases
// leave the floating IP on an address that the port no longer has.
func (a Addresser) Uncover(ctx context.Context, port Object, wanted []any) error {
	_, dropped := pair(wanted, port.List("fixed_ips"))
	if len(dropped) == 0 {
		return nil
	}
	floating, err := a.List(ctx, FloatingIP, url.Values{"port_id": {port.ID()}})
	for _, ip := range floating {
		if err == nil && slices.Contains(Addresses(Object{"fixed_ips": dropped}), ip.Text("fixed_ip_address")) {
			err = a.Links().Lend(ctx, Association(ip.ID(), port.ID(), "", false))
		}
	}
	return err
}

// DropInterface takes from a server the interface that has an address. A port
// that was made for that interface is deleted, and an update makes it again.
func (a Addresser) DropInterface(ctx context.Context, server, address string) error {
	ports, err := a.Ports(ctx, server)
	for _, port := range ports {
		if err == nil && slices.Contains(Addresses(port), spelling(address)) {
			err = a.Links().Detach(ctx, Interface(port.ID(), server))
		}
	}
	for _, c := range a.claims.made() {
		if err != nil || c.Kind != Port {
			continue
		}
		var port Object
		if port, err = a.owned(ctx, c); slices.Contains(Addresses(port), spelling(address)) {
			err = a.Removal().remove(ctx, c)
		}
	}
	return err
}

// SameAddress tells whether two texts spell one address.
func SameAddress(a, b string) bool { return spelling(a) == spelling(b) }
