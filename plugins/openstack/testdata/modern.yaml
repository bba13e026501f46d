tosca_definitions_version: cloudify_dsl_1_3

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-openstack-plugin?version= >=3.2.0
  - inputs.yaml

node_templates:
  external:
    type: cloudify.nodes.openstack.Network
    properties:
      use_external_resource: true
      resource_config: {name: {get_input: external}}

  network:
    type: cloudify.nodes.openstack.Network
    properties:
      resource_config: {name: {get_input: name}, kwargs: {description: Made by a test}}

  router:
    type: cloudify.nodes.openstack.Router
    relationships:
      - {type: cloudify.relationships.connected_to, target: external}

  subnet:
    type: cloudify.nodes.openstack.Subnet
    properties:
      resource_config: {ip_version: 4, cidr: {get_input: cidr}, enable_dhcp: true}
    relationships:
      - {type: cloudify.relationships.contained_in, target: network}
      - {type: cloudify.relationships.openstack.subnet_connected_to_router, target: router}

  web:
    type: cloudify.nodes.openstack.SecurityGroup
    properties:
      security_group_rules:
        - {direction: ingress, protocol: tcp, port_range_min: 80, port_range_max: 80, remote_ip_prefix: 0.0.0.0/0}

  ping:
    type: cloudify.nodes.openstack.SecurityGroupRule
    properties:
      resource_config: {direction: ingress, protocol: icmp}
    relationships:
      - {type: cloudify.relationships.connected_to, target: web}

  admin:
    type: cloudify.nodes.openstack.SecurityGroup

  address:
    type: cloudify.nodes.openstack.FloatingIP
    relationships:
      - {type: cloudify.relationships.connected_to, target: external}

  port:
    type: cloudify.nodes.openstack.Port
    relationships:
      - {type: cloudify.relationships.contained_in, target: network}
      - {type: cloudify.relationships.openstack.port_connected_to_subnet, target: subnet}
      - {type: cloudify.relationships.openstack.port_connected_to_security_group, target: web}
      - {type: cloudify.relationships.openstack.port_connected_to_floating_ip, target: address}

  key:
    type: cloudify.nodes.openstack.KeyPair

  spread:
    type: cloudify.nodes.openstack.ServerGroup
    properties:
      resource_config: {policies: [soft-anti-affinity]}

  server:
    type: cloudify.nodes.openstack.Server
    properties:
      agent_config: {install_method: none}
      image: {get_input: image}
      flavor: {get_input: flavor}
      use_public_ip: true
      resource_config: {name: {concat: [{get_input: name}, " wéb (1)+[a]"]}, description: Serves pages, metadata: {tier: web}}
    relationships:
      - {type: cloudify.relationships.openstack.server_connected_to_port, target: port}
      - {type: cloudify.relationships.openstack.server_connected_to_security_group, target: admin}
      - {type: cloudify.relationships.openstack.server_connected_to_keypair, target: key}
      - {type: cloudify.relationships.openstack.server_connected_to_server_group, target: spread}

  second_port:
    type: cloudify.nodes.openstack.Port
    relationships:
      - {type: cloudify.relationships.contained_in, target: network}
      - {type: cloudify.relationships.openstack.port_connected_to_server, target: server}

  volume:
    type: cloudify.nodes.openstack.Volume
    properties:
      resource_config: {size: 1}
    relationships:
      - {type: cloudify.relationships.openstack.volume_attached_to_server, target: server}
