//go:build !cloud

package openstack_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

func serverWith(fields string) string {
	return `
  server:
    type: cloudify.openstack.nodes.Server
    properties: {image: cirros, flavor: m1.tiny, server: {` + fields + `}}`
}

func TestMicroversionsAreNegotiated(t *testing.T) {
	s, _ := newFake(t)
	for _, nodes := range []string{
		serverWith("tags: [web]"),
		serverWith("files: {/etc/motd: hello}, networks: auto"),
		`
  key: {type: cloudify.nodes.openstack.KeyPair, properties: {resource_config: {name: me@example.com}}}`,
		serverWith("") + `
  shared:
    type: cloudify.openstack.nodes.Volume
    properties: {volume: {size: 1, multiattach: true}}
    relationships: [{type: cloudify.openstack.volume_attached_to_server, target: server}]`,
	} {
		must(t, s.install(nodes).Uninstall())
	}
}

func TestAnOldNovaGetsWhatItKnows(t *testing.T) {
	s, fake := newFake(t)
	fake.LimitCompute(38)
	must(t, s.install(ownServer).Uninstall())
	mustFail(t, s.deploy(serverWith("tags: [web]")).Install(),
		"needs version 2.52 of the compute API, and the cloud has 2.38")
}

func TestASoftDeleteIsForced(t *testing.T) {
	s, fake := newFake(t)
	fake.ReclaimServers()
	late := fake.Inject(openstacktest.Fault{Match: "POST .*/servers$", Effect: openstacktest.LandLate})
	d := s.deploy(serverWith(""))
	d.Settling = late.Release // so a duplicate, which only a listing shows, is deleted too
	must(t, d.Install())
	expect(t, "servers", len(fake.List("servers")), 1)
}

func TestASecurityGroupIsSoughtInTheOwnProjectFirst(t *testing.T) {
	s, fake := newFake(t)
	for _, project := range []string{"one", "demo", "another"} {
		fake.Call("POST", "/network/v2.0/security-groups",
			`{"security_group": {"name": "default", "project_id": "`+project+`"}}`)
	}
	fake.Forgive()
	found, err := s.Find(t.Context(), cloud.SecurityGroup, "default")
	must(t, err)
	expect(t, "the project", found["project_id"], "demo")
}

func TestABusyLoadBalancerIsAwaited(t *testing.T) {
	s, fake := newFake(t)
	subnet := fake.List("subnets")[1]["id"].(string)
	fake.Call("POST", "/load-balancer/v2.0/lbaas/loadbalancers", `{"loadbalancer": {"vip_subnet_id": "`+subnet+`"}}`)
	defer fake.Forgive()
	for status, passes := range map[string]bool{"PENDING_UPDATE": true, "ERROR": false} {
		fake.Set("loadbalancers", "provisioning_status", status)
		_, err := s.Update(t.Context(), cloud.LoadBalancer, fake.List("loadbalancers")[0]["id"].(string),
			cloud.Object{"name": "new"})
		_, waits := errors.AsType[*plugins.WaitError](err)
		expect(t, "a wait in "+status, waits, passes)
	}
}

func TestSteadyThrottlingIsAWaitThatTellsWhy(t *testing.T) {
	s, fake := newFake(t)
	fake.Inject(openstacktest.Fault{Match: "POST .*/networks$", Times: 30, Status: http.StatusTooManyRequests})
	logs := strings.Join(s.install(ownNetwork).Logs(), "\n")
	if !strings.Contains(logs, "(HTTP 429)") || strings.Contains(logs, "retrying") ||
		strings.Contains(logs, "earlier request") {
		t.Errorf("the log:\n%s", logs)
	}
}

func TestACloudThatCannotMarkIsRefusedByName(t *testing.T) {
	s, fake := newFake(t)
	fake.DropExtension("standard-attr-description")
	d := s.deploy(ownNetwork)
	mustFail(t, d.Preflight(), "lacks Neutron's extension standard-attr-description")
	mustFail(t, d.Install(), "lacks Neutron's extension standard-attr-description")
	s.install(serverWith("") + `
  network: {type: cloudify.openstack.nodes.Network, properties: {use_external_resource: true, resource_id: private}}`)
}

func TestAnImageThatListingsHideHasNoDuplicate(t *testing.T) {
	s, fake := newFake(t)
	before := len(fake.List("images"))
	fake.Inject(openstacktest.Fault{Match: "POST .*/images$", Effect: openstacktest.LoseReply})
	s.install(`
  image: {type: cloudify.openstack.nodes.Image, properties: {resource_id: 'debian:12', image: {os_hidden: true}}}`)
	expect(t, "new images", len(fake.List("images"))-before, 1)
}

func TestKeystoneFindsWhatIsOfADomainOrADirectory(t *testing.T) {
	s, fake := newFake(t)
	fake.Inject(openstacktest.Fault{Match: "POST .*/roles$", Effect: openstacktest.LoseReply})
	s.install(`
  role: {type: cloudify.nodes.openstack.Role, properties: {resource_config: {name: r, kwargs: {domain_id: default}}}}`)
	id := strings.Repeat("0a", 32)
	fake.Call("POST", "/identity/v3/users", `{"user": {"id": "`+id+`", "name": "ldap"}}`)
	defer fake.Call("DELETE", "/identity/v3/users/"+id, "")
	found, err := s.Find(t.Context(), cloud.User, id)
	must(t, err)
	expect(t, "the user", found["name"], "ldap")
}

func TestAnEndpointOverrideStandsInForTheCatalogue(t *testing.T) {
	s, fake := newFake(t)
	root, _, _ := strings.Cut(strings.TrimPrefix(fake.Env()[0], "OS_AUTH_URL="), "/identity")
	t.Setenv("OS_REGION_NAME", "none of the catalogue")
	t.Setenv("OS_NETWORK_ENDPOINT_OVERRIDE", root+"/network")
	s.install(ownNetwork)
	expect(t, "networks", len(fake.List("networks")), 3)
}

func TestAnUnlinkWaitsForARequestThatMayYetLand(t *testing.T) {
	s, fake := newFake(t)
	d := s.install(`
  router: {type: cloudify.nodes.openstack.Router}
  routes:
    type: cloudify.openstack.nodes.Routes
    properties: {routes: [{destination: 10.9.0.0/24, nexthop: 10.0.0.9}]}
    relationships: [{type: cloudify.relationships.depends_on, target: router}]`)
	late := fake.Inject(openstacktest.Fault{Match: "PUT .*/routers/", Effect: openstacktest.LandLate})
	defer late.Release()
	_, err := d.Execute("routes", "lifecycle.delete", nil)
	must(t, err)
	expect(t, "it waits", strings.Contains(strings.Join(d.Logs(), "\n"), "an earlier request to remove the route"), true)
}

func TestEachDocumentedRuntimePropertyHasAValue(t *testing.T) {
	const addresses = " ipv4_address ipv4_addresses ipv6_addresses"
	for file, nodes := range map[string]map[string]string{
		"legacy.yaml": {
			"server": "external_id external_type external_name ip networks server" + addresses,
			"port":   "fixed_ip_address mac_address" + addresses, "address": "floating_ip_address",
			"volume": "availability_zone size bootable device_name",
		},
		"modern.yaml": {
			"server": "id type name ip networks server public_ip public_ip_address ipv4_addresses ipv6_addresses",
			"port":   "fixed_ips mac_address allowed_address_pairs" + addresses, "address": "floating_ip_address",
			"volume": "availability_zone size bootable device_name", "key": "private_key public_key",
		},
	} {
		s, _ := newFake(t)
		d := s.deployFile(file)
		must(t, d.Install())
		for node, names := range nodes {
			for name := range strings.FieldsSeq(names) {
				if d.Get(node, name) == "" {
					t.Errorf("%s: %s has no %s", file, node, name)
				}
			}
		}
		must(t, d.Uninstall())
	}
}
