tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/3.4/types.yaml
  - http://www.getcloudify.org/spec/openstack-plugin/1.4/plugin.yaml
  - inputs.yaml

dsl_definitions:
  - &blank {username: '', password: '', tenant_name: '', auth_url: ''}

node_templates:
  external:
    type: cloudify.openstack.nodes.Network
    properties: {use_external_resource: true, resource_id: {get_input: external}}

  network:
    type: cloudify.openstack.nodes.Network
    properties: {resource_id: {get_input: name}, openstack_config: *blank}

  router:
    type: cloudify.openstack.nodes.Router
    relationships:
      - {type: cloudify.relationships.connected_to, target: external}

  subnet:
    type: cloudify.openstack.nodes.Subnet
    properties:
      subnet: {ip_version: 4, cidr: {get_input: cidr}}
    relationships:
      - {type: cloudify.relationships.contained_in, target: network}
      - {type: cloudify.openstack.subnet_connected_to_router, target: router}

  web:
    type: cloudify.openstack.nodes.SecurityGroup
    properties:
      description: Lets the web in
      disable_default_egress_rules: true
      rules:
        - {port: 80}
        - {port: 80, remote_ip_prefix: 0.0.0.0/0}
        - {port: 53, protocol: udp, remote_group_node: web}

  admin:
    type: cloudify.openstack.nodes.SecurityGroup
    properties:
      rules: [{port: 22}]

  port:
    type: cloudify.openstack.nodes.Port
    relationships:
      - {type: cloudify.relationships.contained_in, target: network}
      - {type: cloudify.relationships.depends_on, target: subnet}
      - {type: cloudify.openstack.port_connected_to_security_group, target: web}

  address:
    type: cloudify.openstack.nodes.FloatingIP
    properties:
      floatingip: {floating_network_name: {get_input: external}}

  key:
    type: cloudify.openstack.nodes.KeyPair
    properties:
      private_key_path: {concat: [{get_input: folder}, /my keys/clé.pem]}

  server:
    type: cloudify.openstack.nodes.Server
    properties:
      agent_config: {install_method: none}
      image: {get_input: image}
      flavor: {get_input: flavor}
      management_network_name: {get_input: name}
      server: {resource_id: not its name, meta: {tier: 1}, userdata: "#!/bin/sh\necho héllo\n"}
    relationships:
      - {type: cloudify.openstack.server_connected_to_port, target: port}
      - {type: cloudify.openstack.server_connected_to_floating_ip, target: address}
      - {type: cloudify.openstack.server_connected_to_security_group, target: admin}
      - {type: cloudify.openstack.server_connected_to_keypair, target: key}

  volume:
    type: cloudify.openstack.nodes.Volume
    properties:
      volume: {size: 1}
    relationships:
      - {type: cloudify.openstack.volume_attached_to_server, target: server}
