package lower

import (
	"math"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// volume makes a BlockStorage, or finds the one that its volume_id names.
func (l cloud) volume(n *node) {
	p := n.Properties
	if id := nonEmpty(p["volume_id"]); id != nil {
		n.resource = l.part(n, "volume", "OS::Cinder::Volume", map[string]any{})
		n.resource.Operations[lifecycle+"create"].Inputs["external_id"] = id
		delete(n.resource.Operations, lifecycle+"delete")
	} else {
		properties := map[string]any{"name": p["name"], "snapshot_id": p["snapshot_id"]}
		if size := l.bytes(n, p, "size"); size > 0 || p["snapshot_id"] == nil {
			properties["size"] = max(int64(math.Ceil(size/(1<<30))), 1)
		}
		n.resource = l.part(n, "volume", "OS::Cinder::Volume", properties)
	}
	n.published["volume_id"] = idOf(n.resource)
}

// attachments returns the relationships by which a node has volumes of the cloud.
func (l cloud) attachments(n *node) []service.Relationship {
	return slices.DeleteFunc(slices.Clone(n.Relationships), func(r service.Relationship) bool {
		return !r.Types.Is(attachesTo) || !l.byID[r.Target].ours(volumeType)
	})
}

// placeOf returns where a volume is to be mounted and as which device it is to appear. Either may be nil.
func placeOf(r service.Relationship) (location, device any) {
	location, device = nonEmpty(r.Properties["location"]), nonEmpty(r.Properties["device"])
	if text, _ := location.(string); !strings.HasPrefix(text, "/dev/") {
		return location, device
	} else if device == nil {
		device = location
	}
	return nil, device
}

// mountsOf leaves out a volume whose relationship has operations, as those are for mounting it.
func (l cloud) mountsOf(compute *node) (mounts []any) {
	for _, r := range l.attachments(compute) {
		location, _ := placeOf(r)
		if location == nil || len(r.Operations) > 0 {
			continue
		}
		if text, known := value.Reveal(location).(string); known && (!strings.HasPrefix(text, "/") || text == "/") {
			l.obstacle(r.Pos, "the location of %q must be the absolute path of a folder other than /", r.Target)
		}
		mounts = append(mounts, map[string]any{"volume": idOf(l.byID[r.Target].resource), "location": location})
	}
	return mounts
}

func (l cloud) attach(m *machine) {
	for _, r := range l.attachments(m.compute) {
		volume := l.byID[r.Target]
		_, device := placeOf(r)
		l.within(m, "attachment."+string(volume.ID), "OS::Cinder::VolumeAttachment", map[string]any{
			"instance_uuid": idOf(m.compute.resource), "volume_id": idOf(volume.resource), "mountpoint": device,
		})
		if device != nil {
			m.compute.published[service.RelationshipAttribute(r.Requirement, "device")] = device
		}
		if volume.attachedTo != nil {
			l.obstacle(r.Pos, "the volume %q is attached to %q already, and can be on one server only",
				volume.ID, volume.attachedTo.ID)
			continue
		}
		volume.attachedTo = m.compute
		m.copied, m.attached = append(m.copied, volume.resource), append(m.attached, volume)
	}
}

func (l cloud) checkAttachments(n *node) {
	if n.isMachine() && n.machine.server != nil {
		return
	}
	for _, r := range l.attachments(n) {
		if len(r.Operations) == 0 {
			l.obstacle(r.Pos, "the volume %q cannot be attached to %q, which is no server that cfy-go makes", r.Target, n.ID)
		}
	}
}
