package openstacktest

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func addStorage(c *Cloud) {
	volumes := &table{
		path: "/volume/v3/volumes", one: "volume", many: "volumes",
		defaults: object{
			"status": "creating", "availability_zone": "nova", "attachments": []any{},
			"volume_type": "__DEFAULT__", "encrypted": false, "multiattach": false,
		},
	}
	volumes.creating = func(volume object) *refusal {
		volume["bootable"] = volume["imageRef"] != nil
		c.later(func() { volume["status"] = "available" })
		return nil
	}
	volumes.deleting = func(volume object) *refusal {
		snapshots := c.tables["snapshots"].where("volume_id", volume.ID())
		if volume["status"] != "available" && volume["status"] != "error" || len(snapshots) > 0 {
			return refuse(http.StatusBadRequest,
				"Invalid volume: its status must be available or error, and it must not be attached.")
		}
		volume["status"] = "deleting"
		c.later(func() { volumes.remove(volume) })
		return nil
	}
	c.define(volumes)
	c.handleField(volumes, "metadata")
	c.handleItem("POST", volumes, "/metadata", func(_ *http.Request, volume, body object) (object, *refusal) {
		maps.Copy(volume.Child("metadata"), body.Object("metadata"))
		return body, nil
	})
	c.handleItem("POST", volumes, "/action", actOnVolume)
	c.define(&table{path: "/volume/v3/snapshots", one: "snapshot", many: "snapshots"})
	addBackups(c, volumes)
	c.define(&table{path: "/volume/v3/types", one: "volume_type", many: "volume_types"})

	images := c.define(&table{
		path: "/image/v2/images", many: "images", defaults: object{"status": "queued", "os_hidden": false},
	})
	images.deleting = func(image object) *refusal {
		if image.Flag("protected") {
			return refuse(http.StatusForbidden, "Image %s is protected and cannot be deleted.", image.ID())
		}
		images.remove(image)
		return nil
	}
	images.listing = listImages
	c.handleItem("PATCH", images, "", func(_ *http.Request, image, body object) (object, *refusal) {
		for _, change := range body.Objects("patch") {
			image[strings.TrimPrefix(change.Text("path"), "/")] = change["value"]
			if change["op"] == "remove" {
				delete(image, strings.TrimPrefix(change.Text("path"), "/"))
			}
		}
		return image, nil
	})
	c.handleItem("PUT", images, "/file", func(_ *http.Request, image, _ object) (object, *refusal) {
		image["status"] = "active"
		return nil, nil
	})
	c.add(images, object{"name": "cirros", "status": "active"})
	c.add(images, object{"name": "debian", "status": "active"})
}

func listImages(query url.Values) *refusal {
	query.Set("os_hidden", map[bool]string{true: "true", false: "False"}[query.Has("os_hidden")])
	if operator, name, found := strings.Cut(query.Get("name"), ":"); found && operator != "eq" {
		return refuse(http.StatusBadRequest, "Unable to filter by unknown operator '%s'.", operator)
	} else if found {
		query.Set("name", name)
	}
	return nil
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

func detach(volume object) {
	volume["status"], volume["attachments"] = "available", []any{}
	delete(volume, shelvedWith)
}

func attachedTo(volume, server object) bool {
	return cloud.AttachmentOf(volume, server.ID()) != nil || volume[shelvedWith] == server.ID()
}
