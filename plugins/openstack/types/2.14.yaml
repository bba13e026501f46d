# What the late 2.x versions do differently.

relationships:
  cloudify.openstack.subnet_connected_to_router:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        postconfigure: openstack.neutron_plugin.router.connect_subnet
        unlink: openstack.neutron_plugin.router.disconnect_subnet
