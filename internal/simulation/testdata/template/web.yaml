heat_template_version: 2018-08-31

parameters:
  edition: {type: string}
  network: {type: string}
  rules: {type: string}
  key: {type: string}
  spread: {type: string}
  flavor: {type: string}
  pool: {type: string}

resources:
  port:
    type: OS::Neutron::Port
    properties: {name: shop, network: {get_param: network}, security_groups: [{get_param: rules}]}
  address:
    type: OS::Neutron::FloatingIP
    properties: {floating_network: external}
  association:
    type: OS::Neutron::FloatingIPAssociation
    properties: {floatingip_id: {get_resource: address}, port_id: {get_resource: port}}
  server:
    type: OS::Nova::Server
    properties:
      name: shop
      image: cirros
      flavor: {get_param: flavor}
      key_name: {get_param: key}
      scheduler_hints: {group: {get_param: spread}}
      networks: [{port: {get_resource: port}}]
      user_data_format: RAW
      user_data: {get_param: edition}
  volume:
    type: OS::Cinder::Volume
    properties: {name: shop, size: 1}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: volume}}
  member:
    type: OS::Octavia::PoolMember
    properties: {pool: {get_param: pool}, address: {get_attr: [port, fixed_ips, 0, ip_address]}, protocol_port: 80}
