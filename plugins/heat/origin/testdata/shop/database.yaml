heat_template_version: 2018-08-31
parameters:
  image: {type: string}
  flavor: {type: string}
  external: {type: string}
  network: {type: string}
  tags: {type: comma_delimited_list, hidden: true}
  pin: {type: number, hidden: true}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{network: {get_param: network}}]
      metadata: {pin: {get_param: pin}, tags: {list_join: [" ", {get_param: tags}]}, size: {get_attr: [disk, size]}}
      user_data_format: SOFTWARE_CONFIG
  disk:
    type: OS::Cinder::Volume
    deletion_policy: Snapshot
    properties: {size: 1}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: disk}}
  address:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: {get_param: external}
      port_id: {get_attr: [server, addresses, {get_param: network}, -1, port]}
  script:
    type: OS::Heat::SoftwareConfig
    properties: {group: script, config: "true"}
  setup:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {get_resource: server}
      config: {get_resource: script}
      actions: [CREATE, UPDATE, DELETE]
      signal_transport: NO_SIGNAL
  everywhere:
    type: OS::Heat::SoftwareDeploymentGroup
    properties: {servers: {one: {get_resource: server}}, config: {get_resource: script}, signal_transport: NO_SIGNAL}
outputs:
  address: {value: {get_attr: [address, floating_ip_address]}}
