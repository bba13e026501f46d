package lower

import (
	"cmp"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	endpointType = "tosca.capabilities.Endpoint"
	anywhere     = "0.0.0.0/0"
)

func isPublic(c service.Capability) bool {
	return c.Types.Is(endpointType+".Public") || c.Types.Is(endpointType) && c.Properties["network_name"] == "PUBLIC"
}

// portRange is some ports of tcp or udp.
type portRange struct {
	transport   string
	first, last int64
}

// portsOf returns those on which an endpoint listens, as far as they are known.
func portsOf(endpoint service.Capability) (ranges []portRange) {
	properties := value.RevealMap(endpoint.Properties)
	add := func(protocol, first, last any) {
		r := portRange{transport: "tcp"}
		if protocol == "udp" {
			r.transport = "udp"
		}
		r.first, _ = first.(int64)
		if r.last, _ = last.(int64); r.first > 0 && r.last >= r.first {
			ranges = append(ranges, r)
		}
	}
	protocol := strings.ToLower(value.Text(properties["protocol"]))
	port := cmp.Or(nonEmpty(properties["port"]), map[string]any{"http": int64(80), "https": int64(443)}[protocol])
	add(protocol, port, port)
	specs, _ := properties["ports"].(map[string]any)
	for _, item := range inOrder(specs) {
		spec, _ := item.(map[string]any)
		bounds, isRange := spec["target_range"].([]any)
		if !isRange && spec["target"] == nil {
			bounds, _ = spec["source_range"].([]any)
		}
		if len(bounds) != 2 {
			port := cmp.Or(nonEmpty(spec["target"]), nonEmpty(spec["source"]))
			bounds = []any{port, port}
		}
		add(spec["protocol"], bounds[0], bounds[1])
	}
	return ranges
}

func (r portRange) rule(from any, ethertype string) map[string]any {
	return map[string]any{
		"direction": "ingress", "ethertype": ethertype, "remote_ip_prefix": from,
		"protocol": r.transport, "port_range_min": r.first, "port_range_max": r.last,
	}
}

// securityGroups returns the deployment's, in which servers reach each other, and one for a machine's endpoints.
func (l servers) securityGroups(m *machine) []*plan.Node {
	groups := []*plan.Node{l.common("security_group", "OS::Neutron::SecurityGroup", func() map[string]any {
		return map[string]any{"rules": []any{
			map[string]any{"direction": "ingress", "ethertype": "IPv4", "remote_mode": "remote_group_id"},
			map[string]any{"direction": "ingress", "ethertype": "IPv6", "remote_mode": "remote_group_id"},
			portRange{"tcp", 22, 22}.rule(anywhere, "IPv4"),
		}}
	})}
	var rules []any
	type opening struct {
		portRange
		to *network
	}
	opened := map[opening]bool{}
	open := func(ports portRange, to *network) {
		if !opened[opening{ports, to}] {
			rules, opened[opening{ports, to}] = append(rules, ports.rule(to.cidr, to.ethertype)), true
		}
	}
	world := &network{cidr: anywhere, ethertype: "IPv4"}
	for _, n := range m.residents {
		for _, endpoint := range inOrder(n.Capabilities) {
			if !endpoint.Types.Is(endpointType) {
				continue
			}
			inward := endpoint.Types.Is(endpointType+".Database") || endpoint.Types.Is(endpointType+".Admin")
			for _, ports := range portsOf(endpoint) {
				if isPublic(endpoint) || !inward && l.read[attribute{m.compute, publicAddress}] {
					open(ports, world)
					continue
				}
				for _, nic := range m.nics {
					open(ports, nic.network)
				}
			}
		}
	}
	if rules != nil {
		properties := map[string]any{"rules": rules}
		groups = append(groups, l.part(m.compute, "security_group", "OS::Neutron::SecurityGroup", properties))
	}
	return groups
}
