package lower

import (
	"cmp"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// network is one that servers can be on.
type network struct {
	// label is its key in a Compute's attribute networks.
	label, ethertype string
	// These are expressions.
	id, name, subnet, cidr any
	// ready is the node after which it has addresses to give.
	ready *plan.Node
	// owner is nil for one that we do not make. routed is then nil too, and else until it has a router.
	owner  *node
	routed *plan.Node
}

// networks adds networks, ports and routers.
type networks struct{ cloud }

func (l cloud) networks() networks { return networks{l} }

func found(label string, choice *plan.Node) *network {
	return &network{
		label: label, ethertype: "IPv4", ready: choice, id: published(choice, plan.ResourceID),
		name: published(choice, "network"), subnet: published(choice, "subnet_id"), cidr: published(choice, "cidr"),
	}
}

// usual is the network of what names none.
func (l networks) usual() *network {
	return found("private", l.chosenForAll(networkInput))
}

// external returns the id of the network that floating IPs come from.
func (l networks) external() any { return published(l.chosenForAll(externalInput), plan.ResourceID) }

func (l networks) chosenForAll(input string) *plan.Node {
	if l.shared[input] == nil {
		l.shared[input] = l.choose("deployment."+input, input, diag.Pos{}, map[string]any{"name": l.settings[input]})
	}
	return l.shared[input]
}

// declare makes a network that has a cidr, and finds any other.
func (l networks) declare(n *node) {
	p := n.Properties
	if nonEmpty(p["network_id"]) != nil || nonEmpty(p["cidr"]) == nil {
		l.refuse(n, p, "the network exists: one is made only with a cidr and no network_id",
			"start_ip", "end_ip", "gateway_ip", "segmentation_id", "network_type", "physical_network")
		n.resource = l.choose(string(n.ID)+".network", networkInput, n.Pos, map[string]any{
			"name": cmp.Or(nonEmpty(p["network_id"]), nonEmpty(p["network_name"]), l.settings[networkInput]),
		})
		n.network = found(string(n.ID), n.resource)
	} else {
		l.make(n)
	}
	n.published["network_id"], n.published["network_name"] = n.network.id, n.network.name
}

func (l networks) make(n *node) {
	p := n.Properties
	typeName, properties := "OS::Neutron::Net", stated(map[string]any{
		"network_type": p["network_type"], "physical_network": p["physical_network"], "segmentation_id": p["segmentation_id"],
	})
	if len(properties) > 0 {
		typeName = "OS::Neutron::ProviderNet"
	}
	properties["name"] = p["network_name"]
	n.resource = l.part(n, "network", typeName, properties)
	version := cmp.Or(nonEmpty(p["ip_version"]), any(int64(4)))
	properties = map[string]any{
		"network": idOf(n.resource), "cidr": p["cidr"], "ip_version": version,
		"gateway_ip": p["gateway_ip"], "enable_dhcp": p["dhcp_enabled"],
	}
	if p["start_ip"] != nil && p["end_ip"] != nil {
		properties["allocation_pools"] = []any{map[string]any{"start": p["start_ip"], "end": p["end_ip"]}}
	} else {
		l.refuse(n, p, "start_ip and end_ip go together", "start_ip", "end_ip")
	}
	subnet := l.part(n, "subnet", "OS::Neutron::Subnet", properties)
	require(n.planned, subnet)
	n.network = &network{
		label: string(n.ID), ethertype: "IPv4", owner: n, ready: subnet,
		id: idOf(n.resource), name: published(n.resource, "name"), subnet: idOf(subnet), cidr: p["cidr"],
	}
	if version == int64(6) {
		n.network.ethertype = "IPv6"
	}
	n.published["segmentation_id"] = published(n.resource, "show", "provider:segmentation_id")
}

// route returns the node after which floating IPs reach a network, or nil if that is not ours to see to.
func (l networks) route(to *network) *plan.Node {
	if to.owner != nil && to.routed == nil {
		router := l.common("router", "OS::Neutron::Router", func() map[string]any {
			return map[string]any{"external_gateway_info": map[string]any{"network": l.external()}}
		})
		to.routed = l.part(to.owner, "interface", "OS::Neutron::RouterInterface", map[string]any{
			"router": idOf(router), "subnet": to.subnet,
		})
	}
	return to.routed
}

func (l networks) port(n *node) {
	var on *network
	var bound *machine
	for _, r := range n.Relationships {
		switch target := l.byID[r.Target]; {
		case target.network != nil:
			on = target.network
		case target.isMachine() && target.machine.server != nil:
			bound = target.machine
		case target.Types.Is(computeType), target.Types.Is(networkType):
			l.obstacle(r.Pos, "the port %q cannot be on %q, which cfy-go does not make", n.ID, target.ID)
		}
	}
	if on == nil {
		on = l.usual()
	}
	l.refuse(n, n.Properties, "a port takes any address of its network, or its ip_address",
		"ip_range_start", "ip_range_end")
	address := stated(map[string]any{"subnet": on.subnet, "ip_address": n.Properties["ip_address"]})
	n.resource = l.part(n, "port", "OS::Neutron::Port", map[string]any{"network": on.id, "fixed_ips": []any{address}})
	n.published["ip_address"] = published(n.resource, "fixed_ips", int64(0), "ip_address")
	if bound != nil {
		bound.nics, bound.attached = append(bound.nics, nic{on, n}), append(bound.attached, n)
		bound.copied, n.attachedTo = append(bound.copied, n.resource), bound.compute
	}
}

// plug puts a machine's ports in their order, and adds the networks that the Compute itself requires.
func (l networks) plug(m *machine) {
	order := func(n nic) int64 {
		place, _ := n.port.Properties["order"].(int64)
		return place
	}
	slices.SortStableFunc(m.nics, func(a, b nic) int { return cmp.Compare(order(a), order(b)) })
	for _, r := range m.compute.Relationships {
		on := l.byID[r.Target].network
		if on != nil && !slices.ContainsFunc(m.nics, func(n nic) bool { return n.network == on }) {
			m.nics = append(m.nics, nic{network: on})
		}
	}
	if len(m.nics) == 0 {
		m.nics = []nic{{network: l.usual()}}
	}
}
