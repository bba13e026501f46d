package heat

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func storageTypes() map[string]*cloudType {
	return map[string]*cloudType{
		"OS::Cinder::Volume": {
			kind: cloud.Volume,
			refs: kinds{
				"image": cloud.Image, "source_volid": cloud.Volume, "snapshot_id": cloud.Snapshot, "volume_type": cloud.VolumeType,
			},
			names:   names{"image": "imageRef", "scheduler_hints": "OS-SCH-HNT:scheduler_hints", "read_only": ""},
			refused: []string{"backup_id", "multiattach"},
			check: func(p cloud.Object) error {
				if !value.Truthy(p["size"]) && !value.Truthy(p["snapshot_id"]) && !value.Truthy(p["source_volid"]) {
					return errors.New("a volume needs a size, a snapshot_id or a source_volid")
				}
				return nil
			},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				body["metadata"] = textValues(body.Object("metadata"))
				return nil
			},
			finish: func(ctx context.Context, s *step, found cloud.Object) error {
				return s.Updates().SetReadOnly(ctx, found, s.Properties.Flag("read_only"))
			},
			publish: publishVolume,
		},
		"OS::Cinder::VolumeAttachment":    attachmentType("volume_id", "instance_uuid", "mountpoint"),
		"OS::Cinder::EncryptedVolumeType": {refs: kinds{"volume_type": cloud.VolumeType}, links: encryptionLinks},
		"OS::Cinder::VolumeType": {
			kind: cloud.VolumeType, refs: kinds{"projects": cloud.Project},
			names: names{"metadata": "extra_specs", "is_public": "os-volume-type-access:is_public", "projects": ""},
			check: func(p cloud.Object) error {
				if p["is_public"] == true && len(p.List("projects")) > 0 {
					return errors.New("a public volume type cannot have projects")
				}
				return nil
			},
			finish: func(ctx context.Context, s *step, found cloud.Object) error {
				properties, err := s.resolved(ctx)
				if err != nil {
					return err
				}
				return s.Updates().Admit(ctx, cloud.VolumeType, found, properties.List("projects"))
			},
			prepare: func(_ context.Context, _ *step, body cloud.Object) error {
				body["extra_specs"] = textValues(body.Object("extra_specs"))
				return nil
			},
		},
	}
}

func encryptionLinks(ctx context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
	specs := cloud.Object{}
	for _, name := range []string{"provider", "control_location", "cipher", "key_size"} {
		specs[name] = p[name]
	}
	link, err := s.Links().Encryption(ctx, p.Text("volume_type"), specs)
	s.runtime[plan.ResourceID], s.runtime["show"] = p["volume_type"], value.CloneMap(specs)
	return []cloud.Link{link}, err
}

// publishVolume gives most attributes as text, as Heat does.
func publishVolume(_ context.Context, s *step, found cloud.Object) error {
	metadata := cloud.WithoutMark(found.Object("metadata"))
	for _, name := range []string{"size", "encrypted", "multiattach", "attachments", "snapshot_id", "source_volid"} {
		s.runtime[name] = value.Text(found[name])
	}
	s.runtime["display_name"], s.runtime["display_description"] = found["name"], found["description"]
	s.runtime["metadata"] = value.SpacedJSON(metadata)
	s.runtime["metadata_values"] = metadata
	s.runtime["attachments_list"] = found["attachments"]
	return nil
}

// attachmentType takes the names of its three properties.
func attachmentType(volume, server, device string) *cloudType {
	return &cloudType{
		refs: kinds{volume: cloud.Volume, server: cloud.Server},
		links: func(_ context.Context, s *step, p, _ cloud.Object) ([]cloud.Link, error) {
			s.runtime[plan.ResourceID] = p[volume]
			return []cloud.Link{cloud.Attachment(p.Text(volume), p.Text(server), p.Text(device))}, nil
		},
	}
}
