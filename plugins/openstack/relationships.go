package openstack

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// side returns whichever of the operation's instances has a resource with this label.
func (s *step) side(label string) (neighbour, bool) {
	for _, instance := range []*plugins.Instance{s.Call.Self, s.Call.Source, s.Call.Target} {
		if n, ok := as(instance, label); ok {
			return n, true
		}
	}
	return neighbour{}, false
}

// idOf returns the id that an input gives, else that of the side with this label.
func (s *step) idOf(label, input string) string {
	if id := s.inputs.Text(input); id != "" {
		return id
	}
	n, _ := s.side(label)
	return n.id
}

func (s *step) missing(ends string) error {
	return plugins.Fatalf("%s must relate %s, and both must have been created", s.Call.Function, ends)
}

// connect makes a link, except between two external resources, where it is only checked.
func (s *step) connect(ctx context.Context, link cloud.Link) error {
	if s.Call.Source != nil && isExternal(s.Call.Source) && isExternal(s.Call.Target) {
		return s.Links().Verify(ctx, link)
	}
	return s.Links().Establish(ctx, link)
}

// disconnecting skips an unlink between two resources that both outlive the deployment.
func disconnecting(unlink action) action {
	return func(ctx context.Context, s *step) error {
		stays := func(instance *plugins.Instance) bool {
			return instance != nil && cloud.Object(instance.Properties).Flag("use_external_resource")
		}
		if s.dialect == legacy && stays(s.Call.Source) && stays(s.Call.Target) {
			return nil
		}
		return unlink(ctx, s)
	}
}

func routerInterface(s *step) (cloud.Link, bool) {
	routerID := s.idOf(routerLabel, "router_id")
	if id := s.idOf(portLabel, "port_id"); id != "" {
		return cloud.RouterInterface(routerID, cloud.Port, id), routerID != ""
	}
	id := s.idOf(subnetLabel, "subnet_id")
	return cloud.RouterInterface(routerID, cloud.Subnet, id), routerID != "" && id != ""
}

func connectRouter(ctx context.Context, s *step) error {
	link, ok := routerInterface(s)
	if !ok {
		return s.missing("a subnet or a port to a router")
	}
	return s.connect(ctx, link)
}

var disconnectRouter = disconnecting(func(ctx context.Context, s *step) error {
	link, ok := routerInterface(s)
	if !ok {
		return nil
	}
	if err := deleteRoutes(ctx, s); err != nil {
		return err
	}
	return s.Links().Unlink(ctx, link)
})

func attachPort(ctx context.Context, s *step) error {
	portID, serverID := s.idOf(portLabel, "port_id"), s.idOf(serverLabel, "device_id")
	if portID == "" || serverID == "" {
		return s.missing("a port and a server")
	}
	return s.Links().Establish(ctx, cloud.Interface(portID, serverID))
}

func detachPort(ctx context.Context, s *step) error {
	portID, serverID := s.idOf(portLabel, "port_id"), s.idOf(serverLabel, "device_id")
	if portID == "" || serverID == "" {
		return nil
	}
	return s.Links().Unlink(ctx, cloud.Interface(portID, serverID))
}

// sidePorts returns the port that is one side of the relationship, or the ports of its server.
func sidePorts(ctx context.Context, s *step) ([]cloud.Object, error) {
	if n, ok := s.side(portLabel); ok {
		found, err := s.Get(ctx, cloud.Port, n.id)
		return []cloud.Object{found}, err
	}
	n, ok := s.side(serverLabel)
	if !ok {
		return nil, s.missing("a server or a port to its target")
	}
	return serverPorts(ctx, s, n.id)
}

// sideFloatingIP reads the floating IP that is one side of the relationship, or that an input names.
func sideFloatingIP(ctx context.Context, s *step) (cloud.Object, error) {
	if n, ok := s.side(floatingIPLabel); ok {
		return s.Get(ctx, cloud.FloatingIP, n.id)
	}
	return s.Find(ctx, cloud.FloatingIP, s.inputs.Text("floating_ip"))
}

func connectFloatingIP(ctx context.Context, s *step) error {
	address, err := sideFloatingIP(ctx, s)
	if err != nil {
		return err
	}
	ports, err := sidePorts(ctx, s)
	if err != nil {
		return err
	}
	portID, fixedIP := pickPort(ports, address.Text("port_id"), s.inputs.Text("fixed_ip"))
	if portID == "" {
		return plugins.Fatalf("%s has no IPv4 address %s for floating IP %s",
			s.Instance.Node, fixedIP, address.Text("floating_ip_address"))
	}
	// Only an address that came from elsewhere may be taken, never one that a sibling holds.
	holder, _ := s.side(floatingIPLabel)
	steal := holder.id != "" && isExternal(holder.Instance) &&
		cloud.Object(holder.Properties).Flag("allow_reallocation") &&
		holder.Private[foundOnPort] == address["port_id"]
	if err := s.connect(ctx, cloud.Association(address.ID(), portID, fixedIP, steal)); err != nil {
		return err
	}
	if n, ok := s.side(serverLabel); ok && s.dialect == modern {
		publishPublicIP(n.Instance, address.Text("floating_ip_address"))
	}
	return nil
}

// pickPort prefers the port that has the floating IP already, then the first IPv4 address that fits.
func pickPort(ports []cloud.Object, current, fixedIP string) (port, address string) {
	if i := slices.IndexFunc(ports, func(port cloud.Object) bool { return port.ID() == current }); i >= 0 {
		ports = slices.Concat(ports[i:i+1], ports)
	}
	for _, candidate := range ports {
		for _, address := range cloud.Addresses(candidate) {
			if address == fixedIP || fixedIP == "" && !isIPv6(address) {
				return candidate.ID(), address
			}
		}
	}
	return "", fixedIP
}

var disconnectFloatingIP = disconnecting(func(ctx context.Context, s *step) error {
	if _, ok := s.side(floatingIPLabel); !ok && s.inputs.Text("floating_ip") == "" {
		return nil
	}
	address, err := sideFloatingIP(ctx, s)
	if err != nil {
		return cloud.IgnoreGone(err)
	}
	if err := s.Links().Dissociate(ctx, address.ID()); err != nil {
		return err
	}
	withdrawPublicIP(s.Instance, address["floating_ip_address"])
	return nil
})

// updateFloatingIP also serves 3.x's relationship from a port, which is mapped to it.
func updateFloatingIP(ctx context.Context, s *step) error {
	args := s.inputs.Object("args")
	_, setsPort := args["port_id"]
	switch {
	case s.Adopting() && (s.Call.Source == nil || args.Text("port_id") == ""):
		return nil
	case s.Call.Source == nil || !setsPort:
		return floatingIP.update(ctx, s)
	case args.Text("port_id") == "":
		return disconnectFloatingIP(ctx, s)
	}
	return connectFloatingIP(ctx, s)
}

func connectGroup(ctx context.Context, s *step) error {
	group := s.idOf(groupLabel, "security_group_id")
	if group == "" {
		return s.missing("a server or a port to a security group")
	}
	ports, err := sidePorts(ctx, s)
	if err != nil {
		return err
	}
	return s.joinGroup(ctx, group, ports, s.connect)
}

// connectPortGroup leaves an external port as it is, as 3.x gives groups only to a port that it creates.
func connectPortGroup(ctx context.Context, s *step) error {
	if isExternal(s.Instance) {
		return nil
	}
	return connectGroup(ctx, s)
}

// joinGroup passes over the ports that can have no groups, unless no other is left.
func (s *step) joinGroup(
	ctx context.Context, group string, ports []cloud.Object, connect func(context.Context, cloud.Link) error,
) error {
	if s.Adopting() {
		ports = withGroup(ports, group)
	}
	secured := slices.DeleteFunc(slices.Clone(ports), func(port cloud.Object) bool {
		return port["port_security_enabled"] == false
	})
	if len(secured) == 0 {
		secured = ports
	}
	for _, port := range secured {
		if err := connect(ctx, cloud.Membership(group, port.ID())); err != nil {
			return err
		}
	}
	return nil
}

var disconnectGroup = disconnecting(func(ctx context.Context, s *step) error {
	group := s.idOf(groupLabel, "security_group_id")
	if group == "" {
		return nil
	}
	var own []string
	if n, ok := s.side(portLabel); ok {
		own = []string{n.id}
	}
	if n, ok := s.side(serverLabel); ok {
		ports, err := s.Ports(ctx, n.id)
		related, relatedErr := s.neighbours(ctx, portLabel)
		if err != nil || relatedErr != nil {
			return cmp.Or(err, relatedErr)
		}
		for _, port := range ports {
			if madeByNova := port.Text("name") == "" && !slices.Contains(idsOf(related), port.ID()); madeByNova {
				own = append(own, port.ID())
			}
		}
	}
	return s.Links().LeaveGroup(ctx, group, own...)
})

func attachVolume(ctx context.Context, s *step) error {
	disk, hasVolume := s.side(volumeLabel)
	host, hasServer := s.side(serverLabel)
	if !hasVolume || !hasServer {
		return s.missing("a volume to a server")
	}
	device := cloud.Object(disk.Properties).Text("device_name")
	if device == "auto" {
		device = ""
	}
	if err := s.connect(ctx, cloud.Attachment(disk.id, host.id, device)); err != nil {
		return err
	}
	found, err := s.Get(ctx, cloud.Volume, disk.id)
	cloud.Object(disk.Runtime).Set("device_name", cloud.AttachmentOf(found, host.id).Text("device"))
	return err
}

var detachVolume = disconnecting(func(ctx context.Context, s *step) error {
	disk, hasVolume := s.side(volumeLabel)
	host, hasServer := s.side(serverLabel)
	if !hasVolume || !hasServer {
		return nil
	}
	return s.Links().Unlink(ctx, cloud.Attachment(disk.id, host.id, ""))
})
