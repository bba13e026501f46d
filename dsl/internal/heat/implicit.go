package heat

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	neutron       = "OS::Neutron::"
	subnetType    = neutron + "Subnet"
	portType      = neutron + "Port"
	routerType    = neutron + "Router"
	gatewayType   = neutron + "RouterGateway"
	interfaceType = neutron + "RouterInterface"
)

// rule makes each resource of one type wait for those of another that it suits.
type rule struct {
	target string
	suits  func(source, target *view) bool
}

func same(sourceKey, targetKey string) func(source, target *view) bool {
	return func(source, target *view) bool { return alike(source.get(sourceKey), target.get(targetKey)) }
}

// implicitRules are the dependencies that Heat's resource types add.
var implicitRules = map[string][]rule{
	portType:           {{subnetType, same("network", "network")}},
	"OS::Nova::Server": {{subnetType, serverOnSubnet}},
	routerType: {
		{subnetType, func(router, subnet *view) bool { return router.hasGatewayOn(subnet.get("network")) }},
	},
	gatewayType: {{interfaceType, same("router_id", "router")}, {subnetType, same("network", "network")}},
	neutron + "FloatingIP": {
		{gatewayType, same("floating_network", "network")},
		{routerType, func(ip, router *view) bool { return router.hasGatewayOn(ip.get("floating_network")) }},
		{interfaceType, func(ip, link *view) bool {
			return ip.hasPort(func(subnets []any) bool {
				subnet := link.get("subnet")
				return (len(subnets) == 0 && alike(subnet, nil)) ||
					slices.ContainsFunc(subnets, func(own any) bool { return alike(own, subnet) })
			})
		}},
	},
	neutron + "FloatingIPAssociation": {{interfaceType, firstAddressOnSubnet}},
	neutron + "FloatingIPPortForward": {{interfaceType, firstAddressOnSubnet}},
	neutron + "ExtraRoute": {
		{interfaceType, same("router_id", "router")},
		{gatewayType, same("router_id", "router_id")},
	},
	neutron + "ExtraRouteSet":        {{interfaceType, same("router", "router")}},
	"AWS::EC2::VPCGatewayAttachment": {{"AWS::EC2::RouteTable", same("VpcId", "VpcId")}},
}

// alike takes two ids that do not exist yet for equal, as Heat does.
func alike(a, b any) bool {
	return a != unknown && b != unknown && orEmpty(a) == orEmpty(b)
}

func serverOnSubnet(server, subnet *view) bool {
	return subnet.get("network") != unknown &&
		slices.ContainsFunc(mappingsIn(server.get("networks")), func(entry map[string]any) bool {
			network := firstOf(entry, "network", "uuid")
			return alike(network, nil) || alike(subnet.get("network"), nil) || alike(network, subnet.get("network"))
		})
}

func firstAddressOnSubnet(association, link *view) bool {
	return association.hasPort(
		func(subnets []any) bool { return len(subnets) > 0 && alike(subnets[0], link.get("subnet")) })
}

func firstOf(mapping map[string]any, key, oldKey string) any {
	if value.Truthy(mapping[key]) {
		return mapping[key]
	}
	return mapping[oldKey]
}

// view is a resource's properties as they are before anything exists.
type view struct {
	*resource
	stack *stack
	views map[*resource]*view
	known map[string]any
}

func (v *view) get(key string) any {
	if _, known := v.known[key]; !known && !v.is(noneType) {
		e, written := &evaluator{stack: v.stack, early: true}, v.written.Value
		properties := map[string]any{}
		if e.isCall(written) {
			properties, _ = e.value(written).(map[string]any)
		} else {
			properties[key], properties[key+"_id"] = e.value(written.Get(key)), e.value(written.Get(key+"_id"))
		}
		v.known[key] = firstOf(properties, key, key+"_id")
		if hasUnknown(v.known[key]) {
			v.known[key] = unknown
		}
	}
	return v.known[key]
}

func (v *view) hasGatewayOn(network any) bool {
	gateway, _ := v.get("external_gateway_info").(map[string]any)
	return len(gateway) > 0 && alike(gateway["network"], network)
}

// hasPort tells whether v depends directly on a port whose subnets suit.
func (v *view) hasPort(suit func(subnets []any) bool) bool {
	return slices.ContainsFunc(v.requires, func(r *resource) bool {
		if !r.is(portType) || v.views[r].get("fixed_ips") == unknown {
			return false
		}
		var subnets []any
		for _, address := range mappingsIn(v.views[r].get("fixed_ips")) {
			subnets = append(subnets, firstOf(address, "subnet", "subnet_id"))
		}
		return suit(subnets)
	})
}

func (s *stack) addImplicitDependencies() {
	views, byType := map[*resource]*view{}, map[string][]*view{}
	var all []*view
	for _, entry := range s.template.declared {
		if r := s.resources[entry.Key]; r != nil && r != unresolved {
			views[r] = &view{r, s, views, map[string]any{}}
			for _, typeName := range r.node.Types {
				byType[typeName] = append(byType[typeName], views[r])
			}
			all = append(all, views[r])
		}
	}
	before := s.links
	for _, source := range all {
		if source.kind == nil {
			continue
		}
		for _, rule := range implicitRules[source.kind.name] {
			for _, target := range byType[rule.target] {
				if s.spend(nil, source.pos) && !slices.Contains(source.requires, target.resource) && rule.suits(source, target) {
					s.link(source.resource, target.node.ID)
				}
			}
		}
	}
	if s.links > before {
		s.checkOrder(all)
	}
}

func (s *stack) checkOrder(all []*view) {
	nodes, ids := map[plan.NodeID]*plan.Node{}, make([]plan.NodeID, len(all))
	for i, v := range all {
		nodes[v.node.ID], ids[i] = v.node, v.node.ID
	}
	shape.Sort(ids, func(id plan.NodeID) (targets []plan.NodeID) {
		for _, r := range nodes[id].Relationships {
			if nodes[r.Target] != nil {
				targets = append(targets, r.Target)
			}
		}
		return targets
	}, func(from, _ plan.NodeID, loop string) {
		s.Errorf(nodes[from].Pos, "with the dependencies that their types imply, resources form a loop: %s", loop)
	})
}
