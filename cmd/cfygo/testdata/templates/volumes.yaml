heat_template_version: 2018-08-31
resources:
  root:
    type: OS::Cinder::Volume
    properties: {size: 1, image: cirros}
  data:
    type: OS::Cinder::Volume
    properties: {size: 2, description: the data, metadata: {tier: gold}}
  server:
    type: OS::Nova::Server
    properties:
      flavor: m1.tiny
      user_data_format: RAW
      networks: [{allocate_network: none}]
      block_device_mapping_v2: [{volume_id: {get_resource: root}}]
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: data}}
outputs:
  facts: {value: [{get_attr: [data, size]}, {get_attr: [root, bootable]}, {get_attr: [data, display_description]}, {get_attr: [data, metadata_values, tier]}]}
