package openstack

import (
	"cmp"
	"context"
	"crypto/rsa"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

const passwordLimit = 30 * time.Minute

var server = &resource{
	kind: cloud.Server, label: serverLabel, names: serverNames,
	prepare: prepareServer, useExternal: useExternalServer, reconfigure: reconfigureServer, release: releaseServer,
	adoptExternal: adoptInterfaces,
	published: append([]string{
		serverLabel, "ip", "networks", "password", "ipv6", "public_ip", "public_ip_address",
		"access_ipv4", "access_ipv6", "security_groups",
	}, addressKeys...),
}

// useExternalServer gives an external server an interface on each related port and network.
func useExternalServer(ctx context.Context, s *step, found cloud.Object) error {
	key, err := s.only(ctx, keyPairLabel)
	if err != nil {
		return err
	}
	if key.id != "" && key.id != found.Text("key_name") {
		return plugins.Fatalf("the external server %s was not booted with key pair %s", found.ID(), key.id)
	}
	ports, err := s.neighbours(ctx, portLabel)
	if err != nil {
		return err
	}
	for _, n := range ports {
		if err := s.Links().Establish(ctx, cloud.Interface(n.id, found.ID())); err != nil {
			return err
		}
	}
	return joinNetworks(ctx, s)
}

func joinNetworks(ctx context.Context, s *step) error {
	networks, err := s.neighbours(ctx, networkLabel)
	if err != nil || len(networks) == 0 {
		return err
	}
	attached, err := s.Ports(ctx, s.id())
	if err != nil {
		return err
	}
	for _, n := range networks {
		if slices.ContainsFunc(attached, func(port cloud.Object) bool { return port.Text("network_id") == n.id }) {
			continue
		}
		created, err := s.Ensure(ctx, cloud.Slot{Kind: cloud.Port, Part: n.id}, func() (cloud.Object, error) {
			return cloud.Object{"network_id": n.id}, nil
		})
		if err != nil {
			return err
		}
		if err := s.Links().Establish(ctx, cloud.Interface(created.ID(), s.id())); err != nil {
			return err
		}
	}
	return nil
}

// releaseServer undoes what the server's own operations did to resources that outlive it.
func releaseServer(ctx context.Context, s *step) error {
	for _, group := range s.runtime().Objects("security_groups") {
		if err := s.Links().LeaveGroup(ctx, group.ID()); err != nil {
			return err
		}
	}
	if !isExternal(s.Call.Self) {
		return nil
	}
	return s.Links().DetachPorts(ctx, s.id())
}

func startServer(ctx context.Context, s *step) error {
	s.remember("start")
	found, err := runningServer(ctx, s)
	if err != nil {
		return err
	}
	ports, err := serverPorts(ctx, s, s.id())
	if err != nil {
		return err
	}
	// Nova gives the groups only to the ports that it makes itself.
	for _, group := range s.runtime().Objects("security_groups") {
		if err := s.joinGroup(ctx, group.ID(), ports, s.Links().Establish); err != nil {
			return err
		}
	}
	s.Addressing().NoteAddresses(ports)
	publishServer(s, found, ports)
	if s.Properties.Flag("use_password") && !isExternal(s.Call.Self) && !s.Adopting() {
		return publishPassword(ctx, s)
	}
	return nil
}

func reconfigureServer(ctx context.Context, s *step) error {
	return startServer(ctx, s.recalling("start"))
}

func runningServer(ctx context.Context, s *step) (cloud.Object, error) {
	if s.Adopting() { // one that is stopped stays so
		return s.Get(ctx, cloud.Server, s.id())
	}
	if !isExternal(s.Call.Self) {
		return s.Servers().SetPower(ctx, s.id(), cloud.Running)
	}
	found, err := s.Get(ctx, cloud.Server, s.id())
	if status := found.Text("status"); err == nil && status != "ACTIVE" {
		return nil, plugins.Fatalf("the external server %s must be ACTIVE, and is %s", s.id(), status)
	}
	return found, err
}

// serverPorts lists a server's ports in the order of its interfaces, then by age.
func serverPorts(ctx context.Context, s *step, id string) ([]cloud.Object, error) {
	order := cloud.Object(s.Instance.Private).List(networkOrder)
	rank := func(port cloud.Object) int {
		if i := slices.Index(order, port["network_id"]); i >= 0 {
			return i
		}
		return len(order)
	}
	ports, err := s.Ports(ctx, id)
	slices.SortFunc(ports, func(a, b cloud.Object) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Text("created_at"), b.Text("created_at")), cmp.Compare(a.ID(), b.ID()))
	})
	return ports, err
}

func publishServer(s *step, found cloud.Object, ports []cloud.Object) {
	var managed, fixed, floating []string
	for _, port := range ports {
		fixed = append(fixed, cloud.Addresses(port)...)
		if port["network_id"] == s.Instance.Private[managementNetwork] {
			managed = append(managed, cloud.Addresses(port)...)
		}
	}
	networks := map[string]any{}
	addresses := found.Object("addresses")
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		var all []string
		for _, address := range addresses.Objects(name) {
			all = append(all, address.Text("addr"))
			if address.Text("OS-EXT-IPS:type") == "floating" {
				floating = append(floating, address.Text("addr"))
			}
		}
		networks[name] = listOf(all)
	}
	managed4, managed6 := byFamily(managed)
	fixed4, fixed6 := byFamily(fixed)
	runtime := s.runtime()
	runtime["ip"] = cmp.Or(slices.Concat(managed4, managed6, fixed4, fixed6)...)
	runtime["networks"] = networks
	publishAddresses(s, slices.Concat(fixed, floating))
	if s.dialect == legacy {
		runtime.Set("ipv4_address", cmp.Or(slices.Concat(managed4, fixed4)...))
	} else {
		publishModernServer(s, found, fixed6, floating)
	}
	runtime.Set("ipv4_address", found.Text("accessIPv4"))
	runtime.Set("ipv6_address", found.Text("accessIPv6"))
}

func publishModernServer(s *step, found cloud.Object, fixed6, floating []string) {
	runtime := s.runtime()
	runtime[serverLabel] = map[string]any(found)
	delete(found, "OS-EXT-SRV-ATTR:user_data")
	runtime["networks"] = listOf(slices.Sorted(maps.Keys(found.Object("addresses"))))
	runtime.Set("access_ipv4", found.Text("accessIPv4"))
	runtime.Set("access_ipv6", found.Text("accessIPv6"))
	runtime.Set("ipv6", cmp.Or(fixed6...))
	if s.Properties.Flag("use_ipv6_ip") {
		runtime.Set("ip", cmp.Or(fixed6...))
	}
	if public := cmp.Or(floating...); public != "" {
		publishPublicIP(s.Call.Self, public)
	}
}

// lastIP is the private property that keeps a server's ip while use_public_ip replaces it.
const lastIP = "openstack.last_ip"

func publishPublicIP(server *plugins.Instance, address string) {
	server.Runtime["public_ip"], server.Runtime["public_ip_address"] = address, address
	if cloud.Object(server.Properties).Flag("use_public_ip") && server.Runtime["ip"] != address {
		server.Private[lastIP], server.Runtime["ip"] = server.Runtime["ip"], address
	}
}

func withdrawPublicIP(server *plugins.Instance, address any) {
	if address == nil || server.Runtime["public_ip"] != address {
		return
	}
	delete(server.Runtime, "public_ip")
	delete(server.Runtime, "public_ip_address")
	if last, ok := server.Private[lastIP]; ok {
		server.Runtime["ip"] = last
		delete(server.Private, lastIP)
	}
}

// publishPassword waits for the password that a Windows guest posts, encrypted with its key pair.
func publishPassword(ctx context.Context, s *step) error {
	key, err := serverKey(ctx, s)
	if err != nil {
		return err
	}
	reply, err := s.Do(ctx, cloud.Server, s.id(), http.MethodGet, "os-server-password", nil)
	if err != nil {
		return err
	}
	if reply.Text("password") == "" {
		return plugins.Wait(passwordLimit, "server %s to post its password", s.id())
	}
	sealed, err := base64.StdEncoding.DecodeString(reply.Text("password"))
	if err != nil {
		return plugins.Fatalf("the server's password: %w", err)
	}
	password, err := rsa.DecryptPKCS1v15(nil, key, sealed) //nolint:staticcheck // the guest chooses the padding
	if err != nil {
		return plugins.Fatalf("the server's password was not encrypted with this key: %w", err)
	}
	s.Call.Engine.Conceal(string(password))
	s.runtime()["password"] = string(password)
	return nil
}

func serverKey(ctx context.Context, s *step) (*rsa.PrivateKey, error) {
	source := s.inputs.Text("private_key_path")
	related, err := s.only(ctx, keyPairLabel)
	if err != nil {
		return nil, err
	}
	if related.id != "" {
		properties := cloud.Object(related.Properties)
		source = cmp.Or(source, cloud.Object(related.Runtime).Text("private_key"), properties.Text("private_key"),
			properties.Text("private_key_path"))
	}
	if source == "" {
		return nil, plugins.Fatalf("use_password needs a private key: relate %s to a key pair, or give private_key_path",
			s.Call.Self.Node)
	}
	text, err := given.PEM(s.Call.Confinement, source)
	if err != nil {
		return nil, plugins.Fatalf("the key for use_password: %w", err)
	}
	parsed, _ := ssh.ParseRawPrivateKey(text)
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return nil, plugins.Fatalf("the key for use_password must be an RSA private key without a passphrase")
	}
	return key, nil
}

func stopServer(ctx context.Context, s *step) error {
	if s.retained() || s.id() == "" {
		return nil
	}
	if slices.Contains([]string{"uninstall", "reinstall", "heal", "scale"}, s.Call.Workflow) {
		return cloud.IgnoreGone(s.Removal().ShutDown(ctx, s.id()))
	}
	return cloud.IgnoreGone(setPower(cloud.Stopped)(ctx, s))
}

func setPower(want cloud.Power) action {
	return func(ctx context.Context, s *step) error {
		_, err := s.Servers().SetPower(ctx, s.id(), want)
		return err
	}
}

func rebootServer(ctx context.Context, s *step) error {
	kind := strings.ToUpper(cmp.Or(s.inputs.Text("reboot_type"), "soft"))
	if kind != "SOFT" && kind != "HARD" {
		return plugins.Fatalf("reboot_type must be soft or hard, not %q", s.inputs.Text("reboot_type"))
	}
	if s.Call.Memo["rebooting"] == nil {
		_, err := s.Do(ctx, cloud.Server, s.id(), http.MethodPost, "action",
			cloud.Object{"reboot": cloud.Object{"type": kind}})
		if err != nil {
			return err
		}
		s.Call.Memo["rebooting"] = true
	}
	return setPower(cloud.Running)(ctx, s)
}
