# Block storage.

OS::Cinder::Volume:
  checked: true
  snapshots: true
  attributes: [availability_zone, size, snapshot_id, display_name, display_description, volume_type, metadata, source_volid, status, created_at, bootable, metadata_values, encrypted, attachments, attachments_list, multiattach]
  properties:
    availability_zone: string
    size: {type: integer, range: {min: 1}}
    snapshot_id: {type: string, custom_constraint: cinder.snapshot}
    backup_id: {type: string, custom_constraint: cinder.backup}
    name: string
    description: string
    volume_type: {type: string, custom_constraint: cinder.vtype}
    metadata: {type: map, default: {}}
    image: {type: string, custom_constraint: glance.image, was: imageRef}
    source_volid: {type: string, custom_constraint: cinder.volume}
    scheduler_hints: map
    read_only: boolean
    multiattach: {type: boolean, default: false}

OS::Cinder::VolumeAttachment:
  checked: true
  properties:
    instance_uuid: {type: string, required: true}
    volume_id: {type: string, required: true, custom_constraint: cinder.volume}
    mountpoint: string

OS::Cinder::VolumeType:
  checked: true
  properties:
    name: {type: string, required: true}
    metadata: map
    is_public: {type: boolean, default: true}
    description: string
    projects: {type: list, default: [], items: {type: string, custom_constraint: keystone.project}}

OS::Cinder::EncryptedVolumeType:
  checked: true
  properties:
    volume_type: {type: string, required: true, custom_constraint: cinder.vtype}
    provider: {type: string, required: true}
    control_location: {type: string, default: front-end, allowed_values: [front-end, back-end]}
    cipher: {type: string, allowed_values: [aes-xts-plain64, aes-cbc-essiv]}
    key_size: integer
