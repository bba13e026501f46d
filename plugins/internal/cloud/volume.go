package cloud

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// detachedKey is the private property that lists the attachments to make again.
const detachedKey = "openstack.detached"

// SetReadOnly takes a volume off its servers meanwhile, as Cinder changes no other.
func (u Updater) SetReadOnly(ctx context.Context, volume Object, readOnly bool) error {
	if readOnly != volume.Object("metadata").Flag("readonly") {
		if err := u.detachMeanwhile(ctx, volume); err != nil {
			return err
		}
		flag := Object{"os-update_readonly_flag": Object{"readonly": readOnly}}
		if _, err := u.Do(ctx, Volume, volume.ID(), http.MethodPost, "action", flag); err != nil {
			return err
		}
	}
	return u.attachAgain(ctx, volume.ID())
}

// detachMeanwhile also sees to the servers that the volume has left already, as a request may yet land for those.
func (u Updater) detachMeanwhile(ctx context.Context, volume Object) error {
	private := Object(u.Instance.Private)
	for _, attachment := range volume.Objects("attachments") {
		private.Child(detachedKey)[attachment.Text("server_id")] = attachment.Text("device")
		if err := u.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
	}
	for _, server := range slices.Sorted(maps.Keys(private.Object(detachedKey))) {
		if err := u.Links().Detach(ctx, Attachment(volume.ID(), server, "")); err != nil {
			return err
		}
	}
	return nil
}

func (u Updater) attachAgain(ctx context.Context, volume string) error {
	detached := Object(u.Instance.Private).Object(detachedKey)
	for server := range detached {
		link := Attachment(volume, server, detached.Text(server))
		err := u.Links().drive(ctx, link, present, link.what, func() error { return link.make(ctx, u.Client) })
		if IgnoreGone(err) != nil {
			return err
		}
	}
	delete(u.Instance.Private, detachedKey)
	return nil
}

// typeIsPublic is the name of is_public in the request that creates a volume type.
const typeIsPublic = "os-volume-type-access:is_public"

func writeTypeIsPublic(ctx context.Context, s subject, wanted, _ any) error {
	_, err := s.Update(ctx, VolumeType, s.ID, Object{"is_public": wanted})
	return err
}

func writeTypeSpecs(ctx context.Context, s subject, wanted, actual any) (err error) {
	if len(AsObject(wanted)) > 0 {
		_, err = s.do(ctx, http.MethodPost, "extra_specs", Object{"extra_specs": wanted})
	}
	for key := range AsObject(actual) {
		if _, kept := AsObject(wanted)[key]; !kept && err == nil {
			_, err = s.do(ctx, http.MethodDelete, "extra_specs/"+url.PathEscape(key), nil)
		}
	}
	return err
}
