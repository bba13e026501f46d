package openstacktest

import (
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// computeOwner is the device_owner of a port that Nova has attached.
const computeOwner = "compute:nova"

const (
	taskState       = "OS-EXT-STS:task_state"
	attachedVolumes = "os-extended-volumes:volumes_attached"
	// shelvedWith is a field of the fake's own, on the volumes of a shelved server.
	shelvedWith = "shelved_with"
	// madeByNova is a field of the fake's own, on the ports that end with their server.
	madeByNova = "made_by_nova"
)

// powerActions give the status that each action needs, and the one that it leads to.
var powerActions = map[string][2]string{
	"os-stop": {"ACTIVE", "SHUTOFF"}, "os-start": {"SHUTOFF", "ACTIVE"}, "reboot": {"ACTIVE", "ACTIVE"},
	"suspend": {"ACTIVE", "SUSPENDED"}, "resume": {"SUSPENDED", "ACTIVE"},
	"pause": {"ACTIVE", "PAUSED"}, "unpause": {"PAUSED", "ACTIVE"},
	"rescue": {"ACTIVE", "RESCUE"}, "unrescue": {"RESCUE", "ACTIVE"},
	"shelve":         {"ACTIVE", "SHELVED_OFFLOADED"},
	"changePassword": {"ACTIVE", "ACTIVE"},
	"rebuild":        {"ACTIVE", "ACTIVE"}, "resize": {"ACTIVE", "VERIFY_RESIZE"},
	"confirmResize": {"VERIFY_RESIZE", "ACTIVE"},
}

// nova holds the tables of the compute service, and those of others that it uses.
type nova struct {
	*Cloud
	servers, keyPairs, flavors, ports *table
	// actions lists those that each server has been asked for.
	actions map[string][]object
}

func addCompute(c *Cloud) {
	const base = "/compute/v2.1/"
	n := &nova{Cloud: c, ports: c.tables["ports"], actions: map[string][]object{}}
	n.servers = c.define(&table{
		path: base + "servers", one: "server", many: "servers", patternNames: true,
		defaults: object{"accessIPv4": "", "accessIPv6": "", "OS-EXT-AZ:availability_zone": "nova"},
		creating: n.createServer, deleting: n.deleteServer, showing: n.showServer,
	})
	n.keyPairs = c.define(&table{path: base + "os-keypairs", one: "keypair", many: "keypairs", creating: n.createKeyPair})
	n.flavors = c.define(&table{path: base + "flavors", one: "flavor", many: "flavors"})
	c.define(&table{path: base + "os-server-groups", one: "server_group", many: "server_groups"})
	c.handleItem("POST", n.servers, "/action", n.act)
	c.handleItem("POST", n.servers, "/os-interface", n.attachPort)
	c.handleItem("DELETE", n.servers, "/os-interface/{port}", n.detachPort)
	c.handleItem("POST", n.servers, "/os-volume_attachments", n.attachVolume)
	c.handleItem("DELETE", n.servers, "/os-volume_attachments/{volume}", n.detachVolume)
	c.handleItem("GET", n.servers, "/os-server-password", n.password)
	c.handleItem("GET", n.servers, "/os-instance-actions", func(_ *http.Request, server, _ object) (object, *refusal) {
		return object{"instanceActions": n.actions[server.ID()]}, nil
	})
	c.handleItem("POST", n.servers, "/remote-consoles", func(*http.Request, object, object) (object, *refusal) {
		return nil, refuse(http.StatusBadRequest, "Unavailable console type.")
	})
	c.handleField(n.servers, "tags")
	c.handleField(n.servers, "metadata")
	c.handleItem("POST", n.servers, "/metadata", func(_ *http.Request, server, body object) (object, *refusal) {
		maps.Copy(server.Child("metadata"), body.Object("metadata"))
		return object{"metadata": server["metadata"]}, nil
	})
	c.handle("GET "+base+"os-availability-zone", func(*http.Request, object) (object, *refusal) {
		return object{"availabilityZoneInfo": []object{{"zoneName": "nova"}}}, nil
	})
	c.handle("GET "+base+"limits", n.limits)
	c.add(n.flavors, object{"id": "1", "name": "m1.tiny", "vcpus": 1, "ram": 512, "disk": 1})
	c.add(n.flavors, object{"id": "2", "name": "m1.small", "vcpus": 2, "ram": 2048, "disk": 20})
}

// limits reports the quota of cores, which nothing here enforces.
func (n *nova) limits(*http.Request, object) (object, *refusal) {
	var used int64
	for _, server := range n.servers.items {
		flavor, _ := n.flavors.need(server.Text("flavorRef"))
		used += flavor.Number("vcpus")
	}
	quota, _ := n.tables["/compute/v2.1/os-quota-sets"].need(userName)
	return object{"limits": object{"absolute": object{"maxTotalCores": quota["cores"], "totalCoresUsed": used}}}, nil
}

func (n *nova) createKeyPair(key object) *refusal {
	key["id"] = key["name"]
	if len(n.keyPairs.where("id", key.ID())) > 0 {
		return refuse(http.StatusConflict, "Key pair '%s' already exists.", key.ID())
	}
	return nil
}

func (n *nova) createServer(server object) *refusal {
	for field, t := range map[string]*table{
		"flavorRef": n.flavors, "key_name": n.keyPairs, "imageRef": n.tables["images"],
	} {
		if _, refused := t.need(server.Text(field)); refused != nil && server[field] != nil {
			return refuse(http.StatusBadRequest, "Invalid %s provided.", field)
		}
	}
	nics := server.Objects("networks")
	if server["networks"] == nil || server["networks"] == "auto" {
		own := n.tables["networks"].where("router:external", "False")
		if len(own) > 1 {
			return refuse(http.StatusConflict, "Multiple possible networks found, use a Network ID to be more specific.")
		}
		nics = []object{{"uuid": own[0].ID()}}
	}
	for _, nic := range nics {
		if port, _ := n.ports.need(nic.Text("port")); port.Text("device_id") != "" {
			return refuse(http.StatusConflict, "Port %s is still in use.", port.ID())
		}
	}
	server["status"], server[taskState] = "BUILD", "spawning"
	fault := n.serverFault
	n.later(func() {
		if server[taskState] == "deleting" {
			return
		}
		if fault == "" {
			fault = n.plug(server, nics)
		}
		server["status"], server[taskState] = "ACTIVE", nil
		if fault != "" {
			server["status"], server["fault"] = "ERROR", map[string]any{"message": fault}
		}
	})
	return nil
}

// plug gives a new server its ports and volumes, or returns its fault.
func (n *nova) plug(server object, nics []object) string {
	groups := []any{}
	for _, group := range server.Objects("security_groups") {
		groups = append(groups, group["name"])
	}
	for _, nic := range nics {
		port, refused := n.ports.need(nic.Text("port"))
		if nic["port"] == nil {
			port, refused = n.create(n.ports, object{
				"network_id": nic["uuid"], "security_groups": groups, madeByNova: true,
				"fixed_ips": []any{map[string]any{"ip_address": nic["fixed_ip"]}},
			})
		}
		if refused != nil || port["device_id"] != "" {
			return "Failed to allocate the network(s), not rescheduling."
		}
		port["device_id"], port["device_owner"] = server.ID(), computeOwner
	}
	for _, disk := range server.Objects("block_device_mapping_v2") {
		for _, volume := range n.tables["volumes"].where("id", disk.Text("uuid")) {
			attach(volume, server, "/dev/vda")
		}
	}
	return ""
}

func (n *nova) showServer(server object) {
	addresses := object{}
	for _, port := range n.ports.where("device_id", server.ID()) {
		network, _ := n.tables["networks"].need(port.Text("network_id"))
		add := func(address any, kind string) {
			name := network.Text("name")
			addresses[name] = append(addresses.List(name), map[string]any{
				"addr": address, "OS-EXT-IPS:type": kind, "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
			})
		}
		for _, ip := range port.Objects("fixed_ips") {
			add(ip["ip_address"], "fixed")
		}
		for _, floating := range n.tables["floatingips"].where("port_id", port.ID()) {
			add(floating["floating_ip_address"], "floating")
		}
	}
	server["addresses"] = map[string]any(addresses)
	for _, volume := range n.volumesOf(server) {
		server[attachedVolumes] = append(server.List(attachedVolumes), map[string]any{"id": volume.ID()})
	}
	flavor, _ := n.flavors.need(server.Text("flavorRef"))
	server["flavor"], server["image"] = map[string]any{"id": server["flavorRef"], "vcpus": flavor["vcpus"]}, ""
	if server["imageRef"] != nil {
		server["image"] = map[string]any{"id": server["imageRef"]}
	}
}

func (n *nova) volumesOf(server object) []object {
	return slices.DeleteFunc(slices.Clone(n.tables["volumes"].items), func(volume object) bool {
		return !attachedTo(volume, server)
	})
}

func (n *nova) deleteServer(server object) *refusal {
	if refused := unlocked(server); refused != nil {
		return refused
	}
	if !n.reclaims {
		n.destroy(server)
		return nil
	}
	server[taskState] = "soft-deleting"
	n.later(func() { server["status"], server[taskState] = "SOFT_DELETED", nil })
	return nil
}

func (n *nova) destroy(server object) {
	server[taskState] = "deleting"
	n.later(func() {
		for _, port := range n.ports.where("device_id", server.ID()) {
			n.unplug(port)
		}
		for _, volume := range n.volumesOf(server) {
			detach(volume)
		}
		n.servers.remove(server)
	})
}

func unlocked(server object) *refusal {
	if server.Flag("locked") {
		return refuse(http.StatusConflict, "Instance %s is locked", server.ID())
	}
	return nil
}

func (n *nova) unplug(port object) {
	port["device_id"], port["device_owner"] = "", ""
	if port.Flag(madeByNova) {
		n.ports.deleting(port)
	}
}

// inState refuses a request for a server that is busy, or has none of these statuses.
func inState(server object, statuses ...string) *refusal {
	if refused := unlocked(server); refused != nil {
		return refused
	}
	if server[taskState] != nil || !slices.Contains(statuses, server.Text("status")) {
		return refuse(http.StatusConflict, "Cannot act on instance %s while it is %s, in task_state %s",
			server.ID(), server["status"], server.Text(taskState))
	}
	return nil
}

func (n *nova) act(_ *http.Request, server, body object) (object, *refusal) {
	switch only := slices.Collect(maps.Keys(body))[0]; {
	case only == "lock" || only == "unlock":
		server["locked"] = only == "lock"
		return nil, nil
	case only == "forceDelete":
		n.destroy(server)
		return nil, nil
	case only == "os-stop" && server["status"] == "ERROR":
		server["status"] = "ACTIVE"
	}
	for action, statuses := range powerActions {
		if _, asked := body[action]; !asked {
			continue
		}
		if refused := inState(server, statuses[0]); refused != nil {
			return nil, refused
		}
		server[taskState], n.actions[server.ID()] = action, append(n.actions[server.ID()], object{"action": action})
		n.later(func() {
			server["status"], server[taskState] = statuses[1], nil
			for _, volume := range n.volumesOf(server) {
				if action == "shelve" {
					volume["status"], volume["attachments"], volume[shelvedWith] = "reserved", []any{}, server.ID()
				}
			}
			for _, field := range []string{"imageRef", "flavorRef", "adminPass", "user_data"} {
				if given := body.Object(action)[field]; given != nil {
					server[field] = given
				}
			}
		})
		return nil, nil
	}
	if image := body.Object("createImage"); image != nil {
		base, _ := n.tables["images"].need(server.Text("imageRef"))
		for key, property := range base {
			if strings.Contains(key, "-") { // no field of Glance's own has one
				image[key] = property
			}
		}
		maps.Copy(image, image.Object("metadata"))
		delete(image, "metadata")
		image = n.add(n.tables["images"], image)
		n.later(func() { image["status"] = "active" })
		return nil, nil
	}
	return nil, refuse(http.StatusBadRequest, "There is no such action")
}

func (n *nova) attachPort(_ *http.Request, server, body object) (object, *refusal) {
	wanted := body.Object("interfaceAttachment")
	port, refused := n.ports.need(wanted.Text("port_id"))
	if wanted["net_id"] != nil {
		port, refused = n.create(n.ports, object{
			"network_id": wanted["net_id"], "fixed_ips": wanted["fixed_ips"], madeByNova: true,
		})
	}
	if refused != nil {
		return nil, refused
	}
	if port["device_id"] != "" {
		return nil, refuse(http.StatusConflict, "Port %s is still in use.", port.ID())
	}
	if refused = inState(server, "ACTIVE", "SHUTOFF"); refused == nil {
		port["device_id"], port["device_owner"] = server.ID(), computeOwner
	}
	return nil, refused
}

func (n *nova) detachPort(r *http.Request, server, _ object) (object, *refusal) {
	port, _ := n.ports.need(r.PathValue("port"))
	if port["device_id"] != server.ID() {
		return nil, refuse(http.StatusNotFound, "Port %s is not attached", r.PathValue("port"))
	}
	refused := inState(server, "ACTIVE", "SHUTOFF", "PAUSED")
	if refused == nil {
		n.later(func() { n.unplug(port) })
	}
	return nil, refused
}

func (n *nova) attachVolume(_ *http.Request, server, body object) (object, *refusal) {
	volume, refused := n.tables["volumes"].need(body.Object("volumeAttachment").Text("volumeId"))
	if refused != nil {
		return nil, refused
	}
	if volume["status"] != "available" {
		return nil, refuse(http.StatusBadRequest, "Invalid volume: its status must be available, and is %s", volume["status"])
	}
	if refused = inState(server, "ACTIVE", "SHUTOFF"); refused == nil {
		volume["status"] = "attaching"
		n.later(func() { attach(volume, server, "/dev/vdb") })
	}
	return nil, refused
}

func (n *nova) detachVolume(r *http.Request, server, _ object) (object, *refusal) {
	volume, _ := n.tables["volumes"].need(r.PathValue("volume"))
	if !attachedTo(volume, server) {
		return nil, refuse(http.StatusNotFound, "Instance %s is not attached to volume %s",
			server.ID(), r.PathValue("volume"))
	}
	statuses := []string{"ACTIVE", "SHUTOFF", "PAUSED", "VERIFY_RESIZE", "SOFT_DELETED"}
	if computeVersion(r) >= 20 {
		statuses = append(statuses, "SHELVED_OFFLOADED")
	}
	refused := inState(server, statuses...)
	if refused == nil {
		volume["status"] = "detaching"
		n.later(func() { detach(volume) })
	}
	return nil, refused
}

// password is what a Windows guest would post: here its server's id, encrypted with its key pair.
func (n *nova) password(_ *http.Request, server, _ object) (object, *refusal) {
	pair, _ := n.keyPairs.need(server.Text("key_name"))
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(pair.Text("public_key")))
	if err != nil || key.Type() != ssh.KeyAlgoRSA {
		return object{"password": ""}, nil
	}
	public := key.(ssh.CryptoPublicKey).CryptoPublicKey().(*rsa.PublicKey)
	//nolint:staticcheck // the padding is the guests'
	sealed, _ := rsa.EncryptPKCS1v15(rand.Reader, public, []byte(server.ID()))
	return object{"password": sealed}, nil
}
