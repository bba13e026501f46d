//go:build !cloud

package openstack_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// handOver installs a deployment, and leaves it as if upstream's plugin had.
func handOver(t *testing.T, fake *openstacktest.Cloud, d *blueprinttest.Deployment) *blueprinttest.Deployment {
	t.Helper()
	must(t, d.Install())
	fake.EraseMarks()
	d.Disown()
	return d
}

// writesOf returns the requests that act has sent and that could change the cloud.
func writesOf(fake *openstacktest.Cloud, act func()) []string {
	before := len(fake.Requests())
	act()
	return slices.DeleteFunc(fake.Requests()[before:], func(request string) bool {
		return strings.HasPrefix(request, "GET") || strings.HasPrefix(request, "POST /identity/v3/auth")
	})
}

func expectNoDrift(t *testing.T, d *blueprinttest.Deployment, nodes ...string) {
	t.Helper()
	for _, node := range nodes {
		drift, err := d.Execute(node, "lifecycle.check_drift", nil)
		must(t, err)
		expect(t, "the drift of "+node, drift, "[]")
	}
}

func update(t *testing.T, d *blueprinttest.Deployment, nodes ...string) {
	t.Helper()
	for _, node := range nodes {
		_, err := d.Execute(node, "lifecycle.update", nil)
		must(t, err)
	}
}

var marking = regexp.MustCompile(`^(PUT|PATCH) .*/[^/_]+$|^POST .*/metadata$`)

func TestWhatIsAdoptedIsAsGoodAsInstalledAfterACrashAtAnyCommit(t *testing.T) {
	for file, check := range stacks {
		for crash, commits := 0, 0; crash <= commits && !t.Failed(); crash++ {
			t.Run(fmt.Sprint(file, "/", crash), func(t *testing.T) {
				s, fake := newFake(t)
				d := s.deployFile(file)
				must(t, d.Install())
				if file == "modern.yaml" {
					update(t, d, "server") // which gives its groups to the port that came later
				}
				handOver(t, fake, d)
				held := fake.Leaks()
				expect(t, "the preview's writes", writesOf(fake, func() {
					drift, err := d.PreviewAdoption()
					must(t, err)
					expect(t, "the preview's drift", drift, "[]")
				}), "[]")

				d.Commits = 0
				d.CrashAt(crash)
				for _, request := range writesOf(fake, func() { must(t, d.Adopt()) }) {
					expect(t, request+" puts a mark", marking.MatchString(request), true)
				}
				d.CrashIf = nil
				if crash == 0 {
					commits = d.Commits
				}
				expect(t, "the number of resources", len(fake.Leaks()), len(held))
				expect(t, "the network has a mark", cloud.Network.Mark(s.read(d, "network", cloud.Network)) != "", true)
				expect(t, "a repeat's writes", writesOf(fake, func() { must(t, d.Adopt()) }), "[]")
				if file != "admin.yaml" {
					nodes := []string{"network", "subnet", "router", "web", "admin", "port", "address", "server", "volume"}
					expectNoDrift(t, d, nodes...)
					expect(t, "an update's writes", writesOf(fake, func() { update(t, d, nodes...) }), "[]")
					expect(t, "the external network's mark", cloud.Network.Mark(s.read(d, "external", cloud.Network)), "")
				}
				check(s, d)
				must(t, d.Uninstall())
			})
		}
	}
}

func TestAnAdoptedServerKeepsItsNameAndTheImageThatItWasBootedFrom(t *testing.T) {
	s, fake := newFake(t)
	d := handOver(t, fake, s.deploy(ownServer))
	fake.Set("servers", "name", "as-upstream-named-it")
	fake.Set("servers", "image", map[string]any{"id": "11111111-2222-3333-4444-555555555555"})
	must(t, d.Adopt())
	expectNoDrift(t, d, "server")
	expect(t, "an update's writes", writesOf(fake, func() { update(t, d, "server") }), "[]")

	fake.Set("servers", "name", "renamed-by-hand")
	update(t, d, "server")
	expect(t, "the name", fake.List("servers")[0]["name"], "as-upstream-named-it")
}

func TestAStoppedServerAndAMissingLinkAreAdoptedAsDrift(t *testing.T) {
	s, fake := newFake(t)
	d := handOver(t, fake, s.deployFile("legacy.yaml"))
	fake.Set("servers", "status", "SHUTOFF")
	fake.Call(http.MethodPut, "/network/v2.0/floatingips/"+idOf(d, "address"), `{"floatingip": {"port_id": null}}`)
	drift, err := d.PreviewAdoption()
	must(t, err)
	if text := fmt.Sprint(drift); len(drift) != 2 || !strings.Contains(text, "SHUTOFF") ||
		!strings.Contains(text, "floating IP "+idOf(d, "address")) {
		t.Errorf("the drift is %s", text)
	}
	must(t, d.Adopt())
	expect(t, "the status", fake.List("servers")[0]["status"], "SHUTOFF")
	_, err = d.Execute("server", "lifecycle.heal", nil)
	must(t, err)
	s.checkLegacyStack(d)
}

func TestAdoptionNamesWhatIsMissingFailedOrAnothers(t *testing.T) {
	s, fake := newFake(t)
	d := s.install(ownServer)
	id := idOf(d, "server")
	d.Forgetting(func() {
		d.Disown()
		_, err := d.PreviewAdoption()
		mustFail(t, err, "belongs to another deployment")
	})
	fake.EraseMarks()
	d.Disown()
	fake.Set("servers", "status", "ERROR")
	_, err := d.PreviewAdoption()
	mustFail(t, err, "server "+id+" has failed")
	fake.Set("servers", "status", "ACTIVE")
	d.Runtime("server")["id"] = "11111111-2222-3333-4444-555555555555"
	_, err = d.PreviewAdoption()
	mustFail(t, err, "server 11111111-2222-3333-4444-555555555555 is missing")
	d.Runtime("server")["id"] = id
	must(t, d.Adopt())
}

func TestAnAdoptedKeyPairIsNotMistakenForALaterOneOfItsName(t *testing.T) {
	s, fake := newFake(t)
	d := handOver(t, fake, s.deploy("\n  key: {type: cloudify.nodes.openstack.KeyPair}"))
	must(t, d.Adopt())
	fake.Set("keypairs", "public_key", "ssh-rsa another")
	must(t, d.Uninstall())
	expect(t, "key pairs", len(fake.List("keypairs")), 1)
	fake.Forgive()
}

// Version 3 runs the types of version 2 under its own runtime properties, and calls a router with routes "routes".
func TestOlderTypesThatVersion3HasInstalledAreAdopted(t *testing.T) {
	s, fake := newFake(t)
	d := handOver(t, fake, s.deployFile("legacy.yaml"))
	for _, node := range []string{"network", "router", "subnet", "web", "port", "address", "key", "server", "volume"} {
		runtime := d.Runtime(node)
		for _, key := range []string{"id", "type", "name"} {
			runtime[key] = runtime["external_"+key]
			delete(runtime, "external_"+key)
		}
	}
	d.Runtime("router")["type"] = "routes"
	must(t, d.Adopt())
	d.Expect(d.Get("server", "id"), "server", "external_id")
	expectNoDrift(t, d, "subnet", "port", "server", "volume")
	must(t, d.Uninstall())
	d.Expect("", "server", "id")
	keys, err := os.ReadDir(value.Text(s.inputs["folder"]) + "/my keys")
	expect(t, "the key files left", fmt.Sprint(len(keys), err), "0 <nil>")
}

func TestAnExternalServerLosesOnlyTheInterfacesThatUpstreamGaveIt(t *testing.T) {
	s, fake := newFake(t)
	owner := s.install(ownServer)
	server := idOf(owner, "server")
	before := len(fake.List("ports"))
	d := s.deploy(`
  network: {type: cloudify.nodes.openstack.Network}
  subnet:
    type: cloudify.nodes.openstack.Subnet
    properties: {resource_config: {cidr: 10.62.0.0/24}}
    relationships: [{type: cloudify.relationships.contained_in, target: network}]
  server:
    type: cloudify.nodes.openstack.Server
    properties: {use_external_resource: true, resource_config: {id: ` + server + `}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: subnet}
      - {type: cloudify.relationships.connected_to, target: network}`)
	handOver(t, fake, d)
	ports := fake.List("ports")
	d.Runtime("server")["interfaces"] = []any{ports[len(ports)-1]["id"]}
	must(t, d.Adopt())
	expect(t, "the server's mark", cloud.Server.Mark(s.read(d, "server", cloud.Server)), "")
	must(t, d.Uninstall())
	expect(t, "ports", len(fake.List("ports")), before)
	expect(t, "the server's status", s.read(owner, "server", cloud.Server)["status"], "ACTIVE")
}

func TestAPortThatOnlyNamesItsServerIsDetachedWithoutNova(t *testing.T) {
	s, fake := newFake(t)
	d := handOver(t, fake, s.deployFile("modern.yaml"))
	port := idOf(d, "second_port")
	fake.Call(http.MethodPut, "/network/v2.0/ports/"+port, `{"port": {"device_owner": ""}}`)
	must(t, d.Adopt())
	writes := writesOf(fake, func() { must(t, d.Uninstall()) })
	expect(t, "Nova was asked", strings.Contains(fmt.Sprint(writes), "os-interface/"+port), false)
}
