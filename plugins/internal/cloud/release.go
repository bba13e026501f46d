package cloud

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// releasedKey lists what the instance's resources have given up for others and
// that no field of theirs would bring back: each is the recipe of a link.
const releasedKey = "openstack.released"

// Detach undoes a link whoever made it, and waits until it is gone.
func (l Linker) Detach(ctx context.Context, link Link) error {
	err := l.drive(ctx, link, absent, "the removal of "+link.what, func() error { return l.undo(ctx, link) })
	if IgnoreGone(err) != nil {
		return err
	}
	return l.unsettledRemoval(link)
}

// Lend is Detach for a link that TakeBack is to make again.
func (l Linker) Lend(ctx context.Context, link Link) error {
	if released := Object(l.Instance.Private).Child(releasedKey); released[link.key] == nil {
		released[link.key] = link.recipe
		if err := l.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
	}
	return l.Detach(ctx, link)
}

// TakeBack makes the lent links again, but for those that have lost an end or found another.
func (l Linker) TakeBack(ctx context.Context) error {
	released := Object(l.Instance.Private).Object(releasedKey)
	for _, key := range slices.Sorted(maps.Keys(released)) {
		link, _ := linkOf(released.List(key))
		err := l.drive(ctx, link, present, link.what, func() error { return awaitingTurn(link.make(ctx, l.Client)) })
		if IgnoreGone(err) != nil && (released.List(key)[0] != "floatingip" || !isDisplaced(err)) {
			return err
		}
		delete(released, key)
	}
	delete(l.Instance.Private, releasedKey)
	return nil
}

// isDisplaced tells that a floating IP or its port has found another, or that the port has no one address for it.
func isDisplaced(err error) bool {
	refused := refusalOf(err)
	return IsFatal(err) && (refused.status == 0 || refused.status == http.StatusBadRequest ||
		strings.Contains(refused.message, "already has a floating IP"))
}

// spareVolumes keeps Nova from deleting, along with a server, a volume that is
// a resource in its own right. In an uninstall that is as its author asked.
func (rm Remover) spareVolumes(ctx context.Context, c claim) error {
	key := "spared " + c.ID
	if c.Kind != Server || c.ID == "" || rm.Call.Workflow == "uninstall" || rm.Call.Memo[key] != nil {
		return nil
	}
	server, err := rm.Servers().read(ctx, c.ID)
	for _, attached := range server.Objects(attachedVolumes) {
		if err != nil || !attached.Flag("delete_on_termination") {
			continue
		}
		var volume Object
		if volume, err = rm.Get(ctx, Volume, attached.ID()); volume.Object("metadata")[markKey] != nil {
			if err = rm.Servers().spareVolume(ctx, c.ID, attached.ID()); err != nil {
				return err
			}
		}
		err = IgnoreGone(err)
	}
	if err = IgnoreGone(err); err == nil {
		rm.Call.Memo[key] = true
	}
	return err
}

func (s Servers) spareVolume(ctx context.Context, server, volume string) error {
	_, err := s.doIn(ctx, atLeast("2.85"), Server, server, http.MethodPut, "os-volume_attachments/"+volume, Object{
		"volumeAttachment": Object{"volumeId": volume, "delete_on_termination": false},
	})
	if err != nil {
		return fmt.Errorf("volume %s would be deleted along with its server: %w", volume, err)
	}
	return nil
}
