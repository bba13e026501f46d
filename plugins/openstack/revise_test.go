package openstack_test

import (
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/openstack"
)

const (
	modernModules = "openstack_plugin.resources."
	oldServer     = "nova_plugin.server"
	newServer     = modernModules + "compute.server"
)

func nodeOf(module string) *plan.Node {
	return &plan.Node{Properties: value.Map{}, Operations: plan.Operations{
		"cloudify.interfaces.lifecycle.create": {Function: module + ".create"},
		"cloudify.interfaces.lifecycle.update": {Function: module + ".converge"},
	}}
}

func TestRemediesOfProperties(t *testing.T) {
	reviser := openstack.New().Reviser
	for _, c := range []struct {
		module, path string
		want         plugins.Remedy
	}{
		{oldServer, "server.meta.tier", plugins.InPlace},
		{oldServer, "server.userdata", plugins.Replace},
		{oldServer, "server.image_name", plugins.Replace},
		{oldServer, "server.admin_pass", plugins.InPlace},
		{oldServer, "server.unheard_of", plugins.Refuse},
		{modernModules + "network.port", "resource_config.kwargs.extra_dhcp_opts", plugins.Refuse},
		{modernModules + "volume.volume_type", "resource_config.extra_specs.tier", plugins.InPlace},
		{modernModules + "identity.user", "resource_config.password", plugins.InPlace},
		{oldServer, "resource_id", plugins.InPlace},
		{oldServer, "openstack_config.password", plugins.Nothing},
		{oldServer, "openstack_config.region", plugins.Replace},
		{newServer, "agent_config.key", plugins.Nothing},
		{newServer, "agent_config.install_method", plugins.Replace},
		{newServer, "added_by_a_derived_type", plugins.Nothing},
		{"nova_plugin.flavor", "flavor.ram", plugins.Replace},
		{"nova_plugin.keypair", "resource_id", plugins.Replace},
		{modernModules + "network.network", "resource_config.kwargs.description", plugins.InPlace},
		{modernModules + "network.subnet", "resource_config.cidr", plugins.Replace},
	} {
		change := plugins.Change{Node: nodeOf(c.module), Path: strings.Split(c.path, "."), Old: "a", New: "b"}
		if got := reviser.Remedy(change); got != c.want {
			t.Errorf("%s of %s takes remedy %d, want %d", c.path, c.module, got, c.want)
		}
		delete(change.Node.Operations, "cloudify.interfaces.lifecycle.update")
		if reviser.Remedy(change) == plugins.InPlace {
			t.Errorf("%s of %s is updated in place by a node that maps no update", c.path, c.module)
		}
	}
}

func TestRemediesOfRelationships(t *testing.T) {
	reviser := openstack.New().Reviser
	for _, c := range []struct {
		source, target           string
		added, dropped, replaced plugins.Remedy
	}{
		{oldServer, "neutron_plugin.network", plugins.InPlace, plugins.Replace, plugins.Replace},
		{oldServer, "neutron_plugin.subnet", plugins.Nothing, plugins.Nothing, plugins.Replace},
		{oldServer, "neutron_plugin.port", plugins.InPlace, plugins.InPlace, plugins.InPlace},
		{oldServer, "neutron_plugin.floatingip", plugins.Nothing, plugins.Nothing, plugins.Nothing},
		{oldServer, "nova_plugin.keypair", plugins.Replace, plugins.Replace, plugins.Replace},
		{oldServer, "script_runner.tasks", plugins.Nothing, plugins.Nothing, plugins.Nothing},
		{"cinder_plugin.volume", oldServer, plugins.Nothing, plugins.Nothing, plugins.Nothing},
		{"neutron_plugin.security_group", "neutron_plugin.security_group", plugins.InPlace, plugins.InPlace, plugins.InPlace},
	} {
		related, earlier := nodeOf(c.source), &plan.Relationship{Target: "target"}
		related.Relationships = []plan.Relationship{*earlier}
		remedy := func(node *plan.Node, relationship *plan.Relationship) plugins.Remedy {
			return reviser.Remedy(plugins.Change{Node: node, Relationship: relationship, Target: nodeOf(c.target)})
		}
		got := [3]plugins.Remedy{
			remedy(related, &related.Relationships[0]), remedy(nodeOf(c.source), earlier), remedy(related, earlier),
		}
		if want := [3]plugins.Remedy{c.added, c.dropped, c.replaced}; got != want {
			t.Errorf("from %s to %s: the remedies are %v, want %v", c.source, c.target, got, want)
		}
	}
}
