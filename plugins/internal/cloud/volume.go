package cloud

import (
	"context"
	"net/http"
	"net/url"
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

func (u Updater) detachMeanwhile(ctx context.Context, volume Object) error {
	for _, attachment := range volume.Objects("attachments") {
		server := attachment.Text("server_id")
		Object(u.Instance.Private).Child(detachedKey)[server] = attachment.Text("device")
		if err := u.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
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
