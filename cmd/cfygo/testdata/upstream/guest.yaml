# A server that $GUEST_USER can log in to, at the address of the node "address", with the secret guest_private.
imports: [cloudify/types/types.yaml, "plugin:cloudify-openstack-plugin"]
inputs: {image: {}, flavor: {}, user: {}, network: {}, external: {}}
node_templates:
  network:
    type: cloudify.nodes.openstack.Network
    properties: {use_external_resource: true, resource_config: {name: {get_input: network}}}
  external:
    type: cloudify.nodes.openstack.Network
    properties: {use_external_resource: true, resource_config: {name: {get_input: external}}}
  key:
    type: cloudify.nodes.openstack.KeyPair
    properties: {resource_config: {public_key: {get_secret: guest_public}}}
  firewall:
    type: cloudify.nodes.openstack.SecurityGroup
    properties:
      security_group_rules: [{direction: ingress, protocol: tcp, port_range_min: 22, port_range_max: 22}]
  address:
    type: cloudify.nodes.openstack.FloatingIP
    relationships: [{type: cloudify.relationships.connected_to, target: external}]
  port:
    type: cloudify.nodes.openstack.Port
    relationships:
      - {type: cloudify.relationships.connected_to, target: network}
      - {type: cloudify.relationships.openstack.port_connected_to_security_group, target: firewall}
      - {type: cloudify.relationships.openstack.port_connected_to_floating_ip, target: address}
  server:
    type: cloudify.nodes.openstack.Server
    properties: {agent_config: {install_method: none}, image: {get_input: image}, flavor: {get_input: flavor}}
    relationships:
      - {type: cloudify.relationships.openstack.server_connected_to_port, target: port}
      - {type: cloudify.relationships.openstack.server_connected_to_keypair, target: key}
