package heat

import (
	"context"
	"errors"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

var portNames = names{"network": "network_id", "qos_policy": "qos_policy_id", "replacement_policy": "", "tags": ""}

func networkTypes() map[string]*cloudType {
	return map[string]*cloudType{
		"OS::Neutron::Net": {
			kind:    cloud.Network,
			refs:    kinds{"qos_policy": cloud.QoSPolicy},
			names:   names{"qos_policy": "qos_policy_id", "tags": ""},
			refused: []string{"dhcp_agent_ids"},
			finish:  finishNeutron(),
		},
		"OS::Neutron::ProviderNet": {
			kind:   cloud.Network,
			finish: finishNeutron("network_type", "physical_network", "segmentation_id", "availability_zone_hints"),
			names: names{
				"network_type": "provider:network_type", "physical_network": "provider:physical_network",
				"segmentation_id": "provider:segmentation_id", "router_external": "router:external", "tags": "",
			},
		},
		"OS::Neutron::Subnet": {
			kind: cloud.Subnet, refs: kinds{"network": cloud.Network, "subnetpool": cloud.SubnetPool, "segment": cloud.Segment},
			names: names{"network": "network_id", "subnetpool": "subnetpool_id", "segment": "segment_id", "tags": ""},
			check: func(p cloud.Object) error {
				if !value.Truthy(p["cidr"]) && !value.Truthy(p["subnetpool"]) {
					return errors.New("a subnet needs a cidr or a subnetpool")
				}
				return nil
			},
			prepare: func(_ context.Context, s *step, body cloud.Object) error {
				blanks := cloud.Object{"gateway_ip": nil, "allocation_pools": []any{}}
				if s.Properties["gateway_ip"] == "" {
					body["gateway_ip"] = nil
				} else if body["gateway_ip"] == "auto" {
					delete(body, "gateway_ip")
					delete(blanks, "gateway_ip")
				}
				if s.Updating {
					s.Updates().ClearWithdrawn(cloud.Slot{Kind: s.kind}, body, blanks)
				}
				return nil
			},
			finish: finishNeutron("segment"),
		},
		"OS::Neutron::SubnetPool": {
			kind:   cloud.SubnetPool,
			refs:   kinds{"address_scope": cloud.AddressScope},
			names:  names{"address_scope": "address_scope_id", "tags": ""},
			finish: setTags,
		},
		"OS::Neutron::Port": {
			kind: cloud.Port, names: portNames, prepare: preparePort, publish: publishPort,
			finish: finishNeutron("propagate_uplink_status"),
			refs: kinds{
				"network":          cloud.Network,
				"fixed_ips.subnet": cloud.Subnet,
				"security_groups":  cloud.SecurityGroup,
				"qos_policy":       cloud.QoSPolicy,
			},
		},
		"OS::Neutron::Router": {
			kind: cloud.Router, names: names{"tags": ""}, refused: []string{"l3_agent_id", "l3_agent_ids"},
			finish: finishNeutron("availability_zone_hints"),
			refs: kinds{
				"external_gateway_info.network": cloud.Network, "external_gateway_info.external_fixed_ips.subnet": cloud.Subnet,
			},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				gateway := body.Object("external_gateway_info")
				if gateway["network"] == nil && gateway["network_id"] == nil {
					delete(body, "external_gateway_info")
					return nil
				}
				translate(gateway, names{"network": "network_id"})
				for _, ip := range gateway.Objects("external_fixed_ips") {
					translate(ip, names{"subnet": "subnet_id"})
				}
				return nil
			},
		},
		"OS::Neutron::RouterInterface": {
			refs: kinds{"router": cloud.Router, "subnet": cloud.Subnet, "port": cloud.Port}, check: oneOf("subnet", "port"),
			links: func(_ context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
				kind, key := cloud.Subnet, "subnet"
				if p["port"] != nil {
					kind, key = cloud.Port, "port"
				}
				s.runtime[plan.ResourceID] = p.Text("router") + ":" + key + "_id=" + p.Text(key)
				return []cloud.Link{cloud.RouterInterface(p.Text("router"), kind, p.Text(key))}, nil
			},
		},
		"OS::Neutron::RouterGateway": {
			refs: kinds{"router_id": cloud.Router, "network": cloud.Network}, check: oneOf("network"),
			links: func(_ context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
				s.runtime[plan.ResourceID] = p.Text("router_id") + ":" + p.Text("network")
				return []cloud.Link{cloud.Gateway(p.Text("router_id"), p.Text("network"))}, nil
			},
		},
		"OS::Neutron::ExtraRoute": {
			refs: kinds{"router_id": cloud.Router},
			links: func(_ context.Context, _ *step, p, _ cloud.Object) ([]cloud.Link, error) {
				return []cloud.Link{cloud.Route(p.Take("router_id"), p)}, nil
			},
		},
		"OS::Neutron::ExtraRouteSet": {
			refs: kinds{"router": cloud.Router},
			links: func(_ context.Context, _ *step, p, _ cloud.Object) (links []cloud.Link, _ error) {
				for _, route := range p.Objects("routes") {
					links = append(links, cloud.Route(p.Text("router"), route))
				}
				return links, nil
			},
		},
		"OS::Neutron::FloatingIP": {
			kind: cloud.FloatingIP, nameless: true,
			refs:   kinds{"floating_network": cloud.Network, "floating_subnet": cloud.Subnet, "port_id": cloud.Port},
			names:  names{"floating_network": "floating_network_id", "floating_subnet": "subnet_id"},
			finish: setSpecs("dns_name", "dns_domain"),
		},
		"OS::Neutron::FloatingIPAssociation": {
			refs: kinds{"floatingip_id": cloud.FloatingIP, "port_id": cloud.Port},
			links: func(_ context.Context, _ *step, p, _ cloud.Object) ([]cloud.Link, error) {
				return []cloud.Link{
					cloud.Association(p.Text("floatingip_id"), p.Text("port_id"), p.Text("fixed_ip_address"), false),
				}, nil
			},
		},
		"OS::Neutron::SecurityGroup": {
			kind:   cloud.SecurityGroup,
			refs:   kinds{"rules.remote_group_id": cloud.SecurityGroup},
			names:  names{"rules": ""},
			finish: setRules,
		},
		"OS::Neutron::SecurityGroupRule": {
			kind: cloud.SecurityGroupRule, nameless: true,
			refs:  kinds{"security_group": cloud.SecurityGroup, "remote_group": cloud.SecurityGroup},
			names: names{"security_group": "security_group_id", "remote_group": "remote_group_id"},
		},
		"OS::Neutron::RBACPolicy": {links: sharingLinks},
	}
}

// finishNeutron is setSpecs and setTags.
func finishNeutron(passed ...string) hook {
	return func(ctx context.Context, s *step, found cloud.Object) error {
		if err := setSpecs(passed...)(ctx, s, found); err != nil {
			return err
		}
		return setTags(ctx, s, found)
	}
}

// setSpecs passes on the value_specs, and the properties that only some clouds let change.
func setSpecs(passed ...string) hook {
	return func(ctx context.Context, s *step, found cloud.Object) error {
		specs := cloud.Object{"value_specs": s.Properties["value_specs"]}
		for _, property := range passed {
			if stated := s.Properties[property]; stated != nil && stated != "" {
				specs[property] = stated
			}
			if kind := s.refs[property]; kind != nil && specs[property] != nil {
				id, err := s.Lookup(ctx, kind, specs.Text(property))
				specs[property] = id
				if err != nil {
					return err
				}
			}
		}
		translate(specs, s.names)
		maps.DeleteFunc(specs, func(name string, _ any) bool { return s.kind.Changes(name) })
		if !s.Updating {
			return s.Updates().NoteSpecs(cloud.Slot{Kind: s.kind}, specs)
		}
		return s.Updates().ChangeSpecs(ctx, cloud.Slot{Kind: s.kind}, found, specs)
	}
}

func setTags(ctx context.Context, s *step, found cloud.Object) error {
	return s.Updates().Apply(ctx, cloud.Slot{Kind: s.kind}, found, "tags", listOf(s.Properties["tags"]))
}

func preparePort(_ context.Context, _ *step, body cloud.Object) error {
	var ips []any
	for _, ip := range body.Objects("fixed_ips") {
		translate(ip, names{"subnet": "subnet_id"})
		if len(ip) > 0 {
			ips = append(ips, map[string]any(ip))
		}
	}
	delete(body, "fixed_ips")
	if len(ips) > 0 {
		body["fixed_ips"] = ips
	} else if body.Flag("no_fixed_ips") {
		body["fixed_ips"] = []any{}
	}
	delete(body, "no_fixed_ips")
	if body["binding:vnic_type"] == "normal" { // the default, which a cloud's policy may not let us state
		delete(body, "binding:vnic_type")
	}
	if body["port_security_enabled"] == false && body["security_groups"] == nil {
		body["security_groups"] = []any{}
	}
	return nil
}

func publishPort(ctx context.Context, s *step, found cloud.Object) error {
	return describePlace(ctx, s, found, s.runtime)
}

// describePlace puts a port's network and subnets into attributes.
func describePlace(ctx context.Context, s *step, port, attributes cloud.Object) error {
	network, err := s.Describe(ctx, cloud.Network, port.Text("network_id"))
	if err != nil {
		return err
	}
	subnets := []any{}
	for _, ip := range port.Objects("fixed_ips") {
		subnet, err := s.Describe(ctx, cloud.Subnet, ip.Text("subnet_id"))
		if err != nil {
			return err
		}
		subnets = append(subnets, subnet)
	}
	attributes["network"], attributes["subnets"] = network, subnets
	return nil
}

func setRules(ctx context.Context, s *step, group cloud.Object) error {
	properties, err := s.resolved(ctx)
	if err != nil {
		return err
	}
	rules := properties.Objects("rules")
	for _, rule := range rules {
		if rule.Take("remote_mode") != "remote_group_id" {
			delete(rule, "remote_group_id")
		} else {
			delete(rule, "remote_ip_prefix")
			if rule["remote_group_id"] == nil {
				rule["remote_group_id"] = group.ID()
			}
		}
		// A null port arrives as 0, which for ICMP is a type and for the rest no port at all.
		if !strings.Contains(rule.Text("protocol"), "icmp") && rule.Text("protocol") != "1" &&
			rule.Text("port_range_max") == "0" {
			delete(rule, "port_range_min")
			delete(rule, "port_range_max")
		}
	}
	return applyRules(ctx, s, group, rules)
}

// applyRules keeps the cloud's default egress rules unless a rule says where the group may connect.
func applyRules(ctx context.Context, s *step, group cloud.Object, rules []cloud.Object) error {
	open := true
	for _, rule := range rules {
		open = open && rule["direction"] != "egress"
	}
	return s.Updates().SetRules(ctx, group, rules, open)
}

// sharedKinds are by an RBAC policy's object_type.
var sharedKinds = kinds{
	"network": cloud.Network, "qos_policy": cloud.QoSPolicy, "security_group": cloud.SecurityGroup,
	"address_scope": cloud.AddressScope, "subnetpool": cloud.SubnetPool,
}

func sharingLinks(ctx context.Context, s *step, policy, _ cloud.Object) ([]cloud.Link, error) {
	id, err := s.Lookup(ctx, sharedKinds[policy.Text("object_type")], policy.Text("object_id"))
	policy["object_id"] = id
	if err == nil && s.Updating {
		err = s.Links().Retarget(ctx, policy)
	}
	s.runtime["show"] = value.CloneMap(policy)
	return []cloud.Link{cloud.Sharing(policy)}, err
}
