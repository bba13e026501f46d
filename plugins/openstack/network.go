package openstack

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

var addressKeys = []string{"ipv4_address", "ipv4_addresses", "ipv6_address", "ipv6_addresses"}

var network = &resource{
	kind: cloud.Network, label: networkLabel,
	names: map[string]string{
		"is_admin_state_up": "admin_state_up", "is_shared": "shared", "is_router_external": "router:external",
		"is_port_security_enabled": "port_security_enabled", "provider_network_type": "provider:network_type",
		"provider_physical_network": "provider:physical_network", "provider_segmentation_id": "provider:segmentation_id",
	},
}

var subnet = &resource{
	kind: cloud.Subnet, label: subnetLabel,
	names: map[string]string{
		"is_dhcp_enabled": "enable_dhcp", "subnet_pool_id": "subnetpool_id", "prefix_length": "prefixlen",
	},
	prepare: func(ctx context.Context, s *step, body cloud.Object) error {
		if body["ip_version"] == nil {
			body["ip_version"] = 4
			if strings.Contains(body.Text("cidr"), ":") {
				body["ip_version"] = 6
			}
		}
		return s.require(ctx, body, "network_id", networkLabel)
	},
	useExternal: verifyNetwork,
}

// verifyNetwork checks that an external subnet or port is on the network that it is related to.
func verifyNetwork(ctx context.Context, s *step, found cloud.Object) error {
	related, err := s.only(ctx, networkLabel)
	if related.id != "" && related.id != found.Text("network_id") {
		return plugins.Fatalf("the external resource of %s is on network %s, not on that of %s (%s)",
			s.Call.Self.Node, found.Text("network_id"), related.Node, related.id)
	}
	return err
}

var router = &resource{
	kind: cloud.Router, label: routerLabel,
	names:   map[string]string{"is_admin_state_up": "admin_state_up", "is_distributed": "distributed", "is_ha": "ha"},
	prepare: prepareRouter,
	useExternal: func(ctx context.Context, s *step, found cloud.Object) error {
		related, err := relatedGateway(ctx, s)
		if related != "" && related != found.Object("external_gateway_info").Text("network_id") {
			return plugins.Fatalf("the external router %s has no gateway on network %s", found.ID(), related)
		}
		return err
	},
}

func prepareRouter(ctx context.Context, s *step, body cloud.Object) error {
	gateway := body.Child("external_gateway_info")
	named := cmp.Or(gateway.Take("network_name"), s.Properties.Text("external_network"))
	if err := s.lookUp(ctx, gateway, "network_id", cloud.Network, named); err != nil {
		return err
	}
	related, err := relatedGateway(ctx, s)
	if given := gateway.Text("network_id"); given != "" && related != "" && given != related {
		return plugins.Fatalf("router %s has one external network by a property and another by a relationship",
			s.Call.Self.Node)
	}
	gateway.Set("network_id", related)
	if len(gateway) == 0 {
		delete(body, "external_gateway_info")
	}
	return err
}

// relatedGateway returns the id of the neighbour that is an external network, if any.
func relatedGateway(ctx context.Context, s *step) (string, error) {
	networks, err := s.neighbours(ctx, networkLabel)
	if err != nil {
		return "", err
	}
	gateway := ""
	for _, n := range networks {
		found, err := s.Get(ctx, cloud.Network, n.id)
		switch {
		case err != nil:
			return "", err
		case !found.Flag("router:external"):
		case gateway != "":
			return "", plugins.Fatalf("router %s is related to two external networks: %s and %s",
				s.Call.Self.Node, gateway, n.id)
		default:
			gateway = n.id
		}
	}
	return gateway, nil
}

// routerOf returns the router whose routes an operation changes.
func routerOf(ctx context.Context, s *step) (string, error) {
	if found, ok := s.side(routerLabel); ok {
		return found.id, nil
	}
	related, err := s.only(ctx, routerLabel)
	return related.id, err
}

func addRoutes(ctx context.Context, s *step) error {
	if s.dialect == legacy && s.Call.Source == nil && s.Properties.Flag("use_external_resource") {
		found, err := s.Find(ctx, cloud.Router, cmp.Or(s.inputs.Text("resource_id"), s.Properties.Text("resource_id")))
		s.runtime()["routes"] = found["routes"]
		return err
	}
	if strings.HasSuffix(s.Call.Operation, ".create") {
		s.remember("create")
	}
	var routes []cloud.Object
	for _, source := range []cloud.Object{s.Properties, s.inputs, s.inputs.Object("args")} {
		given, err := mappings(source, "routes")
		if err != nil {
			return err
		}
		routes = append(routes, given...)
	}
	if len(routes) == 0 {
		return nil
	}
	id, err := routerOf(ctx, s)
	if err != nil {
		return err
	}
	s.Instance.Runtime["routes"] = listOf(routes)
	for _, route := range routes {
		if err := s.Links().Establish(ctx, cloud.Route(id, route)); err != nil {
			return err
		}
	}
	return nil
}

func deleteRoutes(ctx context.Context, s *step) error {
	id, err := routerOf(ctx, s)
	if err != nil {
		return err
	}
	for _, route := range cloud.Object(s.Instance.Runtime).Objects("routes") {
		if err := s.Links().Unlink(ctx, cloud.Route(id, route)); err != nil {
			return err
		}
	}
	delete(s.Instance.Runtime, "routes")
	return nil
}

var port = &resource{
	kind: cloud.Port, label: portLabel,
	names: map[string]string{
		"is_admin_state_up": "admin_state_up", "is_port_security_enabled": "port_security_enabled",
		"security_group_ids": "security_groups", "binding_vnic_type": "binding:vnic_type",
		"binding_host_id": "binding:host_id", "binding_profile": "binding:profile",
	},
	prepare: preparePort,
	useExternal: func(ctx context.Context, s *step, found cloud.Object) error {
		if err := verifyNetwork(ctx, s, found); err != nil {
			return err
		}
		return eachAddressPair(ctx, s, s.Links().Establish)
	},
	adoptExternal: func(ctx context.Context, s *step, _ cloud.Object) error {
		return eachAddressPair(ctx, s, s.Links().Establish)
	},
	release: func(ctx context.Context, s *step) error { return eachAddressPair(ctx, s, s.Links().Unlink) },
	finish: func(_ context.Context, s *step, found cloud.Object) error {
		addresses := cloud.Addresses(found)
		s.runtime()["mac_address"] = found["mac_address"]
		s.runtime()["fixed_ip_address"] = nil
		s.runtime().Set("fixed_ip_address", cmp.Or(addresses...))
		if s.dialect == modern {
			s.runtime()["fixed_ips"] = listOf(addresses)
			s.runtime()["allowed_address_pairs"] = found["allowed_address_pairs"]
		}
		publishAddresses(s, addresses)
		return nil
	},
	published: append([]string{"mac_address", "fixed_ip_address", "fixed_ips", "allowed_address_pairs"}, addressKeys...),
}

func preparePort(ctx context.Context, s *step, body cloud.Object) error {
	if err := s.require(ctx, body, "network_id", networkLabel); err != nil {
		return err
	}
	related, err := s.neighbours(ctx, groupLabel)
	if err != nil {
		return err
	}
	groups := append([]any{}, body.List("security_groups")...)
	for _, group := range related {
		if !slices.Contains(groups, any(group.id)) {
			groups = append(groups, group.id)
		}
	}
	// Only from 2.9 to 2.14 does a port without groups get the project's default one.
	if len(groups) > 0 || s.dialect == modern || s.before(2, 9) {
		body["security_groups"] = groups
	}
	return prepareFixedIPs(ctx, s, body)
}

// prepareFixedIPs gives a port an address on each related subnet, one of which may be fixed_ip.
func prepareFixedIPs(ctx context.Context, s *step, body cloud.Object) error {
	ips, err := mappings(body, "fixed_ips")
	if err != nil {
		return err
	}
	fixed := s.Properties.Text("fixed_ip")
	if fixed != "" && !slices.ContainsFunc(ips, func(ip cloud.Object) bool { return ip.Text("ip_address") == fixed }) {
		ips = append(ips, cloud.Object{"ip_address": fixed})
	}
	subnets, err := s.neighbours(ctx, subnetLabel)
	if err != nil {
		return err
	}
	for _, n := range subnets {
		found, err := s.Get(ctx, cloud.Subnet, n.id)
		if err != nil {
			return err
		}
		prefix, _ := netip.ParsePrefix(found.Text("cidr"))
		served := slices.ContainsFunc(ips, func(ip cloud.Object) bool {
			address, _ := netip.ParseAddr(ip.Text("ip_address"))
			return ip.Text("subnet_id") == n.id || prefix.Contains(address)
		})
		if !served && found.Text("network_id") == body.Text("network_id") {
			ips = append(ips, cloud.Object{"subnet_id": n.id})
		}
	}
	if len(ips) > 0 {
		body["fixed_ips"] = ips
	}
	return nil
}

// eachAddressPair goes through the allowed addresses that a blueprint adds to an external port.
func eachAddressPair(ctx context.Context, s *step, act func(context.Context, cloud.Link) error) error {
	config := s.Properties.Object(portLabel)
	if s.dialect == modern {
		config = s.Properties.Object("resource_config")
	}
	for _, pair := range config.Objects("allowed_address_pairs") {
		if err := act(ctx, cloud.AddressPair(s.id(), pair)); err != nil {
			return err
		}
	}
	return nil
}

func isIPv6(address string) bool { return strings.Contains(address, ":") }

func byFamily(addresses []string) (v4, v6 []string) {
	for _, address := range addresses {
		if isIPv6(address) {
			v6 = append(v6, address)
		} else {
			v4 = append(v4, address)
		}
	}
	return v4, v6
}

// publishAddresses sets addressKeys. The singular is empty unless there is exactly one.
func publishAddresses(s *step, addresses []string) {
	v4, v6 := byFamily(addresses)
	for key, family := range map[string][]string{"ipv4_address": v4, "ipv6_address": v6} {
		s.runtime()[key], s.runtime()[key+"es"] = "", listOf(family)
		if len(family) == 1 {
			s.runtime()[key] = family[0]
		}
	}
}

// foundOnPort is the private property that tells which port an external floating IP was on.
const foundOnPort = "openstack.found_on_port"

var floatingIP = &resource{
	kind: cloud.FloatingIP, label: floatingIPLabel, nameless: true,
	names:   map[string]string{"pool": "floating_network_name"},
	prepare: prepareFloatingIP,
	useExternal: func(_ context.Context, s *step, found cloud.Object) error {
		s.Instance.Private[foundOnPort] = found.Text("port_id")
		return nil
	},
	finish: func(_ context.Context, s *step, found cloud.Object) error {
		s.runtime()["floating_ip_address"] = found["floating_ip_address"]
		return nil
	},
	published: []string{"floating_ip_address"},
}

func prepareFloatingIP(ctx context.Context, s *step, body cloud.Object) error {
	name := body.Take("floating_network_name")
	if !value.Truthy(body["floating_network_id"]) {
		if err := s.lookUp(ctx, body, "floating_network_id", cloud.Network, name); err != nil {
			return err
		}
	}
	if s.dialect == modern {
		if err := s.fill(ctx, body, "port_id", portLabel); err != nil {
			return err
		}
		if err := s.fill(ctx, body, "subnet_id", subnetLabel); err != nil {
			return err
		}
	}
	if err := s.fill(ctx, body, "floating_network_id", networkLabel); err != nil {
		return err
	}
	if body.Text("floating_network_id") != "" {
		return nil
	}
	if s.Updating {
		return nil
	}
	// Upstream falls back on its manager's external network; we on the cloud's only one.
	candidates, err := s.ExternalNetworks(ctx)
	if err != nil {
		return err
	}
	if len(candidates) != 1 {
		return plugins.Fatalf("%s needs floating_network_name, or a relationship to a network: "+
			"the cloud has %d external networks",
			s.Call.Self.Node, len(candidates))
	}
	body["floating_network_id"] = candidates[0].ID()
	return nil
}
