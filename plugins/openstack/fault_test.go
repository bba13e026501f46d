//go:build !cloud

package openstack_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// stacks install one resource of nearly every kind, and know how to check it.
var stacks = map[string]func(*site, *blueprinttest.Deployment){
	"legacy.yaml": (*site).checkLegacyStack,
	"admin.yaml":  (*site).checkAdminStack,
	"modern.yaml": func(s *site, d *blueprinttest.Deployment) { s.checkStack(d, d.Get("key", "private_key")) },
}

// sweep installs and uninstalls each stack once for each n from 0 up to the
// count that an undisturbed run gives. Each must hold the same resources as that one.
func sweep(
	t *testing.T, count func(*openstacktest.Cloud, *blueprinttest.Deployment) int,
	disturb func(int, *openstacktest.Cloud, *blueprinttest.Deployment),
) {
	for file, check := range stacks {
		var size, runs int
		for n := -1; n < runs && !t.Failed(); n++ {
			t.Run(fmt.Sprint(file, "/", n), func(t *testing.T) {
				s, fake := newFake(t)
				t.Setenv("CFY_GO_SETTLE_TIME", "3ms")
				d := s.deployFile(file)
				if n >= 0 {
					disturb(n, fake, d)
				}
				must(t, d.Install())
				held := fake.Leaks()
				check(s, d)
				must(t, d.Uninstall())
				if n < 0 {
					size, runs = len(held), count(fake, d)
				} else if len(held) != size {
					t.Errorf("the cloud held %d resources, not %d: %q", len(held), size, held)
				}
			})
		}
	}
}

func count(requests []string, prefix string) int {
	return len(slices.DeleteFunc(requests, func(request string) bool { return !strings.HasPrefix(request, prefix) }))
}

func TestACrashAtAnyCommitLeavesNoDuplicateAndNoOrphan(t *testing.T) {
	sweep(t,
		func(_ *openstacktest.Cloud, d *blueprinttest.Deployment) int { return d.Commits },
		func(n int, _ *openstacktest.Cloud, d *blueprinttest.Deployment) { d.CrashAt(n + 1) })
}

const anyChange = "^(POST|PUT|DELETE) /(network|compute|volume|identity/v3/[^a])"

func changes(fake *openstacktest.Cloud, _ *blueprinttest.Deployment) int {
	return len(fake.Requests()) - count(fake.Requests(), "GET") - count(fake.Requests(), "POST /identity/v3/auth")
}

func TestAnyReplyMayBeLost(t *testing.T) {
	sweep(t, changes, func(n int, fake *openstacktest.Cloud, _ *blueprinttest.Deployment) {
		status := []int{0, http.StatusGatewayTimeout}[n%2]
		fake.Inject(openstacktest.Fault{Match: anyChange, Skip: n, Effect: openstacktest.LoseReply, Status: status})
	})
}

func TestAnyRequestMayLandAfterItsRepeat(t *testing.T) {
	sweep(t, changes, func(n int, fake *openstacktest.Cloud, d *blueprinttest.Deployment) {
		late := fake.Inject(openstacktest.Fault{Match: anyChange, Skip: n, Effect: openstacktest.LandLate})
		d.Settling = func() {
			select {
			case <-late.Hit():
				late.Release()
			default:
			}
		}
	})
}

func TestARequestThatLandsAfterUninstallIsSwept(t *testing.T) {
	s, fake := newFake(t)
	late := fake.Inject(openstacktest.Fault{Match: "POST .*/networks$", Effect: openstacktest.LandLate})
	fake.Inject(openstacktest.Fault{Match: "POST .*/networks$", Status: http.StatusForbidden, Times: -1})
	d := s.deploy(ownNetwork)
	mustFail(t, d.Install(), "HTTP 403")
	t.Setenv("CFY_GO_SETTLE_TIME", "1h")
	d.Settling = late.Release
	must(t, d.Uninstall())
	expect(t, "deletions", count(fake.Requests(), "DELETE"), 1)
}

func TestAFailedServerQuotesItsFaultAndCanBeUninstalled(t *testing.T) {
	for _, file := range []string{"legacy.yaml", "modern.yaml"} {
		s, fake := newFake(t)
		fake.FailServers("No valid host was found.")
		d := s.deployFile(file)
		mustFail(t, d.Install(), "is in status ERROR: No valid host was found.")
		expect(t, "requests for a server", count(fake.Requests(), "POST /compute/v2.1/servers"), 1)
		s.uninstall(d, map[string]*cloud.Kind{"server": cloud.Server, "port": cloud.Port})
	}
}

func TestWhatOthersDeletedIsAlreadyUninstalled(t *testing.T) {
	for _, file := range []string{"legacy.yaml", "modern.yaml"} {
		s, fake := newFake(t)
		d := s.deployFile(file)
		must(t, d.Install())
		for _, node := range []string{"server", "address"} {
			d.Forgetting(func() {
				_, err := d.Execute(node, "lifecycle.delete", nil)
				must(t, err)
			})
		}
		expect(t, "servers", len(fake.List("servers")), 0)
		s.uninstall(d, stackKinds)
	}
}

func TestThrottlingPagesAndExpiredTokensCostNoRetry(t *testing.T) {
	s, fake := newFake(t)
	fake.LimitPages(1)
	fake.Inject(openstacktest.Fault{Match: "POST .*/servers$", Times: 3, Status: http.StatusTooManyRequests})
	s.inputs["flavor"] = "m1.small" // on the second page
	d := s.install(ownServer)
	expect(t, "logins", count(fake.Requests(), "POST /identity"), 1)
	fake.ExpireTokens()
	must(t, d.Uninstall())
	expect(t, "logins", count(fake.Requests(), "POST /identity"), 2)
	if logs := strings.Join(d.Logs(), "\n"); strings.Contains(logs, "retrying") {
		t.Errorf("something was retried:\n%s", logs)
	}
}

func TestPreflightRefusesAnAbsentCloudButNotATroubledOne(t *testing.T) {
	s, fake := newFake(t)
	fake.Inject(openstacktest.Fault{Match: "/identity/", Times: -1, Status: http.StatusServiceUnavailable})
	must(t, s.deploy(ownNetwork).Preflight())

	gone := httptest.NewServer(nil)
	gone.Close()
	t.Setenv("OS_AUTH_URL", gone.URL+"/v3")
	mustFail(t, s.deploy(ownNetwork).Preflight(), "logging in as", gone.URL)
}

func TestPreflightLeavesWhatIsNotKnownYet(t *testing.T) {
	s, _ := newFake(t)
	must(t, s.deploy(`
  earlier: {type: cloudify.nodes.Root}
  network:
    type: cloudify.nodes.openstack.Network
    properties: {client_config: {username: other, password: {get_attribute: [earlier, password]}}}
  server:
    type: cloudify.nodes.openstack.Server
    properties: {image: uploaded-by-earlier, flavor: {get_input: flavor}}
    relationships: [{type: cloudify.relationships.depends_on, target: earlier}]
`).Preflight())
}

func TestUserDataJoinsTheAgentsScript(t *testing.T) {
	s, fake := newFake(t)
	d := s.deploy(strings.Replace(ownServer, "resource_config: {name: {get_input: name}}\n",
		"resource_config: {user_data: \"#cloud-config\\nhostname: web\\n\"}\n", 1))
	d.Script = "#!/bin/sh\nstart-agent\n"
	must(t, d.Install())
	sent, err := base64.StdEncoding.DecodeString(fake.List("servers")[0]["user_data"].(string))
	must(t, err)
	for _, part := range []string{"multipart/mixed", "hostname: web", "start-agent"} {
		if !strings.Contains(string(sent), part) {
			t.Errorf("the user data lacks %q:\n%s", part, sent)
		}
	}

	must(t, d.Uninstall())
	d.Script = "#!/bin/sh\n" + strings.Repeat("#", 1<<16)
	mustFail(t, d.Install(), "Nova's limit is 65535")
}

func TestAnAggregateIsEmptiedBeforeItIsDeleted(t *testing.T) {
	s, fake := newFake(t)
	d := s.install("\n  aggregate: {type: cloudify.openstack.nodes.HostAggregate, properties: {hosts: [a, b]}}")
	for operation, host := range map[string]string{"add_hosts": "c", "remove_hosts": "a"} {
		_, err := d.Execute("aggregate", "operations."+operation, map[string]any{"hosts": []any{host}})
		must(t, err)
	}
	expect(t, "the hosts", fake.List("aggregates")[0]["hosts"], "[b c]")
	s.uninstall(d, map[string]*cloud.Kind{"aggregate": cloud.Aggregate})
}

func TestAWindowsPasswordIsDecryptedAndConcealed(t *testing.T) {
	s, _ := newFake(t)
	d := s.install(`
  key: {type: cloudify.nodes.openstack.KeyPair}
  server:
    type: cloudify.nodes.openstack.WindowsServer
    properties: {image: cirros, flavor: m1.tiny, use_password: true}
    relationships: [{type: cloudify.relationships.openstack.server_connected_to_keypair, target: key}]
`)
	d.Expect(idOf(d, "server"), "server", "password")
	expect(t, "it is concealed", slices.Contains(d.Concealed(), idOf(d, "server")), true)
}
