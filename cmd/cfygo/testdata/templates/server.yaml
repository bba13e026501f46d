heat_template_version: 2018-08-31
parameters:
  image: {type: string, default: cirros, constraints: [custom_constraint: glance.image]}
resources:
  net: {type: "OS::Neutron::Net"}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.6.0/24}
  key:
    type: OS::Nova::KeyPair
    properties:
      name: {list_join: ['-', [{get_param: "OS::stack_name"}, key]]}
      public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBnqn9lpLtXr7gt5tH23fnlJl0VLDl7YW9aljNIRwi3C
  group: {type: "OS::Neutron::SecurityGroup"}
  apart:
    type: OS::Nova::ServerGroup
    properties: {policies: [soft-anti-affinity]}
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: m1.tiny
      key_name: {get_resource: key}
      security_groups: [{get_resource: group}]
      networks: [{network: {get_resource: net}, fixed_ip: 10.61.6.10}]
      metadata: {role: web, replicas: 3, peers: [a, b]}
      tags: [blue]
      config_drive: true
      scheduler_hints: {group: {get_resource: apart}}
      user_data_format: RAW
      user_data: "#!/bin/sh\n"
outputs:
  facts:
    value:
      - get_attr: [server, first_address]
      - get_attr: [server, networks, {get_resource: net}, 0]
      - get_attr: [server, addresses, {get_attr: [net, name]}, 0, addr]
      - get_attr: [server, addresses, {get_resource: net}, 0, subnets, 0, cidr]
      - get_attr: [server, addresses, {get_resource: net}, 0, network, mtu]
      - get_attr: [server, tags]
