package cloud

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// releasedKey lists what the instance's resources have given up for others and
// that no field of theirs would bring back: each is the recipe of a link.
const releasedKey = "openstack.released"

// Detach undoes a link whoever made it, and waits until it is gone.
func (o Owner) Detach(ctx context.Context, link Link) error {
	err := o.drive(ctx, link, absent, "the removal of "+link.what, func() error { return o.undo(ctx, link) })
	if IgnoreGone(err) != nil {
		return err
	}
	return o.unsettledRemoval(link)
}

// Lend is Detach for a link that TakeBack is to make again.
func (o Owner) Lend(ctx context.Context, link Link) error {
	if released := Object(o.Instance.Private).Child(releasedKey); released[link.key] == nil {
		released[link.key] = link.recipe
		if err := o.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
	}
	return o.Detach(ctx, link)
}

// TakeBack makes the lent links again, but for those that have lost an end or found another.
func (o Owner) TakeBack(ctx context.Context) error {
	released := Object(o.Instance.Private).Object(releasedKey)
	for _, key := range slices.Sorted(maps.Keys(released)) {
		link, _ := linkOf(released.List(key))
		err := o.drive(ctx, link, present, link.what, func() error { return awaitingTurn(link.make(ctx, o.Client)) })
		if IsFatal(err) && !IsGone(err) && released.List(key)[0] != "floatingip" || err != nil && !IsFatal(err) {
			return err
		}
		delete(released, key)
	}
	delete(o.Instance.Private, releasedKey)
	return nil
}

// Readdress gives a port the fixed addresses that change returns.
func (o Owner) Readdress(ctx context.Context, port Object, change func(ip Object) Object) error {
	wanted := []any{}
	for _, ip := range port.Objects("fixed_ips") {
		if changed := change(ip); changed != nil {
			wanted = append(wanted, map[string]any(changed))
		}
	}
	if matches(wanted, port["fixed_ips"]) {
		return nil
	}
	err := o.Uncover(ctx, port, wanted)
	if err == nil {
		_, err = o.Update(ctx, Port, port.ID(), Object{"fixed_ips": wanted})
	}
	return err
}

// Uncover lends the floating IPs on those of a port's addresses that are not
// among the wanted ones. Neutron would refuse the change, or in older releases
// leave the floating IP on an address that the port no longer has.
func (o Owner) Uncover(ctx context.Context, port Object, wanted []any) error {
	_, dropped := pair(wanted, port.List("fixed_ips"))
	if len(dropped) == 0 {
		return nil
	}
	floating, err := o.List(ctx, FloatingIP, url.Values{"port_id": {port.ID()}})
	for _, ip := range floating {
		if err == nil && slices.Contains(Addresses(Object{"fixed_ips": dropped}), ip.Text("fixed_ip_address")) {
			err = o.Lend(ctx, Association(ip.ID(), port.ID(), "", false))
		}
	}
	return err
}

// DropInterface takes from a server the interface that has an address. A port
// that was made for that interface is deleted, and an update makes it again.
func (o Owner) DropInterface(ctx context.Context, server, address string) error {
	ports, err := o.Ports(ctx, server)
	for _, port := range ports {
		if err == nil && slices.Contains(Addresses(port), spelling(address)) {
			err = o.Detach(ctx, Interface(port.ID(), server))
		}
	}
	for _, c := range o.made() {
		if err != nil || c.Kind != Port {
			continue
		}
		var port Object
		if port, err = o.owned(ctx, c); slices.Contains(Addresses(port), spelling(address)) {
			err = o.remove(ctx, c)
		}
	}
	return err
}

// Resource reads a slot's resource. It returns nil if there is none.
func (o Owner) Resource(ctx context.Context, slot Slot) (Object, error) {
	if c := o.load(slot); c.id != "" {
		return o.owned(ctx, c)
	}
	return nil, nil
}

// spareVolumes keeps Nova from deleting, along with a server, a volume that is
// a resource in its own right. In an uninstall that is as its author asked.
func (o Owner) spareVolumes(ctx context.Context, c claim) error {
	key := "spared " + c.id
	if c.Kind != Server || c.id == "" || o.Call.Workflow == "uninstall" || o.Call.Memo[key] != nil {
		return nil
	}
	server, err := o.readServer(ctx, c.id)
	for _, attached := range server.Objects(attachedVolumes) {
		if err != nil || !attached.Flag("delete_on_termination") {
			continue
		}
		var volume Object
		if volume, err = o.Get(ctx, Volume, attached.ID()); volume.Object("metadata")[markKey] != nil {
			if err = o.spareVolume(ctx, c.id, attached.ID()); err != nil {
				return err
			}
		}
		err = IgnoreGone(err)
	}
	if err = IgnoreGone(err); err == nil {
		o.Call.Memo[key] = true
	}
	return err
}

func (c *Client) spareVolume(ctx context.Context, server, volume string) error {
	_, err := c.doIn(ctx, atLeast("2.85"), Server, server, http.MethodPut, "os-volume_attachments/"+volume, Object{
		"volumeAttachment": Object{"volumeId": volume, "delete_on_termination": false},
	})
	if err != nil {
		return fmt.Errorf("volume %s would be deleted along with its server: %w", volume, err)
	}
	return nil
}

// SameAddress tells whether two texts spell one address.
func SameAddress(a, b string) bool { return spelling(a) == spelling(b) }
