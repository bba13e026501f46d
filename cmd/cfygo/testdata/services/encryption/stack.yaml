heat_template_version: 2021-04-16
parameters:
  edited: {type: boolean, default: false}
conditions:
  edited: {get_param: edited}
resources:
  type: {type: OS::Cinder::VolumeType, properties: {name: hs-encrypted}}
  encryption:
    type: OS::Cinder::EncryptedVolumeType
    properties:
      volume_type: {get_resource: type}
      provider: luks
      cipher: aes-xts-plain64
      key_size: {if: [edited, 256, 512]}
      control_location: {if: [edited, back-end, front-end]}
outputs:
  same_id: {value: {yaql: {expression: '$.data[0] = $.data[1]', data: [{get_resource: type}, {get_resource: encryption}]}}}
  size: {value: {get_attr: [encryption, show, key_size]}}
