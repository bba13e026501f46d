package heat

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

type (
	kinds = map[string]*cloud.Kind
	names = map[string]string
)

func computeTypes() map[string]*cloudType {
	return map[string]*cloudType{
		"OS::Nova::Server":  serverType(),
		"OS::Nova::KeyPair": keyPairType(),
		"OS::Nova::ServerGroup": {
			kind: cloud.ServerGroup,
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				// Rules came with the version of the API that takes one policy.
				if policies := body.List("policies"); len(body.Object("rules")) > 0 && len(policies) > 0 {
					body["policy"] = policies[0]
					delete(body, "policies")
				} else {
					delete(body, "rules")
				}
				return nil
			},
		},
		"OS::Nova::Flavor": {
			kind: cloud.Flavor, refs: kinds{"tenants": cloud.Project},
			names: names{
				"flavorid":    "id",
				"ephemeral":   "OS-FLV-EXT-DATA:ephemeral",
				"is_public":   "os-flavor-access:is_public",
				"extra_specs": "",
				"tenants":     "",
			},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				if body.ID() == "auto" {
					delete(body, "id")
				}
				return nil
			},
			finish: finishFlavor,
			publish: func(ctx context.Context, s *step, found cloud.Object) (err error) {
				s.runtime["is_public"] = found["os-flavor-access:is_public"]
				s.runtime["extra_specs"], err = s.ExtraSpecs(ctx, found.ID())
				return err
			},
		},
		"OS::Nova::FloatingIP": {
			kind:     cloud.FloatingIP,
			nameless: true,
			refs:     kinds{"pool": cloud.Network},
			names:    names{"pool": "floating_network_id"},
			prepare:  defaultExternalNetwork,
			publish: func(_ context.Context, s *step, found cloud.Object) error {
				s.runtime["ip"], s.runtime["pool"] = found["floating_ip_address"], found["floating_network_id"]
				return nil
			},
		},
		"OS::Nova::FloatingIPAssociation": {
			refs: kinds{"server_id": cloud.Server, "floating_ip": cloud.FloatingIP},
			links: func(ctx context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
				return onServer(ctx, s, p.Text("floating_ip"), p.Text("server_id"))
			},
		},
	}
}

func finishFlavor(ctx context.Context, s *step, found cloud.Object) error {
	properties, err := s.resolved(ctx)
	if err != nil {
		return err
	}
	projects := properties.List("tenants")
	if properties.Flag("is_public") {
		projects = nil
	} else if len(projects) == 0 {
		own, err := s.ProjectID(ctx)
		if err != nil {
			return err
		}
		projects = []any{own}
	}
	return s.Updates().EquipFlavor(ctx, found, properties.Object("extra_specs"), projects)
}

func defaultExternalNetwork(ctx context.Context, s *step, body cloud.Object) error {
	if body["floating_network_id"] != nil || s.Updating {
		return nil
	}
	id, err := externalNetwork(ctx, s)
	body["floating_network_id"] = id
	return err
}

func externalNetwork(ctx context.Context, s *step) (string, error) {
	candidates, err := s.ExternalNetworks(ctx)
	if err != nil {
		return "", err
	}
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(network cloud.Object) bool { return !network.Flag("is_default") })
	}
	if len(candidates) != 1 {
		return "", plugins.Fatalf("resource %q names no external network, and the cloud has neither a single "+
			"nor a default one", s.Instance.Node)
	}
	return candidates[0].ID(), nil
}

// onServer puts a floating IP on the first IPv4 address of a server.
func onServer(ctx context.Context, s *step, floatingIP, server string) ([]cloud.Link, error) {
	ports, err := s.Ports(ctx, server)
	if err == nil && len(ports) > 1 {
		err = sortRoutedFirst(ctx, s, ports)
	}
	if err != nil {
		return nil, err
	}
	for _, port := range ports {
		for _, address := range cloud.Addresses(port) {
			if !strings.Contains(address, ":") {
				return []cloud.Link{cloud.Association(floatingIP, port.ID(), address, false)}, nil
			}
		}
	}
	return nil, plugins.Fatalf("resource %q: server %s has no IPv4 address for a floating IP", s.Instance.Node, server)
}

// sortRoutedFirst stands in for the order of a server's interfaces, which no API
// gives: only a port on a network with a router can take a floating IP.
func sortRoutedFirst(ctx context.Context, s *step, ports []cloud.Object) error {
	rank := map[string]string{}
	for _, port := range ports {
		neighbours, err := s.List(ctx, cloud.Port, url.Values{
			"network_id": {port.Text("network_id")},
			"device_owner": {
				"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface",
			},
		})
		if err != nil {
			return err
		}
		rank[port.ID()] = fmt.Sprint(len(neighbours) == 0, port["created_at"], port["name"], port.ID())
	}
	slices.SortFunc(ports, func(a, b cloud.Object) int { return strings.Compare(rank[a.ID()], rank[b.ID()]) })
	return nil
}
