package simulation

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

const maxParts = 5

// part is a few nodes that scale together. Its main node has the part's name.
type part struct {
	Kind string
	// Needs holds a bit for each earlier part that it depends on.
	Needs int
	// Edition tells apart two forms of it, for an update to meet.
	Edition, Count int
}

// partKinds hold the nodes of each kind, with @ for the part's name, % for its
// edition and NEEDS for its relationships to other parts.
var partKinds = map[string]string{
	"probe": `
  @: {type: Probe, properties: {version: %}, relationships: [NEEDS]}`,
	"rules": `
  @: {type: os.SecurityGroup, properties: {resource_config: *named, security_group_rules: [{direction: ingress, protocol: tcp, port_range_min: 8%, port_range_max: 90}]}, relationships: [NEEDS]}`,
	"network": `
  @_network: {type: os.Network, properties: {resource_config: *named}, relationships: [NEEDS]}
  @_router: {type: os.Router, properties: {resource_config: *named}}
  @: {type: os.Subnet, properties: {resource_config: {name: shop, ip_version: 4, cidr: 10.%.0.0/24}}, relationships: [{type: to.contained_in, target: @_network}, {type: to.openstack.subnet_connected_to_router, target: @_router}]}`,
	"server": `
  @: {type: os.Server, properties: {<<: *server, resource_config: {name: shop, metadata: {edition: "%"}}}, relationships: [{type: to.connected_to, target: private}, NEEDS]}`,
	"server with an address": `
  @_address: {type: os.FloatingIP, relationships: [{type: to.connected_to, target: external}]}
  @_port: {type: os.Port, properties: {resource_config: *named}, relationships: [{type: to.connected_to, target: private}, {type: to.openstack.port_connected_to_floating_ip, target: @_address}]}
  @: {type: os.Server, properties: {<<: *server, resource_config: {name: shop, user_data: "edition %"}}, relationships: [{type: to.openstack.server_connected_to_port, target: @_port}, NEEDS]}`,
	"server with a volume": `
  @_server: {type: os.Server, properties: {<<: *server, resource_config: *named}, relationships: [{type: to.connected_to, target: private}, NEEDS]}
  @: {type: os.Volume, properties: {resource_config: {name: shop, size: 1, description: "edition %"}}, relationships: [{type: to.openstack.volume_attached_to_server, target: @_server}]}`,
	"object": `
  @: {type: cloudify.nodes.kubernetes.resources.ConfigMap, properties: {client_config: *cluster, definition: {metadata: {name: {concat: [object-, {get_attribute: [SELF, node_instance_index]}, -@]}}, data: {edition: "%"}}}, relationships: [NEEDS]}`,
}

var parts = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) part {
	return part{
		Kind: rapid.SampledFrom([]string{"probe", "server", "server with an address",
			"server with a volume", "network", "rules", "object"}).
			Draw(t, "kind"),
		Needs: rapid.IntRange(0, 1<<maxParts-1).
			Draw(t, "needs"),
		Edition: rapid.IntRange(1, 2).Draw(t, "edition"),
		Count:   rapid.IntRange(1, 2).Draw(t, "count"),
	}
}), 1, maxParts)

func nameOf(part int) string { return fmt.Sprint("p", part) }

func blueprintOf(parts []part) []byte {
	nodes, groups, policies := "", "", ""
	for i, p := range parts {
		var needs, members []string
		for earlier := range i {
			if p.Needs>>earlier&1 == 1 {
				needs = append(needs, "{type: to.depends_on, target: "+nameOf(earlier)+"}")
			}
		}
		text := strings.NewReplacer("@", nameOf(i), "%", fmt.Sprint(p.Edition), "NEEDS", strings.Join(needs, ", ")).
			Replace(partKinds[p.Kind])
		for line := range strings.Lines(strings.TrimSpace(text)) {
			if name, _, _ := strings.Cut(strings.TrimSpace(line), ":"); !strings.Contains(line, "contained_in") {
				members = append(members, name)
			}
		}
		nodes += text
		groups += fmt.Sprintf("\n  %s_group: {members: [%s]}", nameOf(i), strings.Join(members, ", "))
		policies += fmt.Sprintf(
			"\n  %s: {type: cloudify.policies.scaling, properties: {default_instances: %d}, targets: [%[1]s_group]}",
			nameOf(i), p.Count)
	}
	return []byte(
		strings.NewReplacer("type: os.", "type: cloudify.nodes.openstack.", "type: to.", "type: cloudify.relationships.").
			Replace(`
tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, "plugin:cloudify-openstack-plugin",
  "plugin:cloudify-kubernetes-plugin", "plugin:probe"]
dsl_definitions:
  - &named {name: shop}
  - &server {image: cirros, flavor: m1.tiny, agent_config: {install_method: none}}
  - &cluster {configuration: {api_options: {host: "http://` + clusterHost + `"}}}
node_templates:
  external: {type: os.Network, properties: {use_external_resource: true, resource_config: {name: external}}}
  private: {type: os.Network, properties: {use_external_resource: true, resource_config: {name: private}}}` +
				nodes + "\ngroups:" + groups + "\npolicies:" + policies + "\n"),
	)
}
