package lower

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// server is a machine's part in the cloud.
type server struct {
	// choice finds its flavor and its image.
	choice *plan.Node
	nics   []nic
	// copied are the resources that each copy of the Compute has for itself, and that the server does not contain.
	copied []*plan.Node
	// attached are its ports and its volumes.
	attached []*node
}

// nic is a server's place on a network.
type nic struct {
	*network
	// port is nil where the server makes its own.
	port *node
}

// servers adds what a Compute needs.
type servers struct{ cloud }

func (l cloud) servers() servers { return servers{l} }

func (l servers) build(m *machine) {
	compute := m.compute
	l.networks().plug(m)
	keyName, key := l.key(m)
	m.choice = l.choose(string(compute.ID)+".choice", "machine", compute.Pos, map[string]any{
		"flavor": l.flavorWanted(compute), "image": l.imageWanted(compute), "login": l.login(m),
	})
	groups := l.securityGroups(m)
	var nics []any
	for _, nic := range m.nics {
		if nic.port == nil {
			nics = append(nics, map[string]any{
				"network": nic.id, "port_extra_properties": map[string]any{"security_groups": idsOf(groups)},
			})
			continue
		}
		nic.port.resource.Properties["security_groups"] = idsOf(groups)
		require(nic.port.resource, groups...)
		nics = append(nics, map[string]any{"port": idOf(nic.port.resource)})
	}
	mounts := l.mountsOf(compute)
	compute.resource = l.part(compute, "server", "OS::Nova::Server", map[string]any{
		"flavor": published(m.choice, "flavor_id"), "flavor_update_policy": published(m.choice, "flavor_policy"),
		"image": published(m.choice, "image_id"), "image_update_policy": "REPLACE",
		"user_data": l.userData(m, mounts), "user_data_format": "RAW", "user_data_update_policy": "IGNORE",
		"key_name": keyName, "networks": nics,
	})
	compute.resource.Host = compute.resource.ID
	m.copied = append(m.copied, compute.resource)
	for _, nic := range m.nics {
		require(compute.resource, nic.ready)
	}
	l.address(m)
	l.attach(m)
	if m.scripted && mounts != nil {
		compute.planned.Properties[mountsProperty] = mounts
	}
	m.access = map[string]any{
		"addresses": []any{m.public}, "machine": idOf(compute.resource), "key": key, "sudo": true,
		"user": cmp.Or(l.setting(compute, userInput), published(m.choice, "user")),
	}
	if l.settings[directInput] == true {
		m.access["addresses"] = []any{m.private}
	}
}

func idsOf(nodes []*plan.Node) (ids []any) {
	for _, n := range nodes {
		ids = append(ids, idOf(n))
	}
	return ids
}

// key returns the name of a server's key pair, and the private key.
func (l servers) key(m *machine) (name, private any) {
	if name = l.setting(m.compute, keyNameInput); name == nil {
		pair := l.common("key", "OS::Nova::KeyPair", func() map[string]any {
			return map[string]any{"name": physicalName("key"), "save_private_key": true}
		})
		return idOf(pair), published(pair, "private_key")
	}
	if m.scripted && nonEmpty(l.settings[keyInput]) == nil {
		l.obstacle(m.compute.Pos, "scripts run on %q, and nothing gives the private key of its key_name", m.compute.ID).
			Hint = "give the input ssh_private_key"
	}
	return name, l.settings[keyInput]
}

// login says what is to happen if the image does not tell its user.
func (l servers) login(m *machine) string {
	switch {
	case l.setting(m.compute, userInput) != nil:
		return ""
	case l.setting(m.compute, keyNameInput) == nil:
		return "make"
	case m.scripted:
		return "refuse"
	}
	return ""
}

// userData mounts the volumes of a server that we never log in to.
func (l servers) userData(m *machine, mounts []any) any {
	if m.scripted || mounts == nil {
		return published(m.choice, "user_data")
	}
	boot := l.choose(string(m.compute.ID)+".boot", "user_data", m.compute.Pos, map[string]any{
		"user_data": published(m.choice, "user_data"), "mounts": mounts,
	})
	m.copied = append(m.copied, boot)
	return published(boot, "user_data")
}

func (l servers) flavorWanted(compute *node) map[string]any {
	if name := l.setting(compute, flavorInput); name != nil {
		return map[string]any{"name": name}
	}
	host := compute.Capabilities["host"].Properties
	l.refuse(compute, host, "no flavor states a frequency: give the input flavor", "cpu_frequency")
	wanted := stated(map[string]any{"vcpus": host["num_cpus"]})
	if size := l.bytes(compute, host, "mem_size"); size > 0 {
		wanted["ram"] = int64(math.Ceil(size / (1 << 20)))
	}
	if size := l.bytes(compute, host, "disk_size"); size > 0 {
		wanted["disk"] = int64(math.Ceil(size / (1 << 30)))
	}
	return wanted
}

func (l servers) imageWanted(compute *node) map[string]any {
	if name := l.setting(compute, imageInput); name != nil {
		return map[string]any{"name": name}
	}
	for _, artifact := range inOrder(compute.Artifacts) {
		if !artifact.Types.Is("tosca.artifacts.Deployment.Image") {
			continue
		}
		if source.IsURL(artifact.File) || l.main.Join(artifact.File).IsFile() {
			l.obstacle(artifact.Pos, "cfy-go does not upload the image %s", artifact.File).
				Hint = "upload it to the cloud, and give its name as the artifact's file or as the input image"
		}
		return map[string]any{"name": artifact.File}
	}
	os := compute.Capabilities["os"].Properties
	return stated(map[string]any{
		"architecture": os["architecture"], "type": os["type"], "distribution": os["distribution"], "version": os["version"],
	})
}

// address publishes a server's addresses, and gives it a floating IP if it needs one.
func (l servers) address(m *machine) {
	compute, networks, ports := m.compute, map[string]any{}, map[string]any{}
	for _, nic := range slices.Backward(m.nics) {
		address := published(compute.resource, "networks", nic.id, int64(0))
		if nic.port != nil {
			address = nic.port.published["ip_address"]
			ports[string(nic.port.ID)] = map[string]any{
				"port_name": published(nic.port.resource, "name"), "port_id": idOf(nic.port.resource), "network_id": nic.id,
				"mac_address": published(nic.port.resource, "mac_address"), "addresses": []any{address},
			}
		}
		networks[nic.label] = map[string]any{"network_name": nic.name, "network_id": nic.id, "addresses": []any{address}}
		if nic == m.primary() {
			m.private = address
		}
	}
	maps.Copy(compute.published, map[string]any{
		privateAddress: m.private, "networks": networks, "ports": ports,
	})
	if !l.isExposed(m) && (!m.scripted || l.settings[directInput] == true) {
		return
	}
	ip := l.part(compute, "ip", "OS::Nova::FloatingIP", map[string]any{"pool": l.networks().external()})
	typeName, properties := "OS::Nova::FloatingIPAssociation", map[string]any{
		"floating_ip": idOf(ip), "server_id": idOf(compute.resource),
	}
	if port := m.primary().port; port != nil {
		typeName, properties = "OS::Neutron::FloatingIPAssociation", map[string]any{
			"floatingip_id": idOf(ip), "port_id": idOf(port.resource),
		}
	}
	association := l.within(m, "association", typeName, properties)
	require(association, l.networks().route(m.primary().network))
	require(compute.planned, ip)
	m.copied, m.public = append(m.copied, ip), published(ip, "ip")
	compute.published[publicAddress] = m.public
}

// within adds a resource that ties something to a server, and so is made anew with it.
func (l cloud) within(m *machine, part, typeName string, properties map[string]any) *plan.Node {
	n := l.part(m.compute, part, typeName, properties)
	n.Host = m.compute.resource.ID
	n.Relationships = slices.DeleteFunc(n.Relationships, func(r plan.Relationship) bool { return r.Target == n.Host })
	contain(n, m.compute.resource)
	require(m.compute.planned, n)
	return n
}

// primary returns the interface that has the private and the public address.
func (s *server) primary() nic {
	isDefault := func(n nic) bool { return n.port != nil && n.port.Properties["is_default"] == true }
	return s.nics[max(slices.IndexFunc(s.nics, isDefault), 0)]
}

// isExposed tells that the template wants a machine reached from outside.
func (l servers) isExposed(m *machine) bool {
	return l.read[attribute{m.compute, publicAddress}] || slices.ContainsFunc(m.residents, func(n *node) bool {
		return slices.ContainsFunc(inOrder(n.Capabilities), isPublic)
	})
}
