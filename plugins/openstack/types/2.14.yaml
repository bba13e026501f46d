# What the late 2.x versions do differently.

relationships:
  cloudify.openstack.port_connected_to_security_group:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.neutron_plugin.port.connect_security_group
        unlink: openstack.neutron_plugin.port.disconnect_security_group
  cloudify.openstack.server_connected_to_port:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.neutron_plugin.port.attach
        unlink: openstack.neutron_plugin.port.detach
  cloudify.openstack.subnet_connected_to_router:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        postconfigure: openstack.neutron_plugin.router.connect_subnet
        unlink: openstack.neutron_plugin.router.disconnect_subnet
