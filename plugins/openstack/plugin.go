// Package openstack runs the node types and relationships of Cloudify's
// OpenStack plugin, versions 1.x to 3.x. Both generations are mappings onto
// one resource layer, which never leaves a duplicate or an orphan behind.
package openstack

import (
	"context"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	settleFunction = "openstack_plugin.settle"
	modernPrefix   = "openstack_plugin.resources."
)

// action is an operation on a step.
type action func(context.Context, *step) error

// functions are actions by name.
type functions map[string]action

// module is one of upstream's Python modules: the functions of one type of resource.
type module struct {
	*resource
	actions functions
}

// New returns the plugin. Its operations share their sessions with each cloud.
func New() plugins.Plugin {
	pool := &cloud.Pool{}
	operations := map[string]plugins.Operation{
		settleFunction: operation(pool, modern, func(ctx context.Context, s *step) error { return s.Settle(ctx) }),
	}
	checks, types := map[string]plugins.Operation{}, map[string]nodeType{}
	for d, modules := range map[*dialect]map[string]module{legacy: legacyModules(), modern: modernModules()} {
		for path, m := range modules {
			checks[d.prefix+path+".create"] = operation(pool, d, m.preflight)
			checks[d.prefix+path+".converge"] = laterOperation(pool, d, m.preflight)
			types[d.prefix+path+".create"] = nodeType{m.resource, d}
			for name, operation := range m.dayTwo(pool, d) {
				operations[d.prefix+path+"."+name] = operation
			}
			for name, act := range m.actions {
				operations[d.prefix+path+"."+name] = operation(pool, d, act)
			}
		}
	}
	return plugins.Plugin{
		Name: "openstack", Confinable: true, Types: typeFiles(), Operations: operations, Resolve: refuse,
		Survey: survey(pool), Reviser: reviser{types, pool},
		Preflight: func(ctx context.Context, call *plugins.Call) error {
			if operations[call.Function] == nil {
				return unsupported(call)
			}
			return preflight(ctx, call, checks[call.Function])
		},
	}
}

func legacyModules() map[string]module {
	return map[string]module{
		"neutron_plugin.network": network.module("list_networks", nil),
		"neutron_plugin.subnet":  subnet.module("list_subnets", nil),
		"neutron_plugin.router": router.module("list_routers", functions{
			"connect_subnet": connectRouter, "disconnect_subnet": disconnectRouter,
			"add_routes": addRoutes, "update_routes": addRoutes, "delete_routes": deleteRoutes,
		}),
		"neutron_plugin.port": port.module("list_ports", functions{
			"attach": attachPort, "detach": detachPort,
			"connect_security_group": connectGroup, "disconnect_security_group": disconnectGroup,
		}),
		"neutron_plugin.floatingip": floatingIP.module("list_floatingips", functions{
			"connect_port": connectFloatingIP, "disconnect_port": disconnectFloatingIP,
		}),
		"neutron_plugin.security_group": securityGroup.module("list_security_groups", nil),
		"nova_plugin.floatingip":        floatingIP.module("list_floatingips", nil),
		"nova_plugin.security_group":    securityGroup.module("list_security_groups", nil),
		"nova_plugin.keypair":           keyPair.module("list_keypairs", nil),
		"nova_plugin.server_group":      serverGroup.module("list_servergroups", nil),
		"nova_plugin.flavor":            flavor.module("list_flavors", nil),
		"nova_plugin.server": server.module("list_servers", functions{
			"start": startServer, "stop": stopServer, "reboot": rebootServer,
			"freeze_suspend": setPower(cloud.Suspended), "freeze_resume": setPower(cloud.Running),
			"connect_floatingip": connectFloatingIP, "disconnect_floatingip": disconnectFloatingIP,
			"connect_security_group": connectGroup, "disconnect_security_group": disconnectGroup,
			"attach_volume": attachVolume, "detach_volume": detachVolume,
		}),
		"cinder_plugin.volume": volume.module("list_volumes", nil),
		"keystone_plugin.user": user.module("list_users", nil),
		"keystone_plugin.project": project.module("list_projects", functions{
			"start": startProject, "update_project": project.update, "get_project_quota": readQuota, "update_project_quota": updateQuota,
		}),
		"nova_plugin.host_aggregate": aggregate.module("list_host_aggregates", functions{
			"update": updateAggregate, "add_hosts": addHosts, "remove_hosts": removeHosts,
		}),
		"neutron_plugin.rbac_policy": policy.module("list_rbac_policies", functions{"create": createPolicy}),
		"glance_plugin.image":        image.module("list_images", functions{"start": awaitImage}),
	}
}

func modernModules() map[string]module {
	return map[string]module{
		"network.network": network.module("list_networks", nil),
		"network.subnet":  subnet.module("list_subnets", nil),
		"network.router": router.module("list_routers", functions{
			"add_interface_to_router": connectRouter, "remove_interface_from_router": disconnectRouter,
			"start": addRoutes, "stop": deleteRoutes,
		}),
		"network.port": port.module("list_ports", functions{
			"attach": attachPort, "attach_to_server": attachPort, "create_server_interface": attachPort,
			"detach": detachPort, "detach_from_server": detachPort, "delete_server_interface": detachPort,
			"connect_security_group": connectPortGroup, "disconnect_security_group": disconnectGroup,
		}),
		"network.floating_ip":         floatingIP.module("list_floating_ips", functions{"update": updateFloatingIP}),
		"network.security_group":      securityGroup.module("list_security_groups", functions{"configure": configureGroup}),
		"network.security_group_rule": securityGroupRule.module("list_security_group_rules", nil),
		"compute.keypair":             keyPair.module("list_keypairs", nil),
		"compute.server_group":        serverGroup.module("list_server_groups", nil),
		"compute.flavor":              flavor.module("list_flavors", nil),
		"compute.image":               image.module("list_images", functions{"start": awaitImage}),
		"compute.server": server.module("list_servers", functions{
			"configure": startServer, "stop": stopServer, "reboot": rebootServer,
			"suspend": setPower(cloud.Suspended), "resume": setPower(cloud.Running),
			"connect_floating_ip": connectFloatingIP, "disconnect_floating_ip": disconnectFloatingIP,
			"connect_security_group": connectGroup, "disconnect_security_group": disconnectGroup,
			"attach_volume": attachVolume, "detach_volume": detachVolume,
		}),
		"compute.host_aggregate": aggregate.module("list_aggregates", functions{
			"configure": configureAggregate, "update": updateAggregate, "add_hosts": addHosts, "remove_hosts": removeHosts,
		}),
		"network.rbac_policy": policy.module("list_rbac_policies", functions{"create": createPolicy, "unlink_target_object": leaveTarget}),
		"identity.user":       user.module("list_users", nil),
		"identity.group":      userGroup.module("list_groups", nil),
		"identity.role":       role.module("list_roles", nil),
		"identity.project": project.module("list_projects", functions{
			"start": startProject, "get_project_quota": readQuota, "update_project_quota": updateQuota,
		}),
		"volume.volume_type": volumeType.module("list_volume_types", nil),
		"volume.volume":      volume.module("list_volumes", functions{"start": awaitVolume}),
	}
}

// module has what every type of resource has, and its own functions.
func (r *resource) module(list string, own functions) module {
	all := functions{"create": r.create, "delete": r.delete, "update": r.update, "creation_validation": r.validate, list: r.list}
	maps.Copy(all, own)
	return module{r, all}
}

func operation(pool *cloud.Pool, d *dialect, act action) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		s, err := newStep(pool, d, call, call.Inputs)
		if err != nil {
			return nil, err
		}
		return nil, act(ctx, s)
	}
}

// refuse answers for the rest of upstream's functions.
func refuse(_ plan.Plugin, function string) plugins.Operation {
	for _, prefix := range []string{"nova_plugin.", "neutron_plugin.", "cinder_plugin.", "glance_plugin.", "keystone_plugin.", modernPrefix} {
		if strings.HasPrefix(function, prefix) {
			return refusal
		}
	}
	return nil
}

func refusal(_ context.Context, call *plugins.Call) (any, error) {
	name := call.Function[strings.LastIndex(call.Function, ".")+1:]
	if call.Workflow == "uninstall" && (name == "delete" || name == "deny") {
		return nil, nil // the create was refused, so there is nothing to delete
	}
	return nil, unsupported(call)
}

func unsupported(call *plugins.Call) error {
	return plugins.Fatalf("node %q: the OpenStack plugin does not support %s", call.Self.Node, call.Function)
}
