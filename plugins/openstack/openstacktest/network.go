package openstacktest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

const routerInterface = "network:router_interface"

// neutron holds the tables of the network service.
type neutron struct {
	*Cloud
	networks, subnets, routers, ports, floatingIPs, groups, rules, policies *table
	// taken holds each address in use, after its subnet's id.
	taken map[string]bool
}

func addNetwork(c *Cloud) {
	n := &neutron{Cloud: c, taken: map[string]bool{}}
	define := func(one string, t table) *table {
		t.one, t.many, t.path = one, one+"s", "/network/v2.0/"+strings.ReplaceAll(one, "_", "-")+"s"
		given := t.defaults
		t.defaults = object{"name": "", "description": "", "revision_number": int64(1), "project_id": userName}
		maps.Copy(t.defaults, given)
		c.handleField(&t, "tags")
		return c.define(&t)
	}
	define("subnetpool", table{})
	define("segment", table{})
	c.handle("GET /network/v2.0/extensions", func(*http.Request, object) (object, *refusal) {
		return object{"extensions": c.extensions}, nil
	})
	n.networks = define("network", table{
		defaults: object{"router:external": false, "status": "ACTIVE", "mtu": int64(1450), "port_security_enabled": true},
		deleting: n.deleteNetwork, showing: n.showNetwork,
	})
	n.subnets = define("subnet", table{
		defaults: object{"host_routes": []any{}, "allocation_pools": []any{}},
		creating: n.createSubnet, deleting: n.deleteSubnet,
	})
	n.routers = define("router", table{defaults: object{"routes": []any{}, "status": "ACTIVE"}, deleting: n.deleteRouter})
	n.ports = define("port", table{
		defaults: object{
			"device_id": "", "device_owner": "", "security_groups": []any{}, "allowed_address_pairs": []any{},
			"status": "DOWN", "port_security_enabled": true,
		},
		creating: n.createPort, updating: n.readdress, deleting: n.deletePort,
	})
	n.floatingIPs = define("floatingip", table{creating: n.createFloatingIP, updating: n.associate})
	n.groups = define("security_group", table{creating: n.createGroup, deleting: n.deleteGroup, showing: n.showGroup})
	n.rules = define("security_group_rule", table{defaults: object{"ethertype": "IPv4"}, creating: n.createRule})
	define("default_security_group_rule", table{})
	n.policies = c.define(&table{
		path: "/network/v2.0/rbac-policies", one: "rbac_policy", many: "rbac_policies", creating: n.createPolicy,
	})
	c.handleItem("PUT", n.routers, "/add_router_interface", n.addInterface)
	c.handleItem("PUT", n.routers, "/remove_router_interface", n.removeInterface)

	external := c.add(n.networks, object{"name": "external", "router:external": true})
	c.add(n.subnets, object{"name": "external-subnet", "network_id": external.ID(), "cidr": "127.18.0.0/16"})
	private := c.add(n.networks, object{"name": "private"})
	subnet := c.add(n.subnets, object{"name": "private-subnet", "network_id": private.ID(), "cidr": "127.19.0.0/16"})
	router := c.add(n.routers, object{
		"name": "router", "external_gateway_info": map[string]any{"network_id": external.ID()},
	})
	n.addInterface(nil, router, object{"subnet_id": subnet.ID()})
}

func (n *neutron) showNetwork(network object) {
	ids := []any{}
	for _, subnet := range n.subnets.where("network_id", network.ID()) {
		ids = append(ids, subnet.ID())
	}
	network["subnets"] = ids
}

func (n *neutron) deleteNetwork(network object) *refusal {
	if len(n.ports.where("network_id", network.ID())) > 0 {
		return refuse(http.StatusConflict, "There are one or more ports still in use on the network.")
	}
	n.subnets.remove(n.subnets.where("network_id", network.ID())...)
	n.policies.remove(n.policies.where("object_id", network.ID())...)
	n.networks.remove(network)
	return nil
}

func (n *neutron) createSubnet(subnet object) *refusal {
	if pool, _ := n.tables["subnetpools"].need(subnet.Text("subnetpool_id")); pool != nil && subnet["cidr"] == nil {
		start, _, _ := strings.Cut(fmt.Sprint(pool.List("prefixes")[0]), "/")
		subnet["cidr"] = start + "/" + cmp.Or(subnet.Text("prefixlen"), pool.Text("default_prefixlen"))
	}
	prefix, err := netip.ParsePrefix(subnet.Text("cidr"))
	if err != nil {
		return refuse(http.StatusBadRequest, "Invalid input for operation: %s is not in a CIDR format.", subnet.Text("cidr"))
	}
	for _, other := range n.subnets.where("network_id", subnet.Text("network_id")) {
		if netip.MustParsePrefix(other.Text("cidr")).Overlaps(prefix) {
			return refuse(http.StatusBadRequest, "Requested subnet with cidr: %s overlaps with another subnet.", prefix)
		}
	}
	if _, given := subnet["gateway_ip"]; !given {
		subnet["gateway_ip"] = prefix.Addr().Next().String()
	}
	_, refused := n.networks.need(subnet.Text("network_id"))
	return refused
}

func (n *neutron) portsOn(subnet string) []object {
	return slices.DeleteFunc(slices.Clone(n.ports.items), func(port object) bool {
		return !slices.ContainsFunc(port.Objects("fixed_ips"), func(ip object) bool { return ip.Text("subnet_id") == subnet })
	})
}

func (n *neutron) deleteSubnet(subnet object) *refusal {
	if len(n.portsOn(subnet.ID())) > 0 {
		return refuse(http.StatusConflict, "One or more ports have an IP allocation from this subnet.")
	}
	n.subnets.remove(subnet)
	return nil
}

// allocate takes the wanted address, or any, of the wanted subnet, or any, of a network.
func (n *neutron) allocate(network string, want object) (map[string]any, *refusal) {
	for _, subnet := range n.subnets.where("network_id", network) {
		prefix := netip.MustParsePrefix(subnet.Text("cidr"))
		address, err := netip.ParseAddr(want.Text("ip_address"))
		if cmp.Or(want.Text("subnet_id"), subnet.ID()) != subnet.ID() || err == nil && !prefix.Contains(address) {
			continue
		}
		key := func() string { return subnet.ID() + address.String() }
		if err != nil {
			for address = prefix.Addr().Next(); n.taken[key()] || address.String() == subnet.Text("gateway_ip"); {
				address = address.Next()
			}
		}
		if n.taken[key()] || !prefix.Contains(address) {
			return nil, refuse(http.StatusConflict, "IP address %s already allocated in subnet %s", address, subnet.ID())
		}
		n.taken[key()] = true
		return map[string]any{"subnet_id": subnet.ID(), "ip_address": address.String()}, nil
	}
	return nil, refuse(http.StatusBadRequest, "Network %s has no subnet for the requested address.", network)
}

func (n *neutron) createPort(port object) *refusal {
	if _, refused := n.networks.need(port.Text("network_id")); refused != nil {
		return refused
	}
	wanted, ips := port.Objects("fixed_ips"), []any{}
	if port.List("fixed_ips") == nil && len(n.subnets.where("network_id", port.Text("network_id"))) > 0 {
		wanted = []object{{}}
	}
	for _, want := range wanted {
		ip, refused := n.allocate(port.Text("network_id"), want)
		if refused != nil {
			return refused
		}
		ips = append(ips, ip)
	}
	port["fixed_ips"], port["mac_address"] = ips, fmt.Sprintf("fa:16:3e:00:%02x:%02x", byte(n.serial>>8), byte(n.serial))
	return nil
}

// readdress keeps the addresses that are still asked for, and takes none from under a floating IP.
func (n *neutron) readdress(port, changes object) *refusal {
	if changes["fixed_ips"] == nil {
		return nil
	}
	dropped, ips := port.Objects("fixed_ips"), []any{}
	var added []object
	for _, want := range changes.Objects("fixed_ips") {
		i := slices.IndexFunc(dropped, func(ip object) bool {
			return cmp.Or(want["ip_address"], ip["ip_address"]) == ip["ip_address"] &&
				cmp.Or(want["subnet_id"], ip["subnet_id"]) == ip["subnet_id"]
		})
		if i < 0 {
			added = append(added, want)
		} else {
			ips, dropped = append(ips, map[string]any(dropped[i])), slices.Concat(dropped[:i], dropped[i+1:])
		}
	}
	for _, floating := range n.floatingIPs.where("port_id", port.ID()) {
		if slices.ContainsFunc(dropped, func(ip object) bool { return ip["ip_address"] == floating["fixed_ip_address"] }) {
			return refuse(http.StatusBadRequest, "The fixed address of port %s has a floating IP.", port.ID())
		}
	}
	for _, want := range added {
		ip, refused := n.allocate(port.Text("network_id"), want)
		if refused != nil {
			return refused
		}
		ips = append(ips, ip)
	}
	for _, ip := range dropped {
		delete(n.taken, ip.Text("subnet_id")+ip.Text("ip_address"))
	}
	changes["fixed_ips"] = ips
	return nil
}

func (n *neutron) deletePort(port object) *refusal {
	if port["device_owner"] == routerInterface {
		return refuse(http.StatusConflict, "Port %s cannot be deleted directly via the port API.", port.ID())
	}
	for _, ip := range port.Objects("fixed_ips") {
		delete(n.taken, ip.Text("subnet_id")+ip.Text("ip_address"))
	}
	for _, floating := range n.floatingIPs.where("port_id", port.ID()) {
		floating["port_id"], floating["fixed_ip_address"] = nil, nil
	}
	n.ports.remove(port)
	return nil
}

func (n *neutron) deleteRouter(router object) *refusal {
	if len(n.ports.where("device_id", router.ID())) > 0 {
		return refuse(http.StatusConflict, "Router %s still has ports", router.ID())
	}
	n.routers.remove(router)
	return nil
}

func (n *neutron) addInterface(_ *http.Request, router, body object) (object, *refusal) {
	port, refused := n.ports.need(body.Text("port_id"))
	if body["subnet_id"] != nil {
		var subnet object
		if subnet, refused = n.subnets.need(body.Text("subnet_id")); refused == nil {
			ip := map[string]any{"ip_address": subnet["gateway_ip"]}
			port, refused = n.create(n.ports, object{"network_id": subnet["network_id"], "fixed_ips": []any{ip}})
		}
	}
	if refused != nil {
		return nil, refused
	}
	port["device_id"], port["device_owner"] = router.ID(), routerInterface
	return object{"port_id": port.ID()}, nil
}

func (n *neutron) removeInterface(_ *http.Request, router, body object) (object, *refusal) {
	for _, port := range append(n.portsOn(body.Text("subnet_id")), n.ports.where("id", body.Text("port_id"))...) {
		if port["device_id"] != router.ID() {
			continue
		}
		for _, other := range n.portsOn(port.Objects("fixed_ips")[0].Text("subnet_id")) {
			if len(n.floatingIPs.where("port_id", other.ID())) > 0 {
				return nil, refuse(http.StatusConflict, "The router interface is required by one or more floating IPs.")
			}
		}
		delete(port, "device_owner")
		return object{}, n.deletePort(port)
	}
	return nil, refuse(http.StatusNotFound, "Router %s has no such interface", router.ID())
}

func (n *neutron) createFloatingIP(floating object) *refusal {
	if refused := n.associate(floating, floating); refused != nil {
		return refused
	}
	ip, refused := n.allocate(floating.Text("floating_network_id"), nil)
	floating["floating_ip_address"] = ip["ip_address"]
	return refused
}

func (n *neutron) associate(floating, changes object) *refusal {
	if changes["port_id"] == nil {
		return nil
	}
	port, refused := n.ports.need(changes.Text("port_id"))
	if refused != nil {
		return refused
	}
	if slices.ContainsFunc(n.floatingIPs.where("port_id", port.ID()), func(other object) bool {
		return other.ID() != floating.ID()
	}) {
		return refuse(http.StatusConflict, "That fixed IP already has a floating IP on the external network.")
	}
	for _, ip := range port.Objects("fixed_ips") {
		if slices.ContainsFunc(n.portsOn(ip.Text("subnet_id")), func(other object) bool {
			return other["device_owner"] == routerInterface
		}) {
			changes["fixed_ip_address"] = ip["ip_address"]
			for _, other := range n.portsOn(ip.Text("subnet_id")) {
				if other["device_owner"] == routerInterface {
					changes["router_id"] = other["device_id"]
				}
			}
			return nil
		}
	}
	return &refusal{
		http.StatusNotFound, "ExternalGatewayForFloatingIPNotFound",
		"The external network is not reachable from the subnet of port " + port.ID(),
	}
}

func (n *neutron) createGroup(group object) *refusal {
	rules := n.tables["default_security_group_rules"].items
	if len(rules) == 0 {
		rules = []object{{"direction": "egress", "ethertype": "IPv4"}, {"direction": "egress", "ethertype": "IPv6"}}
	}
	for _, rule := range rules {
		rule = maps.Clone(rule)
		rule["id"], rule["security_group_id"] = n.newID(), group.ID()
		n.rules.items = append(n.rules.items, rule)
	}
	return nil
}

func (n *neutron) showGroup(group object) {
	rules := []any{}
	for _, rule := range n.rules.where("security_group_id", group.ID()) {
		rules = append(rules, map[string]any(rule))
	}
	group["security_group_rules"] = rules
}

func (n *neutron) deleteGroup(group object) *refusal {
	if slices.ContainsFunc(n.ports.items, func(port object) bool {
		return slices.Contains(port.List("security_groups"), group["id"])
	}) {
		return refuse(http.StatusConflict, "Security Group %s in use.", group.ID())
	}
	n.rules.remove(append(n.rules.where("security_group_id", group.ID()),
		n.rules.where("remote_group_id", group.ID())...)...)
	n.groups.remove(group)
	return nil
}

func (n *neutron) createRule(rule object) *refusal {
	fields := []string{
		"direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id",
	}
	for _, other := range n.rules.where("security_group_id", rule.Text("security_group_id")) {
		if !slices.ContainsFunc(fields, func(field string) bool { return other.Text(field) != rule.Text(field) }) {
			return &refusal{http.StatusConflict, "SecurityGroupRuleExists", "Security group rule already exists."}
		}
	}
	_, refused := n.groups.need(rule.Text("security_group_id"))
	return refused
}

func (n *neutron) createPolicy(policy object) *refusal {
	for _, other := range n.policies.where("object_id", policy.Text("object_id")) {
		if other["action"] == policy["action"] && other["target_tenant"] == policy["target_tenant"] {
			return refuse(http.StatusConflict, "An RBAC policy already exists with those values.")
		}
	}
	return nil
}
