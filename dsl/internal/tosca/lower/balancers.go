package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

var algorithms = []string{"ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"}

// backend is an endpoint that a balancer routes to.
type backend struct {
	*node
	portRange
}

func (l cloud) backends(n *node) (backends []backend) {
	for _, r := range n.Relationships {
		if r.Requirement != "application" && !r.Types.Is("tosca.relationships.RoutesTo") {
			continue
		}
		target := l.byID[r.Target]
		ports := portsOf(target.Capabilities[r.Capability])
		if len(ports) == 0 {
			ports = portsOf(n.Capabilities["client"])
		}
		switch {
		case target.machine == nil || target.machine.public == localhost:
			l.obstacle(r.Pos, "%q cannot route to %q, which is on no host that a cloud can reach", n.ID, target.ID)
		case len(ports) == 0:
			l.obstacle(r.Pos, "%q cannot route to %q, whose endpoint has no port", n.ID, target.ID)
		default:
			backends = append(backends, backend{target, ports[0]})
		}
	}
	return backends
}

func (l cloud) balancer(n *node) {
	backends, client := l.backends(n), n.Capabilities["client"]
	var on *network
	front := portRange{"tcp", 80, 80}
	for _, b := range slices.Backward(backends) {
		if front = b.portRange; b.machine.server != nil {
			on = b.machine.primary().network
		}
	}
	if on == nil {
		on = l.networks().usual()
	}
	if ports := portsOf(client); len(ports) > 0 {
		front = ports[0]
	}
	protocol := strings.ToUpper(front.transport)
	if client.Properties["protocol"] == "http" {
		protocol = "HTTP"
	}
	l.refuse(n, client.Properties, "cfy-go registers no names", "dns_name")
	n.resource = l.part(n, "balancer", "OS::Octavia::LoadBalancer", map[string]any{"vip_subnet": on.subnet})
	listener := l.part(n, "listener", "OS::Octavia::Listener", map[string]any{
		"loadbalancer": idOf(n.resource), "protocol": protocol, "protocol_port": front.first,
	})
	pool := l.part(n, "pool", "OS::Octavia::Pool", map[string]any{
		"listener": idOf(listener), "protocol": protocol, "lb_algorithm": l.algorithm(n),
	})
	require(n.planned, pool)
	for _, b := range backends {
		require(n.planned, l.member(n, pool, b))
	}
	address := published(n.resource, "vip_address")
	n.published[privateAddress] = address
	if client.Properties["floating"] != false || isPublic(client) {
		ip := l.part(n, "ip", "OS::Neutron::FloatingIP", map[string]any{
			"floating_network": l.networks().external(), "port_id": published(n.resource, "vip_port_id"),
		})
		require(ip, l.networks().route(on))
		require(n.planned, ip)
		address = published(ip, "floating_ip_address")
		n.published[publicAddress] = address
	}
	n.published[service.CapabilityAttribute("client", "ip_address")] = address
}

// member is contained in the backend, so that it comes once that has started, and is scaled with it.
func (l cloud) member(n *node, pool *plan.Node, b backend) *plan.Node {
	member := l.part(n, "member."+string(b.ID), "OS::Octavia::PoolMember", map[string]any{
		"pool": idOf(pool), "protocol_port": b.first,
	})
	member.Properties["address"] = published(b.machine.compute.planned, privateAddress)
	if b.machine.server != nil {
		member.Properties["subnet"], member.Host = b.machine.primary().subnet, b.machine.compute.resource.ID
	}
	contain(member, b.planned)
	return member
}

func (l cloud) algorithm(n *node) string {
	given, _ := value.Reveal(n.Properties["algorithm"]).(string)
	name := strings.ToUpper(strings.NewReplacer("-", "_", " ", "_").Replace(cmp.Or(given, algorithms[0])))
	if !slices.Contains(algorithms, name) {
		l.obstacle(n.Pos, "the algorithm of %q must be one of %s", n.ID, strings.Join(algorithms, ", "))
	}
	return name
}
