// Package openstack runs the node types and relationships of Cloudify's
// OpenStack plugin, versions 1.x to 3.x. Both generations are mappings onto
// one resource layer, which never leaves a twin or an orphan behind.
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

// New returns the plugin. Its operations share their sessions with each cloud.
func New() plugins.Plugin {
	pool := &cloud.Pool{}
	operations := map[string]plugins.Operation{
		settleFunction: operation(pool, modern, func(ctx context.Context, s *step) error { return s.Settle(ctx) }),
	}
	for d, modules := range map[*dialect]map[string]functions{legacy: legacyModules(), modern: modernModules()} {
		for module, actions := range modules {
			for name, act := range actions {
				operations[d.prefix+module+"."+name] = operation(pool, d, act)
			}
		}
	}
	return plugins.Plugin{Name: "openstack", Operations: operations, Resolve: refuse}
}

func legacyModules() map[string]functions {
	return map[string]functions{
		"neutron_plugin.network": network.functions("list_networks", nil),
		"neutron_plugin.subnet":  subnet.functions("list_subnets", nil),
		"neutron_plugin.router": router.functions("list_routers", functions{
			"connect_subnet": connectRouter, "disconnect_subnet": disconnectRouter,
			"add_routes": addRoutes, "update_routes": addRoutes, "delete_routes": deleteRoutes,
		}),
		"neutron_plugin.port": port.functions("list_ports", functions{
			"attach": attachPort, "detach": detachPort,
			"connect_security_group": connectGroup, "disconnect_security_group": disconnectGroup,
		}),
		"neutron_plugin.floatingip": floatingIP.functions("list_floatingips", functions{
			"connect_port": connectFloatingIP, "disconnect_port": disconnectFloatingIP,
		}),
		"neutron_plugin.security_group": securityGroup.functions("list_security_groups", nil),
		"nova_plugin.floatingip":        floatingIP.functions("list_floatingips", nil),
		"nova_plugin.security_group":    securityGroup.functions("list_security_groups", nil),
		"nova_plugin.keypair":           keyPair.functions("list_keypairs", nil),
		"nova_plugin.server_group":      serverGroup.functions("list_servergroups", nil),
		"nova_plugin.flavor":            flavor.functions("list_flavors", nil),
		"nova_plugin.server": server.functions("list_servers", functions{
			"start": startServer, "stop": stopServer, "reboot": rebootServer,
			"freeze_suspend": setPower(cloud.Suspended), "freeze_resume": setPower(cloud.Running),
			"connect_floatingip": connectFloatingIP, "disconnect_floatingip": disconnectFloatingIP,
			"connect_security_group": connectGroup, "disconnect_security_group": disconnectGroup,
			"attach_volume": attachVolume, "detach_volume": detachVolume,
		}),
		"cinder_plugin.volume": volume.functions("list_volumes", nil),
		"glance_plugin.image":  image.functions("list_images", functions{"start": awaitImage}),
	}
}

func modernModules() map[string]functions {
	return map[string]functions{
		"network.network": network.functions("list_networks", nil),
		"network.subnet":  subnet.functions("list_subnets", nil),
		"network.router": router.functions("list_routers", functions{
			"add_interface_to_router": connectRouter, "remove_interface_from_router": disconnectRouter,
			"start": addRoutes, "stop": deleteRoutes,
		}),
		"network.port": port.functions("list_ports", functions{
			"attach": attachPort, "attach_to_server": attachPort, "create_server_interface": attachPort,
			"detach": detachPort, "detach_from_server": detachPort, "delete_server_interface": detachPort,
		}),
		"network.floating_ip":         floatingIP.functions("list_floating_ips", functions{"update": updateFloatingIP}),
		"network.security_group":      securityGroup.functions("list_security_groups", functions{"configure": configureGroup}),
		"network.security_group_rule": securityGroupRule.functions("list_security_group_rules", nil),
		"compute.keypair":             keyPair.functions("list_keypairs", nil),
		"compute.server_group":        serverGroup.functions("list_server_groups", nil),
		"compute.flavor":              flavor.functions("list_flavors", nil),
		"compute.image":               image.functions("list_images", functions{"start": awaitImage}),
		"compute.server": server.functions("list_servers", functions{
			"configure": startServer, "stop": stopServer, "reboot": rebootServer,
			"suspend": setPower(cloud.Suspended), "resume": setPower(cloud.Running),
			"connect_floating_ip": connectFloatingIP, "disconnect_floating_ip": disconnectFloatingIP,
			"connect_security_group": connectGroup, "disconnect_security_group": disconnectGroup,
			"attach_volume": attachVolume, "detach_volume": detachVolume,
		}),
		"volume.volume": volume.functions("list_volumes", functions{"start": awaitVolume}),
	}
}

// functions returns what every type of resource has, and its own.
func (r *resource) functions(list string, own functions) functions {
	all := functions{"create": r.create, "delete": r.delete, "update": r.update, "creation_validation": r.validate, list: r.list}
	maps.Copy(all, own)
	return all
}

func operation(pool *cloud.Pool, d *dialect, act action) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		s, err := newStep(pool, d, call)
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
	if call.Workflow == "uninstall" && (name == "delete" || name == "deny" || name == "unlink_target_object") {
		return nil, nil // the create was refused, so there is nothing to delete
	}
	return nil, plugins.Fatalf("the OpenStack plugin does not support %s", call.Function)
}
