package cloud

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// attachedVolumes is the field in which Nova lists a server's volumes.
	attachedVolumes = "os-extended-volumes:volumes_attached"
	// leftOnKey is the private property that names a server which could not let go of the instance's volume.
	leftOnKey = "openstack.left_on"
)

// device is a Port or a Volume on a server.
type device struct {
	kind       *Kind
	id, server string
}

var (
	// brokenStatuses are those in which a server may never let go of anything.
	brokenStatuses = []string{"ERROR", "BUILD", "UNKNOWN"}
	// holdingStatuses give the action that ends each other status in which Nova detaches no such device.
	holdingStatuses = map[*Kind]map[string]string{
		Volume: {"SUSPENDED": "resume", "RESCUE": "unrescue"},
		Port: {
			"SUSPENDED": "resume", "RESCUE": "unrescue", "SHELVED": "unshelve", "SHELVED_OFFLOADED": "unshelve",
			"VERIFY_RESIZE": "resize confirm", softDeleted: "restore",
		},
	}
)

// read also shows a server that is deleted softly, its lock, and which volumes end with it.
func (s Servers) read(ctx context.Context, id string) (Object, error) {
	r := Server.request("reading", http.MethodGet, id)
	r.versions = upTo("2.9")
	reply, err := s.send(ctx, r)
	return Server.unwrap(reply), err
}

// leaveToServer tells whether a device is to stay on its server until one of them is deleted.
func (l Linker) leaveToServer(ctx context.Context, d *device) (bool, error) {
	if d == nil {
		return false, nil
	}
	server, err := l.Servers().read(ctx, d.server)
	status := server.Text("status")
	// After an update both may still be there, so the detach must happen or fail.
	holds := holdingStatuses[d.kind][status] != "" && (l.Call.Workflow != "update" || status == softDeleted)
	if err != nil || !holds && !slices.Contains(brokenStatuses, status) {
		return false, err
	}
	if d.kind == Volume && l.claims.get(Slot{Kind: Volume}).ID == d.id {
		l.Instance.Private[leftOnKey] = d.server
	}
	return true, nil
}

// checkDetachable fails if a link's server is in a status that only people end.
func (s Servers) checkDetachable(ctx context.Context, link Link) error {
	if link.device == nil {
		return nil
	}
	server, err := s.read(ctx, link.device.server)
	if action := holdingStatuses[link.device.kind][server.Text("status")]; action != "" && taskOf(server) == "" {
		return errHeld(link.what, server, action)
	}
	return err
}

// errHeld names the action of holdingStatuses that a person must take.
func errHeld(what string, server Object, action string) error {
	return plugins.Fatalf("%s cannot be removed while the server is %s: run `openstack server %s %s`",
		what, server.Text("status"), action, server.ID())
}

// freeVolume takes a volume that is to be deleted off the server on which it was
// left. A blueprint deletes that server only afterwards, so waiting cannot help.
// Another deployment's server is never stopped or resumed for it.
func (rm Remover) freeVolume(ctx context.Context, c claim) error {
	id := Object(rm.Instance.Private).Text(leftOnKey)
	if c.Kind != Volume || id == "" {
		return nil
	}
	server, err := rm.Servers().read(ctx, id)
	ours, status := rm.deleter().ours(Server, server), server.Text("status")
	if attachedEntry(server, c.ID) != nil && (ours || !slices.Contains(brokenStatuses, status)) {
		action := holdingStatuses[Volume][status]
		if action != "" && !ours {
			return errHeld(Attachment(c.ID, id, "").what, server, action)
		}
		if status == "ERROR" {
			action = "os-stop"
		}
		if action != "" && taskOf(server) == "" {
			_, err = rm.Do(ctx, Server, id, http.MethodPost, "action", Object{action: nil})
		}
		if isConflict(err) {
			return plugins.Fatalf("volume %s is on a server that cannot let go of it: "+
				"run `openstack server delete %s` (%w)", c.ID, id, err)
		} else if err == nil {
			err = rm.Links().Detach(ctx, Attachment(c.ID, id, ""))
		}
	}
	if err = IgnoreGone(err); err == nil {
		delete(rm.Instance.Private, leftOnKey)
	}
	return err
}

// attachedEntry returns a server's entry for a volume, or nil.
func attachedEntry(server Object, volume string) Object {
	for _, entry := range server.Objects(attachedVolumes) {
		if entry.ID() == volume {
			return entry
		}
	}
	return nil
}

// reservation is the state of the attachment of a volume in status "reserved". Cinder
// shows a shelved server's volumes so, for as long as it is shelved, and with no attachment.
func (s Servers) reservation(ctx context.Context, volume, id string) (linkState, error) {
	server, err := s.read(ctx, id)
	if server["status"] != "SHELVED_OFFLOADED" && err == nil {
		return changing, nil
	}
	return presentIf(attachedEntry(server, volume) != nil), err
}

func (s Servers) detachVolume(ctx context.Context, volume, id string) error {
	server, err := s.read(ctx, id)
	// Nova clears up after a shelved server's volume as it does after a deleted server's.
	if server["status"] == "SHELVED_OFFLOADED" && attachedEntry(server, volume).Flag("delete_on_termination") {
		err = s.spareVolume(ctx, id, volume)
	}
	if err == nil {
		path := "os-volume_attachments/" + url.PathEscape(volume)
		_, err = s.doIn(ctx, upTo(latestNova), Server, id, http.MethodDelete, path, nil)
	}
	return err
}
