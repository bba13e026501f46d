package openstack_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// The tests in this file run against the fake, and with the tag cloud against a real one.

var stackKinds = map[string]*cloud.Kind{
	"network": cloud.Network, "subnet": cloud.Subnet, "router": cloud.Router, "port": cloud.Port,
	"web": cloud.SecurityGroup, "admin": cloud.SecurityGroup, "address": cloud.FloatingIP,
	"key": cloud.KeyPair, "server": cloud.Server, "volume": cloud.Volume,
}

// checkStack checks what both generations' blueprints ask for.
func (s *site) checkStack(d *blueprinttest.Deployment, privateKey string) {
	t := s.t
	t.Helper()
	server, port := s.read(d, "server", cloud.Server), s.read(d, "port", cloud.Port)
	expect(t, "the server's status", server["status"], "ACTIVE")
	expect(t, "the server's key", server["key_name"], idOf(d, "key"))
	expect(t, "the port's device", port["device_id"], server.ID())
	expect(t, "the port's groups", slices.Sorted(slices.Values(value.Strings(port["security_groups"]))),
		slices.Sorted(slices.Values([]string{idOf(d, "web"), idOf(d, "admin")})))
	address := s.read(d, "address", cloud.FloatingIP)
	expect(t, "the floating IP's port", address["port_id"], port.ID())
	d.Expect(address.Text("floating_ip_address"), "address", "floating_ip_address")
	expect(t, "the gateway", s.read(d, "router", cloud.Router).Object("external_gateway_info")["network_id"],
		idOf(d, "external"))
	d.Expect(cloud.AttachmentOf(s.read(d, "volume", cloud.Volume), server.ID())["device"].(string), "volume",
		"device_name")
	signer, err := ssh.ParsePrivateKey([]byte(privateKey))
	must(t, err)
	expect(t, "the public key", cloud.Unmarked(s.read(d, "key", cloud.KeyPair).Text("public_key"))+"\n",
		string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
}

func (s *site) keyFile() string {
	return filepath.Join(s.inputs["folder"].(string), "my keys", "clé.pem")
}

func (s *site) checkLegacyStack(d *blueprinttest.Deployment) {
	s.t.Helper()
	key, err := os.ReadFile(s.keyFile())
	must(s.t, err)
	s.checkStack(d, string(key))
	d.Expect(d.Get("port", "fixed_ip_address"), "server", "ip")
}

func TestLegacyTypes(t *testing.T) {
	s := newSite(t)
	d := s.deployFile("legacy.yaml")
	must(t, d.Preflight())
	must(t, d.Install())
	s.checkLegacyStack(d)
	d.Expect(d.Get("server", "ip"), "server", "networks", s.name, 0)
	d.Expect(s.name, "network", "external_name")
	d.Expect("security_group", "web", "external_type")
	expect(t, "the server's metadata", s.read(d, "server", cloud.Server).Object("metadata")["tier"], "1")
	web := s.read(d, "web", cloud.SecurityGroup)
	expect(t, "the group's description", cloud.Unmarked(web.Text("description")), "Lets the web in")
	var rules []string
	for _, rule := range web.Objects("security_group_rules") {
		rules = append(rules,
			strings.Join([]string{
				rule.Text("direction"), rule.Text("protocol"), rule.Text("port_range_max"),
				rule.Text("remote_ip_prefix") + rule.Text("remote_group_id"),
			}, " "))
	}
	slices.Sort(rules)
	expect(t, "the rules", rules, []string{"ingress tcp 80 0.0.0.0/0", "ingress udp 53 " + web.ID()})

	// A second server cannot have the one port, and undoing it leaves the first alone.
	undo, err := d.ScaleOut("server")
	mustFail(t, err, "is in use by "+idOf(d, "server"))
	must(t, undo())
	s.checkLegacyStack(d)

	for _, step := range [][2]string{{"stop", "SHUTOFF"}, {"start", "ACTIVE"}} {
		_, err := d.Execute("server", "lifecycle."+step[0], nil)
		must(t, err)
		expect(t, "after "+step[0], s.read(d, "server", cloud.Server)["status"], step[1])
	}

	s.uninstall(d, stackKinds)
	if _, err := os.Stat(s.keyFile()); !os.IsNotExist(err) {
		t.Errorf("the key file is still there: %v", err)
	}
}

func TestModernTypes(t *testing.T) {
	s := newSite(t)
	d := s.deployFile("modern.yaml")
	must(t, d.Preflight())
	must(t, d.Install())
	s.checkStack(d, d.Get("key", "private_key"))
	d.Expect(d.Get("address", "floating_ip_address"), "server", "ip")
	d.Expect(d.Get("port", "ipv4_address"), "port", "fixed_ips", 0)
	d.Expect("key_pair", "key", "type")
	expect(t, "the second port's device", s.read(d, "second_port", cloud.Port)["device_id"], idOf(d, "server"))
	expect(t, "the rule's group", s.read(d, "ping", cloud.SecurityGroupRule)["security_group_id"], idOf(d, "web"))
	if !slices.Contains(d.Concealed(), d.Get("key", "private_key")) {
		t.Error("the private key is not concealed")
	}

	// An update that replaces the field with the mark keeps the mark.
	mark := cloud.Network.Mark(s.read(d, "network", cloud.Network))
	_, err := d.Execute("network", "operations.update", value.Map{
		"args": map[string]any{"name": s.name + "-new", "description": "Changed"},
	})
	must(t, err)
	d.Expect(s.name+"-new", "network", "name")
	expect(t, "the description", s.read(d, "network", cloud.Network)["description"], "Changed [cfy-go:"+mark+"]")

	for _, step := range [][2]string{
		{"freeze.suspend", "SUSPENDED"}, {"freeze.resume", "ACTIVE"}, {"lifecycle.reboot", "ACTIVE"},
	} {
		_, err := d.Execute("server", step[0], nil)
		must(t, err)
		expect(t, "after "+step[0], s.read(d, "server", cloud.Server)["status"], step[1])
	}
	s.uninstall(d, stackKinds)
}

// forgetEachID has a crash follow each create. The function that it returns
// checks that each resource was then found by its mark, and not made again.
func forgetEachID(t *testing.T, d *blueprinttest.Deployment) (check func()) {
	t.Setenv("CFY_GO_SETTLE_TIME", "100ms")
	count := func(event string) int { return strings.Count(strings.Join(d.Logs(), "\n"), "INFO "+event) }
	crashes := 0
	d.CrashIf = func() bool {
		before := crashes
		crashes = count("created")
		return crashes > before
	}
	return func() {
		if crashes == 0 || count("found") != crashes {
			t.Errorf("%d were created and %d found again: %q", crashes, count("found"), d.Logs())
		}
	}
}

func TestResourcesAreFoundByTheirMarks(t *testing.T) {
	s := newSite(t)
	d := s.deployFile("modern.yaml")
	check := forgetEachID(t, d)
	must(t, d.Install())
	check()
	s.checkStack(d, d.Get("key", "private_key"))
	s.uninstall(d, stackKinds)
}

const ownNetwork = `
  network:
    type: cloudify.nodes.openstack.Network
    properties: {resource_config: {name: {get_input: name}}}
  subnet:
    type: cloudify.nodes.openstack.Subnet
    properties: {resource_config: {name: {get_input: name}, cidr: {get_input: cidr}}}
    relationships:
      - {type: cloudify.relationships.contained_in, target: network}
`

const routedNetwork = ownNetwork + `
      - {type: cloudify.relationships.openstack.subnet_connected_to_router, target: router}
  router:
    type: cloudify.nodes.openstack.Router
    properties: {external_network: {get_input: external}}
`

const ownServer = ownNetwork + `
  server:
    type: cloudify.nodes.openstack.Server
    properties:
      agent_config: {install_method: none}
      image: {get_input: image}
      flavor: {get_input: flavor}
      resource_config: {name: {get_input: name}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: network}
      - {type: cloudify.relationships.depends_on, target: subnet}
`

func TestExternalResourcesAreLeftAsTheyWere(t *testing.T) {
	s := newSite(t)
	owner := s.install(ownServer)
	guest := s.install(`
  network:
    type: cloudify.openstack.nodes.Network
    properties: {use_external_resource: true, resource_id: ` + idOf(owner, "network") + `}
  group:
    type: cloudify.openstack.nodes.SecurityGroup
  server:
    type: cloudify.openstack.nodes.Server
    properties: {use_external_resource: true, resource_id: {get_input: name}, agent_config: {install_method: none}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: network}
      - {type: cloudify.openstack.server_connected_to_security_group, target: group}
`)
	guest.Expect(owner.Get("server", "ip"), "server", "ip")
	hasGroup := func(id string) bool {
		ports, err := s.Ports(t.Context(), idOf(owner, "server"))
		must(t, err)
		return len(ports) == 1 && slices.Contains(ports[0].List("security_groups"), any(id))
	}
	expect(t, "the server has the group", hasGroup(idOf(guest, "group")), true)
	s.uninstall(guest, map[string]*cloud.Kind{"group": cloud.SecurityGroup})
	expect(t, "the server's status", s.read(owner, "server", cloud.Server)["status"], "ACTIVE")
}

func TestNamesMustMatchOneResource(t *testing.T) {
	s := newSite(t)
	guest := s.deploy(`
  network:
    type: cloudify.nodes.openstack.Network
    properties: {use_external_resource: true, resource_config: {name: {get_input: name}}}
`)
	mustFail(t, guest.Preflight(), `node "network"`, s.name, "none has that name or id")
	first, second := s.install(ownNetwork), s.install(ownNetwork)
	mustFail(t, guest.Install(), "2 networks are named", idOf(first, "network"), idOf(second, "network"))

	// A namesake is not ours to delete.
	must(t, first.Uninstall())
	must(t, guest.Install())
	guest.Expect(idOf(second, "network"), "network", "id")
}

func TestTheManagementNetworkMayHaveANamesake(t *testing.T) {
	s := newSite(t)
	s.install(ownNetwork)
	d := s.install(ownNetwork + `
  server:
    type: cloudify.openstack.nodes.Server
    properties: {image: {get_input: image}, flavor: {get_input: flavor}, management_network_name: {get_input: name}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: network}
      - {type: cloudify.relationships.depends_on, target: subnet}
`)
	ports, err := s.Ports(t.Context(), idOf(d, "server"))
	must(t, err)
	expect(t, "the number of ports", len(ports), 1)
	expect(t, "the port's network", ports[0]["network_id"], idOf(d, "network"))
}

func TestCreateIfMissing(t *testing.T) {
	s := newSite(t)
	const node = `
  group:
    type: cloudify.nodes.openstack.SecurityGroup
    properties: {use_external_resource: true, create_if_missing: true, resource_config: {name: {get_input: name}}}
`
	first, second := s.install(node), s.install(node)
	second.Expect(idOf(first, "group"), "group", "id")
	must(t, second.Uninstall())
	s.read(first, "group", cloud.SecurityGroup)
	s.uninstall(first, map[string]*cloud.Kind{"group": cloud.SecurityGroup})
}

func TestAKeyPairOfTheSameNameIsNeverDeleted(t *testing.T) {
	s := newSite(t)
	const node = `
  key:
    type: cloudify.nodes.openstack.KeyPair
    properties: {resource_config: {name: {get_input: name}}}
`
	first, second := s.install(node), s.deploy(node)
	mustFail(t, second.Install(), "already exists")
	must(t, second.Uninstall())
	s.read(first, "key", cloud.KeyPair)
}

func TestAKeyFileIsNeverOverwritten(t *testing.T) {
	s := newSite(t)
	path := filepath.Join(s.inputs["folder"].(string), "key")
	must(t, os.WriteFile(path, []byte("precious"), 0o600))
	d := s.deploy(`
  key:
    type: cloudify.openstack.nodes.KeyPair
    properties: {private_key_path: {concat: [{get_input: folder}, /key]}}
`)
	mustFail(t, d.Install(), path, "never overwritten")
	must(t, d.Uninstall())
	text, _ := os.ReadFile(path)
	expect(t, "the file", string(text), "precious")
}

func TestImageFromTheBlueprintAndBootVolume(t *testing.T) {
	s := newSite(t)
	d := s.deploy(ownNetwork + `
  image:
    type: cloudify.openstack.nodes.Image
    properties: {image: {name: {get_input: name}, disk_format: raw, container_format: bare, data: disk.raw}}
  volume:
    type: cloudify.nodes.openstack.Volume
    properties: {resource_config: {size: 1}}
    relationships: [{type: cloudify.relationships.depends_on, target: image}]
  server:
    type: cloudify.nodes.openstack.Server
    properties: {agent_config: {install_method: none}, flavor: {get_input: flavor}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: network}
      - {type: cloudify.relationships.depends_on, target: subnet}
      - {type: cloudify.relationships.depends_on, target: volume}
`)
	check := forgetEachID(t, d)
	must(t, d.Install())
	check()
	expect(t, "the image's status", s.read(d, "image", cloud.Image)["status"], "active")
	expect(t, "the volume's status", s.read(d, "volume", cloud.Volume)["status"], "in-use")
	s.uninstall(d, map[string]*cloud.Kind{"image": cloud.Image, "volume": cloud.Volume, "server": cloud.Server})
}

func TestAFloatingIPIsTakenOnlyWhereThatIsAllowed(t *testing.T) {
	s := newSite(t)
	owner := s.install(routedNetwork + `
  address:
    type: cloudify.openstack.nodes.FloatingIP
    properties: {floatingip: {floating_network_name: {get_input: external}}}
  port:
    type: cloudify.openstack.nodes.Port
    relationships:
      - {type: cloudify.relationships.depends_on, target: network}
      - {type: cloudify.relationships.depends_on, target: subnet}
      - {type: cloudify.openstack.port_connected_to_floating_ip, target: address}
`)
	holder := func() any { return s.read(owner, "address", cloud.FloatingIP)["port_id"] }
	undo, err := owner.ScaleOut("port")
	mustFail(t, err, "is in use by port "+idOf(owner, "port"))
	must(t, undo())
	expect(t, "the holder", holder(), idOf(owner, "port"))

	address := owner.Get("address", "floating_ip_address")
	guest := s.install(`
  address:
    type: cloudify.nodes.openstack.FloatingIP
    properties: {use_external_resource: true, allow_reallocation: true, resource_config: {floating_ip_address: ` +
		address + `}}
  server:
    type: cloudify.nodes.openstack.Server
    properties:
      image: {get_input: image}
      flavor: {get_input: flavor}
      resource_config: {networks: [{uuid: ` + idOf(owner, "network") + `}]}
    relationships: [{type: cloudify.relationships.openstack.server_connected_to_floating_ip, target: address}]
`)
	guest.Expect(address, "server", "public_ip_address")
	taken := holder()
	_, err = guest.ScaleOut("server")
	mustFail(t, err, fmt.Sprint("is in use by port ", taken))
	must(t, guest.Uninstall())
	expect(t, "the holder", holder(), nil)
}

func TestRoutes(t *testing.T) {
	s := newSite(t)
	hop := strings.Replace(s.inputs["cidr"].(string), ".0/24", ".9", 1)
	d := s.install(routedNetwork + `
  routes:
    type: cloudify.openstack.nodes.Routes
    properties: {routes: [{destination: 10.61.255.0/24, nexthop: ` + hop + `}]}
    relationships:
      - {type: cloudify.relationships.depends_on, target: router}
      - {type: cloudify.relationships.depends_on, target: subnet}
`)
	expect(t, "the routes", s.read(d, "router", cloud.Router)["routes"],
		"[map[destination:10.61.255.0/24 nexthop:"+hop+"]]")
	s.uninstall(d, map[string]*cloud.Kind{"router": cloud.Router, "subnet": cloud.Subnet})
}

func TestRefusalsBeforeAnythingIsCreated(t *testing.T) {
	s := newSite(t)
	for nodes, want := range map[string][]string{
		`{type: cloudify.openstack.nodes.Network, properties: {openstack_config: {username: ` + s.name +
			`, password: not-this-one}}}`: {
			`logging in as user "` + s.name, "HTTP 401",
		},
		`{type: cloudify.nodes.openstack.Network, properties: {client_config: {region_name: Atlantis}}}`: {
			`in region "Atlantis"`,
		},
		`{type: cloudify.nodes.openstack.Network, properties: {client_config: {auth_url: keystone/v3}}}`: {
			"must begin with http",
		},
		`{type: cloudify.nodes.openstack.Server, properties: {image: {get_input: image}, flavor: m9.big}}`: {
			`flavor "m9.big"`,
		},
		`{type: cloudify.nodes.openstack.Server, properties: {image: plan9, flavor: {get_input: flavor}}}`: {
			`image "plan9"`,
		},
		`{type: cloudify.nodes.openstack.SharedFileSystem, properties: {resource_config: {size: 1, share_proto: NFS}}}`: {
			"does not support", "file_share.create",
		},
	} {
		err := s.deploy("\n  node: " + nodes).Preflight()
		mustFail(t, err, want...)
		if strings.Contains(err.Error(), "not-this-one") {
			t.Errorf("the password is in %v", err)
		}
	}
}

func TestARefusedRequestQuotesTheCloudAndIsNotRetried(t *testing.T) {
	s := newSite(t)
	s.inputs["cidr"] = "10.61.0.0/99"
	d := s.deploy(ownNetwork)
	mustFail(t, d.Install(), "creating subnet "+s.name, "is not in a CIDR format", "HTTP 400")
	if logs := strings.Join(d.Logs(), "\n"); strings.Contains(logs, "retrying") {
		t.Errorf("it was retried:\n%s", logs)
	}
	s.uninstall(d, map[string]*cloud.Kind{"network": cloud.Network})
}
