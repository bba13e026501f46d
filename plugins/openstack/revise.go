package openstack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const lifecyclePrefix = "cloudify.interfaces.lifecycle."

// reviser implements plugins.Reviser, plugins.Comparer and plugins.Admitter.
type reviser struct {
	// types are by the modules of their functions.
	types  map[string]nodeType
	driver *cloud.Driver
}

type nodeType struct {
	*resource
	*dialect
	createFunction string
}

// typeOf returns one with no resource for a node that creates none.
func (r reviser) typeOf(node *plan.Node) nodeType {
	if node == nil {
		return nodeType{}
	}
	function := node.Operations[cloud.CreateOperation].Function
	if t := r.types[moduleOf(function)]; t.createFunction == function {
		return t
	}
	return nodeType{}
}

func (r reviser) Data(node *plan.Node) string {
	switch t := r.typeOf(node); {
	case t.resource == nil || refersToExternal(node):
		return ""
	case t.kind == cloud.KeyPair:
		return "the private key"
	default:
		return t.kind.Data()
	}
}

func refersToExternal(node *plan.Node) bool {
	return cloud.Object(node.Properties).Flag("use_external_resource")
}

func (r reviser) Remedy(change plugins.Change) plugins.Remedy {
	remedy := r.propertyRemedy
	if change.Relationship != nil {
		remedy = r.relationshipRemedy
	}
	needed := remedy(change)
	_, updates := change.Node.Operations[cloud.UpdateOperation]
	if needed == plugins.InPlace && (!updates || refersToExternal(change.Node)) {
		return plugins.Replace
	}
	return needed
}

// plainRemedies are those of the properties that are no part of a request's body.
var plainRemedies = map[string]plugins.Remedy{
	"allow_reallocation": plugins.Nothing, "default_to_managers_external_network": plugins.Nothing,
	"device_name": plugins.Nothing, "boot": plugins.Nothing, "create_if_missing": plugins.Nothing,

	"flavor": plugins.InPlace, "management_network_name": plugins.InPlace,
	"use_password": plugins.InPlace, "use_public_ip": plugins.InPlace, "use_ipv6_ip": plugins.InPlace,
	"rules": plugins.InPlace, "security_group_rules": plugins.InPlace, "disable_default_egress_rules": plugins.InPlace,
	"description": plugins.InPlace, "external_network": plugins.InPlace, "fixed_ip": plugins.InPlace,
	"extra_specs": plugins.InPlace,
	"users":       plugins.InPlace, "groups": plugins.InPlace, "quota": plugins.InPlace, "tenants": plugins.InPlace,

	"use_external_resource": plugins.Replace, "image": plugins.Replace, "image_url": plugins.Replace,
	"encode_user_data": plugins.Replace,
	"private_key_path": plugins.Replace, "private_key": plugins.Replace, "policy": plugins.Replace,
	"hosts": plugins.Replace, "metadata": plugins.Replace, "routes": plugins.Replace,
	"install_agent": plugins.Replace, "os_family": plugins.Replace, "ip": plugins.Replace,
}

func (r reviser) propertyRemedy(change plugins.Change) plugins.Remedy {
	t := r.typeOf(change.Node)
	field, inBody, _ := t.fieldAt(change.Path)
	var remedy plugins.Remedy
	switch {
	case field == "openstack_config" || field == "client_config":
		return credentialsRemedy(change)
	case field == "agent_config" || field == "cloudify_agent":
		return replaceIf(!slices.Contains([]string{"key", "password"}, append(slices.Clone(change.Path), "")[1]))
	case t.resource == nil:
		return plugins.Replace // it only adds routes
	case inBody && field == "" && !value.Truthy(change.Old) && !value.Truthy(change.New):
		return plugins.Nothing
	case inBody && refersToExternal(change.Node):
		return plugins.Replace // it is only looked up again
	case inBody:
		remedy = fieldRemedy(t.kind, field)
	default:
		var known bool
		if remedy, known = plainRemedies[field]; !known {
			return replaceIf(runsOwnCode(change.Node))
		}
	}
	if remedy != plugins.Nothing && r.pins(change, field) {
		return plugins.Replace
	}
	return remedy
}

// fieldAt returns the field of the request in which a path lies, or else its
// property, and tells whether the path ends there.
func (t nodeType) fieldAt(path []string) (field string, inBody, whole bool) {
	switch {
	case t.resource == nil:
	case path[0] == "resource_id":
		return "name", true, true
	case t.dialect == legacy && path[0] == t.resource.label, t.dialect == modern && path[0] == "resource_config":
		if path = path[1:]; len(path) > 0 && path[0] == "kwargs" {
			path = path[1:]
		}
		if len(path) == 0 {
			return "", true, false
		}
		return cmp.Or(t.names[path[0]], path[0]), true, len(path) == 1
	}
	return path[0], false, len(path) == 1
}

// pins tells whether a field would keep the change's target from being deleted.
func (r reviser) pins(change plugins.Change, field string) bool {
	target := r.typeOf(change.Target)
	return target.resource != nil && !refersToExternal(change.Target) && target.kind.PinnedBy(field)
}

// credentialsRemedy moves a resource whose region or project is plainly another.
func credentialsRemedy(change plugins.Change) plugins.Remedy {
	places := []string{"region", "region_name", "tenant_name", "tenant_id", "project_name", "project_id"}
	before, _ := change.Old.(string)
	after, _ := change.New.(string)
	return replaceIf(before != "" && after != "" && slices.Contains(places, change.Path[len(change.Path)-1]))
}

// runsOwnCode tells whether anything could read a property that a derived type has added.
func runsOwnCode(node *plan.Node) bool {
	own := node.Operations[cloud.CreateOperation].Plugin
	for name, operation := range node.Operations {
		if strings.HasPrefix(name, lifecyclePrefix) && operation.Plugin != own {
			return true
		}
	}
	return false
}

func replaceIf(needed bool) plugins.Remedy {
	if needed {
		return plugins.Replace
	}
	return plugins.Nothing
}

// takenFields gives, by the labels of a source and a target, the field of the
// source's request that a relationship fills.
var takenFields = map[string]map[string]string{
	subnetLabel:     {networkLabel: "network_id"},
	routerLabel:     {networkLabel: "external_gateway_info"},
	portLabel:       {networkLabel: "network_id", subnetLabel: "fixed_ips", groupLabel: "security_groups"},
	floatingIPLabel: {networkLabel: "floating_network_id", subnetLabel: "subnet_id", portLabel: "port_id"},
	groupLabel:      {groupLabel: "rules"},
	ruleLabel:       {groupLabel: "security_group_id"},
	volumeLabel:     {imageLabel: "imageRef"},
	serverLabel: {
		networkLabel: "networks", portLabel: "networks", groupLabel: "security_groups", keyPairLabel: "key_name",
		serverGroupLabel: "os:scheduler_hints", volumeLabel: "block_device_mapping_v2", imageLabel: "imageRef",
	},
}

func (r reviser) relationshipRemedy(change plugins.Change) plugins.Remedy {
	source, target := r.typeOf(change.Node), r.typeOf(change.Target)
	switch {
	case target.resource == nil:
		return plugins.Nothing
	case source.resource == nil || source.resource == policy:
		return plugins.Replace
	case source.resource == server && target.resource == subnet:
		return replaceIf(change.Renewed() && r.pins(change, "networks")) // the ports that Nova made may be on it
	}
	field := takenFields[source.resource.label][target.resource.label]
	if field == "" || source.resource == floatingIP && source.dialect == legacy && target.resource != network {
		return plugins.Nothing
	}
	_, unlinks := change.Relationship.SourceOperations[cloud.UnlinkOperation]
	if !change.Added() && !unlinks && r.pins(change, field) {
		return plugins.Replace
	}
	return fieldRemedy(source.kind, field)
}
