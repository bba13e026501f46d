package openstacktest

import (
	"net/http"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func (c *Cloud) addStorage() {
	volumes := &table{
		path: "/volume/v3/volumes", one: "volume", many: "volumes",
		defaults: object{"status": "creating", "availability_zone": "nova", "attachments": []any{}},
	}
	volumes.creating = func(volume object) *refusal {
		volume["bootable"] = volume["imageRef"] != nil
		c.later(func() { volume["status"] = "available" })
		return nil
	}
	volumes.deleting = func(volume object) *refusal {
		if volume["status"] != "available" {
			return refuse(http.StatusBadRequest, "Invalid volume: its status must be available or error, and it must not be attached.")
		}
		volume["status"] = "deleting"
		c.later(func() { volumes.remove(volume) })
		return nil
	}
	c.define(volumes)
	c.handleField(volumes, "metadata")
	c.handleItem("POST", volumes, "/action", actOnVolume)
	c.define(&table{path: "/volume/v3/snapshots", one: "snapshot", many: "snapshots"})
	c.define(&table{path: "/volume/v3/backups", one: "backup", many: "backups", defaults: object{"status": "available"}})
	c.define(&table{path: "/volume/v3/types", one: "volume_type", many: "volume_types"})

	images := c.define(&table{path: "/image/v2/images", many: "images", defaults: object{"status": "queued"}})
	c.handleItem("PUT", images, "/file", func(_ *http.Request, image, _ object) (object, *refusal) {
		image["status"] = "active"
		return nil, nil
	})
	c.add(images, object{"name": "cirros", "status": "active"})
	c.add(images, object{"name": "debian", "status": "active"})
}

func actOnVolume(_ *http.Request, volume, body object) (object, *refusal) {
	switch {
	case body["os-extend"] != nil:
		volume["size"] = body.Object("os-extend")["new_size"]
	case body["os-retype"] != nil:
		volume["volume_type"] = body.Object("os-retype")["new_type"]
	case body["os-update_readonly_flag"] != nil && volume["status"] != "available":
		return nil, refuse(http.StatusBadRequest, "Invalid volume: its status must be available.")
	case body["os-update_readonly_flag"] != nil:
		volume.Child("metadata")["readonly"] = body.Object("os-update_readonly_flag").Text("readonly")
	default:
		return nil, refuse(http.StatusBadRequest, "There is no such action")
	}
	return nil, nil
}

func attach(volume, server object, device string) {
	volume["status"], volume["attachments"] = "in-use", []any{map[string]any{"server_id": server.ID(), "device": device}}
}

func detach(volume object) { volume["status"], volume["attachments"] = "available", []any{} }

func attachedTo(volume, server object) bool { return cloud.AttachmentOf(volume, server.ID()) != nil }
