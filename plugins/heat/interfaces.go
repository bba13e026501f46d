package heat

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	// ownPortsKey is the private property that gives the port of each interface that has one, by position.
	ownPortsKey = "heat.ports"
	// novaChoseKey is the private property that is set while a server is on a network of Nova's choice.
	novaChoseKey = "heat.nova_chose"
)

// prepareNICs makes a port for each interface that Nova could not describe.
func prepareNICs(ctx context.Context, s *step, body cloud.Object) error {
	given, allocation := body.Objects("networks"), ""
	if len(given) == 1 && given[0]["allocate_network"] != nil {
		given, allocation = nil, given[0].Text("allocate_network")
	}
	novaChooses := len(given) == 0 && allocation != "none"
	parts, kept := portParts(given), make([]string, len(given))
	if s.Updating {
		if err := rearrange(ctx, s, given, parts, kept, novaChooses); err != nil {
			return err
		}
	}
	if !novaChooses {
		delete(s.Instance.Private, novaChoseKey)
	}
	if err := s.Removal().Prune(ctx, cloud.Port, parts); err != nil {
		return err
	}
	nics, ports := cloud.Object{}, []any{}
	for i, wanted := range given {
		if parts[i] != "" {
			build := func() (cloud.Object, error) { return ownPort(ctx, s, wanted, body, i) }
			port, err := ensurePort(ctx, s, parts[i], build)
			if err != nil {
				return err
			}
			wanted["port"] = port.ID()
		}
		nic := cloud.Object{}
		nic.Set("tag", wanted.Text("tag"))
		nic.Set("port", wanted.Text("port"))
		if nic["port"] == nil {
			nic.Set("uuid", wanted.Text("network"))
			nic.Set("fixed_ip", wanted.Text("fixed_ip"))
		}
		nics["all"] = append(nics.List("all"), map[string]any(nic))
		ports = append(ports, cmp.Or(wanted.Text("port"), kept[i]))
	}
	body["networks"], s.Instance.Private[ownPortsKey] = nics["all"], ports
	if s.Updating {
		return nil
	} else if allocation != "" {
		body["networks"] = allocation
	}
	return s.Addressing().KeepAddresses(ctx, nics.Objects("all"))
}

// ensurePort also updates a port that is there.
func ensurePort(ctx context.Context, s *step, part string, build func() (cloud.Object, error)) (cloud.Object, error) {
	slot := cloud.Slot{Kind: cloud.Port, Part: part}
	port, err := s.Ensure(ctx, slot, build)
	if err != nil || !s.Updating {
		return port, err
	}
	body, err := build()
	if err != nil {
		return nil, err
	}
	return s.Updates().Converge(ctx, slot, body)
}

// finishNICs has Nova pick a network for a server that no longer names one.
func finishNICs(ctx context.Context, s *step, server cloud.Object) error {
	nics := s.Properties.Objects("networks")
	none := len(nics) == 1 && nics[0]["allocate_network"] == "none"
	if none || len(cloud.Object(s.Instance.Private).List(ownPortsKey)) > 0 {
		return nil
	}
	if s.Updating && s.Instance.Private[novaChoseKey] == nil {
		if err := s.Servers().PlugAny(ctx, server.ID()); err != nil {
			return err
		}
	}
	s.Instance.Private[novaChoseKey] = true
	return nil
}

// rearrange lets each interface keep a port of the server that fits it, however it
// is described now. It sets the part of a port that we made, and in kept the id of
// one that Nova made. Then it unplugs the ports that stand in the way.
func rearrange(ctx context.Context, s *step, nics []cloud.Object, parts, kept []string, novaChooses bool) error {
	ports, err := s.Ports(ctx, s.ServerID())
	if err != nil {
		return err
	}
	partOf := func(port cloud.Object) string {
		if mark, part, _ := strings.Cut(cloud.Port.Mark(port), "/"); mark == s.Instance.Mark {
			return part
		}
		return ""
	}
	spare := slices.DeleteFunc(ports, func(port cloud.Object) bool {
		if part := partOf(port); part != "" {
			return slices.Contains(parts, part)
		}
		named := slices.ContainsFunc(nics, func(nic cloud.Object) bool { return nic["port"] == port.ID() })
		return named || port.Text("name") != "" || cloud.Port.Mark(port) != ""
	})
	// Those that ask for most choose first.
	placed := make([]bool, len(nics))
	for _, stated := range []string{"fixed_ip", "subnet", "network"} {
		for i, nic := range nics {
			hasPort := nic["port"] != nil || s.Owns(cloud.Slot{Kind: cloud.Port, Part: parts[i]})
			if placed[i] || hasPort || nic[stated] == nil {
				continue
			}
			at := slices.IndexFunc(spare, func(port cloud.Object) bool {
				return fits(nic, port) && (partOf(port) != "" || len(nic.Object("port_extra_properties")) == 0)
			})
			placed[i] = true
			if at < 0 {
				continue
			}
			if port := spare[at]; partOf(port) != "" {
				parts[i] = partOf(port)
			} else if parts[i] != "" {
				parts[i], kept[i], nic["network"] = "", port.ID(), port["network_id"]
				nic.Set("fixed_ip", cmp.Or(nic.Text("fixed_ip"), cmp.Or(cloud.Addresses(port)...)))
			}
			spare = slices.Delete(spare, at, at+1)
		}
	}
	outdated := s.Instance.Private[novaChoseKey] != nil && !novaChooses
	for _, port := range spare {
		needed := func(nic cloud.Object) bool { return nic["fixed_ip"] != nil && holdsAddress(nic, port) }
		if partOf(port) != "" || outdated || slices.ContainsFunc(nics, needed) {
			if err := s.Links().Detach(ctx, cloud.Interface(port.ID(), s.ServerID())); err != nil {
				return err
			}
		}
	}
	return nil
}

// fits tells whether a port is as an interface asks, but for what an update can change.
func fits(nic, port cloud.Object) bool {
	extra := nic.Object("port_extra_properties")
	fixed := cloud.Object{
		"mac_address": extra["mac_address"], "propagate_uplink_status": extra["propagate_uplink_status"],
	}
	maps.Copy(fixed, extra.Object("value_specs"))
	for name, wanted := range fixed {
		if wanted != nil && !cloud.Port.Changes(name) && !strings.EqualFold(fixed.Text(name), port.Text(name)) {
			return false
		}
	}
	return holdsAddress(nic, port)
}

// holdsAddress tells whether a port is on the network, the subnet and the address that an interface states.
func holdsAddress(nic, port cloud.Object) bool {
	agrees := func(stated string, actual any) bool { return nic[stated] == nil || nic[stated] == actual }
	return slices.ContainsFunc(port.Objects("fixed_ips"), func(ip cloud.Object) bool {
		return agrees("network", port["network_id"]) && agrees("subnet", ip["subnet_id"]) &&
			agrees("fixed_ip", ip["ip_address"])
	})
}

// portParts names the port that each interface needs, or gives "". A name
// follows from what is asked for.
func portParts(nics []cloud.Object) []string {
	parts, seen := make([]string, len(nics)), map[string]int{}
	for i, nic := range nics {
		if nic["port"] == nil &&
			(nic["subnet"] != nil || nic["floating_ip"] != nil || len(nic.Object("port_extra_properties")) > 0) {
			text := value.SpacedJSON([]any{nic["network"], nic["subnet"], nic["fixed_ip"], nic["port_extra_properties"]})
			parts[i] = fmt.Sprintf("%.4x-%d", sha256.Sum256([]byte(text)), seen[text])
			seen[text]++
		}
	}
	return parts
}

func ownPort(ctx context.Context, s *step, nic, server cloud.Object, index int) (cloud.Object, error) {
	port := cloud.Object(value.CloneMap(nic.Object("port_extra_properties")))
	if port == nil {
		port = cloud.Object{}
	}
	port["network"] = nic["network"]
	if s.typeName != "AWS::EC2::Instance" {
		port["name"] = fmt.Sprintf("%s-port-%d", path.Base(string(s.Instance.Node)), index)
	}
	if nic["network"] == nil {
		subnet, err := s.Get(ctx, cloud.Subnet, nic.Text("subnet"))
		if err != nil {
			return nil, err
		}
		port["network"] = subnet["network_id"]
	}
	stated := map[string]bool{}
	for _, other := range server.Objects("networks") {
		stated[other.Text("fixed_ip")] = true
	}
	former, err := s.Addressing().FormerAddress(ctx, port.Text("network"), nic.Text("subnet"), stated)
	ip := cloud.Object{}
	ip.Set("subnet", nic.Text("subnet"))
	ip.Set("ip_address", cmp.Or(nic.Text("fixed_ip"), former))
	if len(ip) > 0 {
		port["fixed_ips"] = []any{map[string]any(ip)}
	}
	if groups := server.List("security_groups"); len(groups) > 0 {
		port["security_groups"] = slices.Clone(groups)
	}
	translate(port, portNames)
	if err != nil {
		return port, err
	}
	return port, preparePort(ctx, s, port)
}

func floatingLinks(_ context.Context, s *step, p, _ cloud.Object) (links []cloud.Link, err error) {
	ports := value.Strings(s.Instance.Private[ownPortsKey])
	for i, nic := range p.Objects("networks") {
		if nic["floating_ip"] != nil && i < len(ports) {
			links = append(links, cloud.Association(nic.Text("floating_ip"), ports[i], nic.Text("fixed_ip"), false))
		}
	}
	return links, nil
}
