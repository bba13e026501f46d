package openstack

import (
	"context"
	"maps"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// ruleNames translates those of the retired Nova API, and of the Python SDK.
var ruleNames = map[string]string{
	"ip_protocol": "protocol", "from_port": "port_range_min", "to_port": "port_range_max",
	"cidr": "remote_ip_prefix", "group_id": "remote_group_id", "ether_type": "ethertype",
}

var securityGroup = &resource{
	kind: cloud.SecurityGroup, label: groupLabel,
	prepare: func(_ context.Context, s *step, body cloud.Object) error {
		if body.Text("description") == "" {
			body.Set("description", s.Properties.Text("description"))
		}
		return nil
	},
	finish: func(ctx context.Context, s *step, found cloud.Object) error {
		if s.dialect == modern || isExternal(s.Call.Self) {
			return nil
		}
		rules, err := legacyRules(ctx, s, found)
		if err != nil {
			return err
		}
		return applyRules(ctx, s, found, rules)
	},
	reconfigure: func(ctx context.Context, s *step) error {
		if s.dialect == legacy {
			return nil
		}
		return configureGroup(ctx, s.recalling("configure"))
	},
}

var securityGroupRule = &resource{
	kind: cloud.SecurityGroupRule, label: ruleLabel, nameless: true, names: ruleNames,
	prepare: func(ctx context.Context, s *step, body cloud.Object) error {
		return s.require(ctx, body, "security_group_id", groupLabel)
	},
}

func configureGroup(ctx context.Context, s *step) error {
	if isExternal(s.Call.Self) {
		return nil
	}
	s.remember("configure")
	source := s.inputs
	if source["security_group_rules"] == nil {
		source = s.Properties
	}
	rules, err := mappings(source, "security_group_rules")
	if err != nil {
		return err
	}
	for _, rule := range rules {
		rename(rule, ruleNames)
		if other := rule.Text("security_group_id"); other != "" && other != s.id() {
			return plugins.Fatalf("a rule of %s is for another group, %s: make it a SecurityGroupRule node",
				s.Call.Self.Node, other)
		}
	}
	group, err := s.Get(ctx, cloud.SecurityGroup, s.id())
	if err != nil {
		return err
	}
	return applyRules(ctx, s, group, rules)
}

func applyRules(ctx context.Context, s *step, group cloud.Object, rules []cloud.Object) error {
	return s.Updates().SetRules(ctx, group, rules, !s.Properties.Flag("disable_default_egress_rules"))
}

// legacyRules returns the node's rules with the defaults of 1.x and 2.x.
func legacyRules(ctx context.Context, s *step, group cloud.Object) ([]cloud.Object, error) {
	rules, err := mappings(s.Properties, "rules")
	if err != nil {
		return nil, err
	}
	for i, given := range rules {
		rule := cloud.Object{
			"direction": "ingress", "ethertype": "IPv4", "protocol": "tcp",
			"port_range_min": 1, "port_range_max": 65535, "remote_ip_prefix": "0.0.0.0/0",
		}
		if number, ok := given["port"]; ok {
			rule["port_range_min"], rule["port_range_max"] = number, number
			delete(given, "port")
		}
		maps.Copy(rule, given)
		rename(rule, ruleNames)
		if err := resolveRemoteGroup(ctx, s, rule, group); err != nil {
			return nil, err
		}
		maps.DeleteFunc(rule, func(_ string, item any) bool { return item == nil })
		rules[i] = rule
	}
	return rules, nil
}

func resolveRemoteGroup(ctx context.Context, s *step, rule, own cloud.Object) error {
	node, name := rule.Take("remote_group_node"), rule.Take("remote_group_name")
	switch {
	case rule.Text("remote_group_id") != "":
	case node == string(s.Call.Self.Node) || name != "" && name == own.Text("name"):
		rule["remote_group_id"] = own.ID()
	case node != "":
		related, err := s.neighbours(ctx, groupLabel)
		if err != nil {
			return err
		}
		for _, n := range related {
			if string(n.Node) == node {
				rule["remote_group_id"] = n.id
			}
		}
		if rule.Text("remote_group_id") == "" {
			return plugins.Fatalf("remote_group_node %q is not a security group that %s is related to", node, s.Call.Self.Node)
		}
	case name != "":
		if err := s.lookUp(ctx, rule, "remote_group_id", cloud.SecurityGroup, name); err != nil {
			return err
		}
	default:
		return nil
	}
	delete(rule, "remote_ip_prefix")
	return nil
}
