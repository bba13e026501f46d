package heat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// The things that only one resource can have, and that it can let go of.
const (
	heldAddress    = "the address "
	heldPort       = "the port "
	heldVolume     = "the volume "
	heldFloatingIP = "the floating IP "
)

// holdings gathers those of one resource.
type holdings []plugins.Holding

// add passes over a thing that is not given or not known yet.
func (h *holdings) add(fixed bool, format string, parts ...any) {
	for _, part := range parts {
		if !value.Truthy(part) || given.Pending(part) {
			return
		}
	}
	*h = append(*h, plugins.Holding{Key: fmt.Sprintf(format, parts...), Fixed: fixed})
}

func (h *holdings) movable(format string, parts ...any) { h.add(false, format, parts...) }
func (h *holdings) fixed(format string, parts ...any)   { h.add(true, format, parts...) }

// address passes over one on a network that is yet to be made.
func (h *holdings) address(address, network any) {
	if !given.Pending(network) {
		h.movable(heldAddress+"%v", address)
	}
}

func (h *holdings) floatingIP(ip, port, server any) {
	h.movable(heldFloatingIP+"%v", ip)
	h.movable("the floating IP's place on port %v", port)
	h.movable("the floating IP's place on server %v", server)
}

func (h *holdings) route(router any, route cloud.Object) {
	h.movable("the route to %v via %v on router %v", route["destination"], route["nexthop"], router)
}

// Holdings implements plugins.Handover.
func (reviser) Holdings(node *plan.Node) []plugins.Holding {
	var h holdings
	p := cloud.Object(node.Properties)
	switch strings.Replace(typeNameOf(node), "Neutron::LBaaS", "Octavia", 1) {
	case "OS::Nova::Server":
		h.ofServer(p)
	case "AWS::EC2::Instance":
		for _, item := range p.List("NetworkInterfaces") {
			h.movable(heldPort+"%v", cmp.Or(cloud.AsObject(item)["NetworkInterfaceId"], scalar(item)))
		}
		for _, volume := range p.Objects("Volumes") {
			h.movable(heldVolume+"%v", volume["VolumeId"])
		}
	case "OS::Neutron::Port":
		for _, ip := range p.Objects("fixed_ips") {
			h.address(ip["ip_address"], p["network"])
		}
		h.fixed("the MAC address %v on network %v", p["mac_address"], p["network"])
	case "AWS::EC2::NetworkInterface":
		h.address(p["PrivateIpAddress"], p["SubnetId"])
	case "OS::Cinder::VolumeAttachment":
		h.movable(heldVolume+"%v", p["volume_id"])
		h.movable("the device %v of server %v", p["mountpoint"], p["instance_uuid"])
	case "AWS::EC2::VolumeAttachment":
		h.movable(heldVolume+"%v", p["VolumeId"])
		h.movable("the device %v of server %v", p["Device"], p["InstanceId"])
	case "OS::Neutron::FloatingIP":
		h.floatingIP(nil, p["port_id"], nil)
		h.fixed("the public address %v", p["floating_ip_address"])
	case "OS::Neutron::FloatingIPAssociation":
		h.floatingIP(p["floatingip_id"], p["port_id"], nil)
	case "OS::Nova::FloatingIPAssociation":
		h.floatingIP(p["floating_ip"], nil, p["server_id"])
	case "AWS::EC2::EIP":
		h.floatingIP(nil, nil, p["InstanceId"])
	case "AWS::EC2::EIPAssociation":
		h.floatingIP(cmp.Or(p["AllocationId"], p["EIP"]), p["NetworkInterfaceId"], p["InstanceId"])
	case "OS::Neutron::RouterInterface":
		h.movable("the gateway address of subnet %v", p["subnet"])
		h.fixed(heldPort+"%v", p["port"])
	case "OS::Neutron::RouterGateway":
		h.movable("the gateway of router %v", p["router_id"])
	case "AWS::EC2::VPCGatewayAttachment":
		h.movable("the gateway of VPC %v", p["VpcId"])
	case "OS::Neutron::ExtraRoute":
		h.route(p["router_id"], p)
	case "OS::Neutron::ExtraRouteSet":
		for _, route := range p.Objects("routes") {
			h.route(p["router"], route)
		}
	case "OS::Neutron::RBACPolicy":
		h.movable("the policy %v on %v for %v", p["action"], p["object_id"], p["target_tenant"])
	case "OS::Neutron::SecurityGroupRule":
		rule := maps.Clone(p)
		delete(rule, "description")
		if !given.Pending(map[string]any(rule)) {
			h.fixed("the rule %v", value.Legible(map[string]any(rule)))
		}
	case "OS::Nova::KeyPair":
		h.fixed("the key pair's name %v", p["name"])
		if len(h) > 0 {
			h[0].DeletesFirst = true // as Heat does, for this type alone
		}
	case "OS::Nova::Flavor":
		h.fixed("the flavor's name %v", p["name"])
	case "OS::Cinder::VolumeType":
		h.fixed("the volume type's name %v", p["name"])
	case "OS::Cinder::EncryptedVolumeType":
		h.fixed("the encryption of volume type %v", p["volume_type"])
	case "OS::Designate::Zone":
		h.fixed("the zone %v", p["name"])
	case "OS::Designate::RecordSet":
		h.fixed("the name %v for %v records in zone %v", p["name"], p["type"], p["zone"])
	case containerType:
		h.fixed("the container's name %v", p["name"])
	case "OS::Octavia::LoadBalancer":
		h.fixed("the address %v on subnet %v", p["vip_address"], p["vip_subnet"])
	case "OS::Octavia::Listener":
		transport := cmp.Or(map[any]string{"UDP": "UDP", "SCTP": "SCTP"}[p["protocol"]], "TCP")
		h.fixed("%v port %v of load balancer %v", transport, p["protocol_port"], p["loadbalancer"])
	case "OS::Octavia::Pool":
		h.fixed("the default pool's place on listener %v", p["listener"])
	case "OS::Octavia::HealthMonitor":
		h.fixed("the health monitor's place on pool %v", p["pool"])
	case "OS::Octavia::PoolMember":
		h.fixed("the member %v:%v of pool %v", p["address"], p["protocol_port"], p["pool"])
	default:
		h.ofIdentity(typeNameOf(node), p)
	}
	return h
}

func scalar(v any) any {
	if cloud.AsObject(v) != nil {
		return nil
	}
	return v
}

func (h *holdings) ofServer(p cloud.Object) {
	for _, nic := range p.Objects("networks") {
		h.movable(heldPort+"%v", nic["port"])
		h.floatingIP(nic["floating_ip"], nil, nil)
		if !value.Truthy(nic["port"]) {
			h.address(nic["fixed_ip"], cmp.Or(nic["subnet"], nic["network"]))
		}
	}
	// Nova detaches any volume but the one that the server boots from.
	for _, disk := range p.Objects("block_device_mapping") {
		h.add(strings.HasSuffix(disk.Text("device_name"), "da"), heldVolume+"%v", disk["volume_id"])
	}
	for _, disk := range p.Objects("block_device_mapping_v2") {
		h.add(disk["boot_index"] == nil || disk.Text("boot_index") == "0", heldVolume+"%v", disk["volume_id"])
	}
}

// Resources implements plugins.Handover.
func (reviser) Resources(node *plan.Node, runtime value.Map) (declared string, destroyed []string) {
	t, inputs := cloudTypes()[typeNameOf(node)], cloud.Object(node.Operations[cloud.CreateOperation].Inputs)
	_, deletes := node.Operations[cloud.DeleteOperation]
	switch {
	case t == nil:
		return "", nil
	case inputs["external_id"] != nil:
		return cmp.Or(cloud.Object(runtime).Text(plan.ResourceID), inputs.Text("external_id")), nil
	case typeNameOf(node) == "OS::Neutron::RouterInterface" && deletes:
		return "", value.Strings(node.Properties["port"]) // Neutron deletes an interface's port with it
	case t.kind == nil:
		return "", nil
	}
	if declared = cloud.Object(runtime).Text(plan.ResourceID); deletes && declared != "" {
		destroyed = []string{declared}
	}
	return declared, destroyed
}

// Clings implements plugins.Handover: Neutron picks the subnet of a port that names only a network.
func (reviser) Clings(node, target *plan.Node) bool {
	if typeNameOf(target) != "OS::Neutron::Subnet" {
		return false
	}
	picks := func(nic cloud.Object) bool {
		namesSubnet := func(o cloud.Object) bool { return value.Truthy(o["subnet"]) }
		return nic["port"] == nil && value.Equal(nic["network"], target.Properties["network"]) &&
			!slices.ContainsFunc(append(nic.Objects("fixed_ips"), nic), namesSubnet)
	}
	p := cloud.Object(node.Properties)
	return typeNameOf(node) == "OS::Neutron::Port" && picks(p) ||
		typeNameOf(node) == "OS::Nova::Server" && slices.ContainsFunc(p.Objects("networks"), picks)
}
