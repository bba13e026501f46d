package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

// Backup is the kind of a volume's copy.
var Backup = define(Kind{
	Name: "volume backup", service: cinder, path: "backups", one: "backup", many: "backups", detailed: true,
	mark: inText{field: "description"}, statusField: "status", ready: []string{"available"}, failed: []string{"error"},
	deleting: []string{"deleting"}, busyStatus: http.StatusBadRequest, data: "the backup's data",
})

const (
	// imageOf is the field of an image's body that names the server whose disk it is to hold.
	imageOf = "//server"
	// restoredKey is the private property that gives, for each image that a server was restored from,
	// the one that it had been asked to boot from.
	restoredKey = "openstack.restored"
	// copyLimit bounds the wait for data to be copied.
	copyLimit = 24 * time.Hour
)

// Copier makes copies of servers' and volumes' data, and brings them back.
type Copier struct{ Owner }

// Copies returns the part for snapshots.
func (o Owner) Copies() Copier { return Copier{o} }

// Make returns the instance's Image of a server, or its Backup of a volume, once that is complete.
func (c Copier) Make(ctx context.Context, kind *Kind, source, name string) (Object, error) {
	made, err := c.Ensure(ctx, Slot{Kind: kind}, func() (Object, error) {
		if kind == Image {
			_, err := c.idle(ctx, Server, source)
			return Object{"name": name, imageOf: source}, err
		}
		_, err := c.idle(ctx, Volume, source)
		return Object{"name": name, "volume_id": source, "force": true}, err
	})
	if err != nil {
		return nil, err
	} else if err := patiently(kind.Ready(made)); err != nil || kind != Image {
		return made, err
	}
	_, err = c.idle(ctx, Server, source) // it takes no other action until Nova has ended this one
	return made, err
}

// Remove deletes the instance's copy. A backup that failed for want of Cinder's backup service holds no data,
// and only that service could delete its record. So that is left, lest the deployment could never be deleted.
func (c Copier) Remove(ctx context.Context) error {
	slot := Slot{Kind: Backup}
	backup, err := c.Resource(ctx, slot)
	if err != nil {
		return err
	}
	if Backup.failure(backup) != nil && strings.HasPrefix(backup.Text("fail_reason"), "Service not found") {
		if _, err := c.send(ctx, Backup.deletion(backup)); IsGone(err) { // which it says of the service
			c.Call.Engine.Log(slog.LevelWarn, fmt.Sprintf(
				"the empty record of backup %s stays, as the cloud has no backup service to delete it", backup.ID()))
			return c.Removal().Retain(ctx, slot)
		}
	}
	return c.Removal().Remove(ctx)
}

// idle reads a server or a volume, and returns a wait while the cloud works on it.
func (c Copier) idle(ctx context.Context, kind *Kind, id string) (Object, error) {
	resource, err := c.Get(ctx, kind, id)
	switch {
	case err != nil:
		return nil, err
	case kind == Volume:
		return resource, patiently(Volume.Ready(resource))
	case taskOf(resource) != "":
		return nil, plugins.Wait(copyLimit, "%s to end its task %s", kind.describe(resource), taskOf(resource))
	}
	return resource, kind.failure(resource)
}

// patiently gives a wait the time that data takes.
func patiently(err error) error {
	if wait, waits := errors.AsType[*plugins.WaitError](err); waits {
		return plugins.Wait(copyLimit, "%s", wait.For)
	}
	return err
}

// createImage finds the image by its mark, as only later versions of Nova's API answer with an id.
func (s Servers) createImage(ctx context.Context, body Object) (Object, error) {
	request := Object{"createImage": Object{"name": body["name"], "metadata": Object{markKey: body[markKey]}}}
	if _, err := s.Do(ctx, Server, body.Text(imageOf), http.MethodPost, "action", request); err != nil {
		return nil, err
	}
	images, err := s.Marked(ctx, Image, Image.markQuery(body))
	for _, image := range images {
		if Image.Mark(image) == body[markKey] {
			return image, nil
		}
	}
	if err != nil { // its status must not pass for that of the request, which has had its effect
		return nil, errors.New(err.Error())
	}
	return nil, fmt.Errorf("the image of server %s is not listed yet", body.Text(imageOf))
}

// once sends a request that may be repeated after a crash, but not at each poll, and then returns a wait.
func (c Copier) once(what string, send func() error) error {
	if c.Call.Memo[what] != nil {
		return nil
	} else if err := send(); err != nil {
		return err
	}
	c.Call.Memo[what] = true
	return plugins.Wait(copyLimit, "%s", what)
}

// unlessFailed has once send its request again if err is the end of it, for the execution may be resumed.
func (c Copier) unlessFailed(what string, err error) error {
	if IsFatal(err) {
		delete(c.Call.Memo, what)
	}
	return err
}

const (
	rebuilding = "the server's rebuild"
	restoring  = "the volume's restore"
)

// RestoreServer rebuilds the instance's server from an image, with a password unless that is "".
func (c Copier) RestoreServer(ctx context.Context, image, password string) (Object, error) {
	id := c.ServerID()
	err := c.once(rebuilding, func() error {
		if server, err := c.idle(ctx, Server, id); server == nil { // a rebuild may mend one that has failed
			return err
		}
		Object(c.Instance.Private).Child(restoredKey)[image] = c.BootedWith(Image)
		if err := c.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
		arguments := Object{"imageRef": image}
		arguments.Set("adminPass", password)
		_, err := c.Do(ctx, Server, id, http.MethodPost, "action", Object{"rebuild": arguments})
		return err
	})
	if err != nil {
		return nil, err
	}
	server, err := c.idle(ctx, Server, id)
	if err == nil && server.Object("image").ID() != image {
		err = plugins.Fatalf("Nova has not rebuilt %s from image %s", Server.describe(server), image)
	}
	if err != nil {
		return nil, c.unlessFailed(rebuilding, err)
	}
	return c.Servers().SetPower(ctx, id, Running)
}

// readImage takes the image that a server was restored from for the one that it stands for, so that it is no drift.
func readImage(ctx context.Context, s subject) (any, error) {
	if asked := Object(s.Instance.Private).Object(restoredKey)[s.resource.Object("image").ID()]; asked != nil {
		return asked, nil
	}
	return readID("image")(ctx, s)
}

// RestoreVolume writes a backup to the instance's volume, which it takes off its servers meanwhile.
func (c Copier) RestoreVolume(ctx context.Context, backup string) (Object, error) {
	slot := Slot{Kind: Volume}
	id := c.claims.get(slot).ID
	err := c.once(restoring, func() error {
		volume, err := c.idle(ctx, Volume, id)
		if err != nil && volume["status"] != "error_restoring" {
			return err
		} else if _, err := c.Get(ctx, Backup, backup); err != nil {
			return err
		} else if err := c.Updates().detachMeanwhile(ctx, volume); err != nil {
			return err
		}
		_, err = c.Do(ctx, Backup, backup, http.MethodPost, "restore", Object{"restore": Object{"volume_id": id}})
		if IsFatal(err) { // its data is as it was
			return cmp.Or(c.Updates().attachAgain(ctx, id), err)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if c.Call.Memo[restoredKey] == nil {
		volume, err := c.idle(ctx, Volume, id)
		if err != nil {
			return nil, c.unlessFailed(restoring, err)
		}
		// Cinder has brought back the metadata too, which may be that of a volume that this one has replaced.
		if err := c.bindMark(ctx, slot, volume); err != nil {
			return nil, err
		}
		c.Call.Memo[restoredKey] = true
	}
	if err := c.Updates().attachAgain(ctx, id); err != nil {
		return nil, err
	}
	return c.Get(ctx, Volume, id)
}
