heat_template_version: 2018-08-31
description: The second edition replaces, moves, adds and removes. With doomed, an update fails at its very end.
parameters:
  edition: {type: string, default: first}
  doomed: {type: boolean, default: false}
conditions:
  first: {equals: [{get_param: edition}, first]}
  second: {not: first}
resources:
  net: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.1.0.0/24}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: external}}}
  inside: {type: OS::Neutron::RouterInterface, properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}}
  # The successor of this port takes its address, and the floating IP.
  front:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: net}
      mac_address: {if: [first, 'fa:16:3e:00:00:01', 'fa:16:3e:00:00:02']}
      fixed_ips: [{subnet: {get_resource: subnet}, ip_address: 10.1.0.10}]
  address:
    type: OS::Neutron::FloatingIP
    depends_on: inside
    properties: {floating_network: external, port_id: {get_resource: front}}
  back: {type: OS::Neutron::Port, properties: {network: {get_resource: net}, fixed_ips: [{ip_address: 10.1.0.11}]}}
  # The successor of this server takes a port, an address and a volume.
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      user_data_format: RAW
      user_data: {get_param: edition}
      networks: [{port: {get_resource: back}}, {subnet: {get_resource: subnet}, fixed_ip: 10.1.0.12}]
  volume: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {volume_id: {get_resource: volume}, instance_uuid: {get_resource: server}}
  going: {type: OS::Cinder::Volume, condition: first, properties: {size: 1}}
  coming: {type: OS::Cinder::Volume, condition: second, properties: {size: 1}}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {if: [first, 2, 1]}
      resource_def: {type: OS::Neutron::Subnet, properties: {network: {get_resource: spare}, cidr: {if: [first, '10.2.%index%.0/24', '10.3.%index%.0/24']}}}
  spare: {type: OS::Neutron::Net}
  gate:
    type: OS::Heat::TestResource
    depends_on: [address, attachment, going, coming, group]
    properties: {fail: {get_param: doomed}}
outputs:
  ids:
    value:
      - {get_resource: server}
      - {get_resource: front}
      - {get_attr: [address, floating_ip_address]}
      - {get_attr: [group, refs]}
      - {if: [first, {get_resource: going}, {get_resource: coming}]}
  wiring:
    value:
      - {get_attr: [address, port_id]}
      - {get_attr: [front, fixed_ips]}
      - {get_attr: [back, device_id]}
      - {get_attr: [volume, attachments_list, 0, server_id]}
