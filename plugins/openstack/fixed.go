package openstack

import (
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// fixedFields lists, by kind, the fields of a request that only a new resource can have otherwise.
var fixedFields = map[*cloud.Kind][]string{
	cloud.Network: {
		"provider:network_type", "provider:physical_network", "provider:segmentation_id", "segments",
		"availability_zone_hints", "vlan_transparent",
	},
	cloud.Subnet: {
		"network_id", "cidr", "ip_version", "ipv6_address_mode", "ipv6_ra_mode", "subnetpool_id", "prefixlen",
		"use_default_subnetpool",
	},
	cloud.Router: {"distributed", "ha", "flavor_id", "availability_zone_hints"},
	cloud.Port:   {"network_id", "mac_address"},
	cloud.FloatingIP: {
		"floating_network_id", "floating_network_name", "floating_ip_address", "subnet_id", "dns_domain", "dns_name",
	},
	cloud.SecurityGroupRule: {
		"security_group_id", "description", "direction", "ethertype", "protocol", "port_range_min", "port_range_max",
		"remote_group_id", "remote_address_group_id", "remote_ip_prefix",
	},
	cloud.RBACPolicy: {"target_tenant", "object_type", "object_id", "action"},
	// A rebuilt server would lose its agent and all that the blueprint put on it.
	cloud.Server: {
		"imageRef", "user_data", "key_name", "availability_zone", "block_device_mapping", "block_device_mapping_v2",
		"personality", "files", "os:scheduler_hints", "OS-DCF:diskConfig", "config_drive", "host", "hostname",
		"hypervisor_hostname", "trusted_image_certificates",
	},
	cloud.KeyPair:     {"name", "public_key", "type", "user_id"},
	cloud.ServerGroup: {"name", "policies", "policy", "rules"},
	cloud.Flavor: {
		"id", "name", "ram", "vcpus", "disk", "swap", "OS-FLV-EXT-DATA:ephemeral", "rxtx_factor",
		"os-flavor-access:is_public",
	},
	cloud.Aggregate: {"name", "availability_zone", "hosts", "metadata"},
	cloud.Volume: {
		"availability_zone", "imageRef", "snapshot_id", "source_volid", "backup_id", "multiattach",
		"OS-SCH-HNT:scheduler_hints",
	},
	cloud.Image:   {"container_format", "disk_format", "data"},
	cloud.Project: {"domain", "domain_id", "parent", "parent_id", "is_domain"},
	cloud.User:    {"domain", "domain_id"},
	cloud.Group:   {"domain", "domain_id"},
	cloud.Role:    {"domain", "domain_id"},
}

// fieldRemedy returns what a change to a field of a request takes.
func fieldRemedy(kind *cloud.Kind, field string) plugins.Remedy {
	switch {
	case slices.Contains(fixedFields[kind], field), field == "project_id", field == "tenant_id":
		return plugins.Replace
	case kind.Changes(field), kind == cloud.User && field == "default_project":
		return plugins.InPlace
	case field == "id":
		return plugins.Nothing // it is not sent
	}
	return plugins.Refuse
}
