package cloud

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// defaultRulesKey is the private property that holds the id of a group, and the rules that it was born with.
const defaultRulesKey = "openstack.default_rules"

// SetRules makes these the rules of the instance's security group, beside those
// that other instances own and those that the operator gives each new group. Of
// the latter, it keeps the egress rules only with defaultEgress. Rules need no
// record: Neutron refuses a duplicate, and they end with the group.
func (u Updater) SetRules(ctx context.Context, group Object, rules []Object, defaultEgress bool) error {
	if u.Adopting() {
		u.Adoption().noteRules(group, rules, defaultEgress)
	}
	defaults, err := u.defaultRules(ctx, group, defaultEgress)
	if err != nil {
		return err
	}
	rules = slices.Concat(rules, defaults)
	u.ownRules(group, rules)
	wanted, seen := []any{}, map[string]bool{}
	for _, rule := range rules {
		if key := showRule(rule); !seen[key] {
			seen[key], wanted = true, append(wanted, rule)
		}
	}
	return u.Apply(ctx, Slot{Kind: SecurityGroup}, group, "rules", wanted)
}

// defaultRules notes the rules of a group to which none have been applied yet.
func (u Updater) defaultRules(ctx context.Context, group Object, egress bool) (rules []Object, err error) {
	noted := Object(u.Instance.Private).Object(defaultRulesKey)
	switch {
	case noted.ID() == group.ID():
	case u.claims.get(Slot{Kind: SecurityGroup}).applied()["rules"] != nil: // they were never noted, so take Neutron's own
		noted = Object{"rules": neutronRules()}
	default:
		noted = Object{"id": group.ID(), "rules": unmarkedRules(group)}
		u.Instance.Private[defaultRulesKey] = map[string]any(noted)
		if !egress {
			err = u.Call.Engine.Checkpoint(ctx) // some are about to go
		}
	}
	unwanted := func(rule Object) bool { return !egress && rule["direction"] == "egress" }
	return slices.DeleteFunc(noted.Objects("rules"), unwanted), err
}

// neutronRules returns those that Neutron itself gives a new group.
func neutronRules() []any {
	return []any{
		map[string]any{"direction": "egress", "ethertype": "IPv4"},
		map[string]any{"direction": "egress", "ethertype": "IPv6"},
	}
}

// unmarkedRules returns them as they would be asked for.
func unmarkedRules(group Object) (rules []any) {
	for _, rule := range group.Objects("security_group_rules") {
		asked := map[string]any{}
		for _, name := range []string{
			"direction", "ethertype", "protocol", "port_range_min", "port_range_max",
			"remote_ip_prefix", "remote_group_id", "remote_address_group_id",
		} {
			if rule[name] != nil {
				asked[name] = rule[name]
			}
		}
		if SecurityGroupRule.Mark(rule) == "" {
			rules = append(rules, asked)
		}
	}
	return rules
}

var protocolNames = map[string]string{
	"1": "icmp", "6": "tcp", "17": "udp", "58": "ipv6-icmp", "icmpv6": "ipv6-icmp", "": "any",
}

// showRule is the same for all rules that Neutron takes for duplicates.
func showRule(item any) string {
	rule := AsObject(item)
	if text := rule.Text("unwanted"); text != "" {
		return text
	}
	family, protocol := cmp.Or(rule.Text("ethertype"), "IPv4"), strings.ToLower(rule.Text("protocol"))
	if protocol = cmp.Or(protocolNames[protocol], protocol); protocol == "icmp" && family == "IPv6" {
		protocol = "ipv6-icmp"
	}
	ports := strings.Trim(rule.Text("port_range_min")+"-"+rule.Text("port_range_max"), "-")
	if ports == "1-65535" {
		ports = ""
	}
	remote := rule.Text("remote_ip_prefix")
	if address, err := netip.ParseAddr(remote); err == nil {
		remote = netip.PrefixFrom(address, address.BitLen()).String()
	}
	if remote = spelling(remote); strings.HasSuffix(remote, "/0") {
		remote = ""
	}
	remote = cmp.Or(rule.Text("remote_group_id"), rule.Text("remote_address_group_id"), remote)
	words := []string{rule.Text("direction"), family, protocol, ports, remote}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// readRules gives a rule that is wanted in the words in which it is wanted.
func readRules(_ context.Context, s subject) (any, error) {
	wanted := map[string]any{}
	for _, rule := range s.wanted.List("rules") {
		wanted[showRule(rule)] = rule
	}
	var rules []any
	for _, rule := range s.resource.Objects("security_group_rules") {
		if asked := wanted[showRule(rule)]; asked != nil {
			rules = append(rules, asked)
			delete(wanted, showRule(rule))
		} else if s.controls(rule) {
			rules = append(rules, map[string]any{"id": rule.ID(), "unwanted": showRule(rule)})
		}
	}
	return rules, nil
}

// writeRules adds before it deletes, so that traffic which stays allowed is never cut.
func writeRules(ctx context.Context, s subject, wanted, actual any) error {
	var missing, unwanted []Object
	present := map[string]bool{}
	for _, item := range asList(actual) {
		if rule := AsObject(item); rule["unwanted"] != nil {
			unwanted = append(unwanted, rule)
		} else {
			present[showRule(rule)] = true
		}
	}
	for _, item := range asList(wanted) {
		if rule := maps.Clone(AsObject(item)); !present[showRule(rule)] {
			rule["security_group_id"] = s.ID
			SecurityGroupRule.mark.stamp(rule, s.Instance.Mark)
			missing = append(missing, rule)
		}
	}
	if err := s.addRules(ctx, missing); err != nil {
		return err
	}
	return s.deleter().deleteAll(ctx, SecurityGroupRule, unwanted)
}

func (s subject) addRules(ctx context.Context, rules []Object) error {
	if len(rules) == 0 {
		return nil
	}
	_, err := s.send(ctx, request{
		doing: "adding rules to " + s.Kind.describe(s.resource), service: neutron,
		method: http.MethodPost, path: SecurityGroupRule.path, body: Object{SecurityGroupRule.many: rules},
	})
	if !isConflict(err) {
		return err
	}
	// One request adds all or none, and some exist.
	for _, rule := range rules {
		if _, err := s.create(ctx, SecurityGroupRule, rule); err != nil && refusalOf(err).code != "SecurityGroupRuleExists" {
			return err
		}
	}
	return nil
}
