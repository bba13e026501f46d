# The types of versions 1.x and 2.x.

dsl_definitions:
  - &any {required: false}
  - &mapping {default: {}}
  - &list {default: []}
  - &blank {default: ''}
  - &off {type: boolean, default: false}
  - &on {type: boolean, default: true}
  - &resource
    use_external_resource: *off
    create_if_missing: *off
    resource_id: *blank
    openstack_config: *mapping

plugins:
  openstack: {executor: central_deployment_agent, package_name: cloudify-openstack-plugin}

node_types:
  cloudify.openstack.nodes.Server:
    derived_from: cloudify.nodes.Compute
    properties:
      <<: *resource
      server: *mapping
      image: *blank
      flavor: *blank
      management_network_name: *blank
      use_password: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.server.create
        start:
          implementation: openstack.nova_plugin.server.start
          inputs: {start_retry_interval: {type: integer, default: 30}}
        stop: openstack.nova_plugin.server.stop
        delete: openstack.nova_plugin.server.delete
        update: openstack.nova_plugin.server.converge
        heal: openstack.nova_plugin.server.heal
        check_drift: openstack.nova_plugin.server.check_drift
        reboot:
          implementation: openstack.nova_plugin.server.reboot
          inputs: {reboot_type: {default: soft}}
      cloudify.interfaces.validation:
        creation: openstack.nova_plugin.server.creation_validation
        check_status: openstack.nova_plugin.server.check_status
      cloudify.interfaces.operations:
        list: openstack.nova_plugin.server.list_servers
      cloudify.interfaces.freeze:
        suspend: openstack.nova_plugin.server.freeze_suspend
        resume: openstack.nova_plugin.server.freeze_resume
      cloudify.interfaces.snapshot:
        create: openstack.nova_plugin.server.snapshot_create
        apply: openstack.nova_plugin.server.snapshot_apply
        delete: openstack.nova_plugin.server.snapshot_delete

  cloudify.openstack.nodes.WindowsServer:
    derived_from: cloudify.openstack.nodes.Server
    properties:
      use_password: *on
      os_family: {default: windows}
      agent_config: {type: cloudify.datatypes.AgentConfig, default: {port: 5985}}

  cloudify.openstack.nodes.KeyPair:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      keypair: *mapping
      private_key_path: {type: string}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.keypair.create
        delete: openstack.nova_plugin.keypair.delete
        update: openstack.nova_plugin.keypair.converge
        heal: openstack.nova_plugin.keypair.heal
        check_drift: openstack.nova_plugin.keypair.check_drift
      cloudify.interfaces.validation:
        creation: openstack.nova_plugin.keypair.creation_validation
        check_status: openstack.nova_plugin.keypair.check_status
      cloudify.interfaces.operations:
        list: openstack.nova_plugin.keypair.list_keypairs

  cloudify.openstack.nodes.Network:
    derived_from: cloudify.nodes.Network
    properties:
      <<: *resource
      network: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.network.create
        delete: openstack.neutron_plugin.network.delete
        update: openstack.neutron_plugin.network.converge
        heal: openstack.neutron_plugin.network.heal
        check_drift: openstack.neutron_plugin.network.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.network.creation_validation
        check_status: openstack.neutron_plugin.network.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.network.list_networks

  cloudify.openstack.nodes.Subnet:
    derived_from: cloudify.nodes.Subnet
    properties:
      <<: *resource
      subnet: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.subnet.create
        delete: openstack.neutron_plugin.subnet.delete
        update: openstack.neutron_plugin.subnet.converge
        heal: openstack.neutron_plugin.subnet.heal
        check_drift: openstack.neutron_plugin.subnet.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.subnet.creation_validation
        check_status: openstack.neutron_plugin.subnet.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.subnet.list_subnets

  cloudify.openstack.nodes.Router:
    derived_from: cloudify.nodes.Router
    properties:
      <<: *resource
      router: *mapping
      external_network: *blank
      default_to_managers_external_network: *on
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.router.create
        delete: openstack.neutron_plugin.router.delete
        update: openstack.neutron_plugin.router.converge
        heal: openstack.neutron_plugin.router.heal
        check_drift: openstack.neutron_plugin.router.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.router.creation_validation
        check_status: openstack.neutron_plugin.router.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.router.list_routers
        update: openstack.neutron_plugin.router.update

  cloudify.openstack.nodes.Routes:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      routes: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.router.add_routes
        delete: openstack.neutron_plugin.router.delete_routes
        update: openstack.neutron_plugin.router.converge
        heal: openstack.neutron_plugin.router.heal
        check_drift: openstack.neutron_plugin.router.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.neutron_plugin.router.check_status

  cloudify.openstack.nodes.Port:
    derived_from: cloudify.nodes.Port
    properties:
      <<: *resource
      port: *mapping
      fixed_ip: *blank
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.port.create
        delete: openstack.neutron_plugin.port.delete
        update: openstack.neutron_plugin.port.converge
        heal: openstack.neutron_plugin.port.heal
        check_drift: openstack.neutron_plugin.port.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.port.creation_validation
        check_status: openstack.neutron_plugin.port.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.port.list_ports

  cloudify.openstack.nodes.FloatingIP:
    derived_from: cloudify.nodes.VirtualIP
    properties:
      <<: *resource
      floatingip: *mapping
      allow_reallocation: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.floatingip.create
        delete: openstack.neutron_plugin.floatingip.delete
        update: openstack.neutron_plugin.floatingip.converge
        heal: openstack.neutron_plugin.floatingip.heal
        check_drift: openstack.neutron_plugin.floatingip.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.floatingip.creation_validation
        check_status: openstack.neutron_plugin.floatingip.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.floatingip.list_floatingips

  cloudify.openstack.nodes.SecurityGroup:
    derived_from: cloudify.nodes.SecurityGroup
    properties:
      <<: *resource
      security_group: *mapping
      description: *blank
      rules: *list
      disable_default_egress_rules: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.security_group.create
        delete: openstack.neutron_plugin.security_group.delete
        update: openstack.neutron_plugin.security_group.converge
        heal: openstack.neutron_plugin.security_group.heal
        check_drift: openstack.neutron_plugin.security_group.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.security_group.creation_validation
        check_status: openstack.neutron_plugin.security_group.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.security_group.list_security_groups

  cloudify.openstack.nodes.RBACPolicy:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      rbac_policy: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.neutron_plugin.rbac_policy.create
        delete: openstack.neutron_plugin.rbac_policy.delete
        update: openstack.neutron_plugin.rbac_policy.converge
        heal: openstack.neutron_plugin.rbac_policy.heal
        check_drift: openstack.neutron_plugin.rbac_policy.check_drift
      cloudify.interfaces.validation:
        creation: openstack.neutron_plugin.rbac_policy.creation_validation
        check_status: openstack.neutron_plugin.rbac_policy.check_status
      cloudify.interfaces.operations:
        list: openstack.neutron_plugin.rbac_policy.list_rbac_policies
        find_and_delete: openstack.neutron_plugin.rbac_policy.find_and_delete

  cloudify.openstack.nodes.Volume:
    derived_from: cloudify.nodes.Volume
    properties:
      <<: *resource
      volume: *mapping
      device_name: {default: auto}
      boot: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create:
          implementation: openstack.cinder_plugin.volume.create
          inputs: {status_attempts: {type: integer, default: 20}, status_timeout: {type: integer, default: 15}}
        delete: openstack.cinder_plugin.volume.delete
        update: openstack.cinder_plugin.volume.converge
        heal: openstack.cinder_plugin.volume.heal
        check_drift: openstack.cinder_plugin.volume.check_drift
      cloudify.interfaces.validation:
        creation: openstack.cinder_plugin.volume.creation_validation
        check_status: openstack.cinder_plugin.volume.check_status
      cloudify.interfaces.operations:
        list: openstack.cinder_plugin.volume.list_volumes
      cloudify.interfaces.snapshot:
        create: openstack.cinder_plugin.volume.snapshot_create
        apply: openstack.cinder_plugin.volume.snapshot_apply
        delete: openstack.cinder_plugin.volume.snapshot_delete

  cloudify.openstack.nodes.Image:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      image: *mapping
      image_url: *blank
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.glance_plugin.image.create
        start:
          implementation: openstack.glance_plugin.image.start
          inputs: {start_retry_interval: {type: integer, default: 30}}
        delete: openstack.glance_plugin.image.delete
        update: openstack.glance_plugin.image.converge
        heal: openstack.glance_plugin.image.heal
        check_drift: openstack.glance_plugin.image.check_drift
      cloudify.interfaces.validation:
        creation: openstack.glance_plugin.image.creation_validation
        check_status: openstack.glance_plugin.image.check_status
      cloudify.interfaces.operations:
        list: openstack.glance_plugin.image.list_images
        update: openstack.glance_plugin.image.update

  cloudify.openstack.nodes.Flavor:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      flavor: *mapping
      extra_specs: *mapping
      tenants: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.flavor.create
        delete: openstack.nova_plugin.flavor.delete
        update: openstack.nova_plugin.flavor.converge
        heal: openstack.nova_plugin.flavor.heal
        check_drift: openstack.nova_plugin.flavor.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.nova_plugin.flavor.check_status
      cloudify.interfaces.operations:
        list: openstack.nova_plugin.flavor.list_flavors

  cloudify.openstack.nodes.ServerGroup:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      server_group: *mapping
      policy: {type: string}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.server_group.create
        delete: openstack.nova_plugin.server_group.delete
        update: openstack.nova_plugin.server_group.converge
        heal: openstack.nova_plugin.server_group.heal
        check_drift: openstack.nova_plugin.server_group.check_drift
      cloudify.interfaces.validation:
        creation: openstack.nova_plugin.server_group.creation_validation
        check_status: openstack.nova_plugin.server_group.check_status
      cloudify.interfaces.operations:
        list: openstack.nova_plugin.server_group.list_servergroups

  cloudify.openstack.nodes.HostAggregate:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      aggregate: *mapping
      hosts: *any
      metadata: *any
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.host_aggregate.create
        delete: openstack.nova_plugin.host_aggregate.delete
        update: openstack.nova_plugin.host_aggregate.converge
        heal: openstack.nova_plugin.host_aggregate.heal
        check_drift: openstack.nova_plugin.host_aggregate.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.nova_plugin.host_aggregate.check_status
      cloudify.interfaces.operations:
        list: openstack.nova_plugin.host_aggregate.list_host_aggregates
        update: openstack.nova_plugin.host_aggregate.update
        add_hosts: openstack.nova_plugin.host_aggregate.add_hosts
        remove_hosts: openstack.nova_plugin.host_aggregate.remove_hosts

  cloudify.openstack.nodes.Project:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      project: *mapping
      users: *list
      quota: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.keystone_plugin.project.create
        start: openstack.keystone_plugin.project.start
        delete: openstack.keystone_plugin.project.delete
        update: openstack.keystone_plugin.project.converge
        heal: openstack.keystone_plugin.project.heal
        check_drift: openstack.keystone_plugin.project.check_drift
      cloudify.interfaces.validation:
        creation: openstack.keystone_plugin.project.creation_validation
        check_status: openstack.keystone_plugin.project.check_status
      cloudify.interfaces.operations:
        list: openstack.keystone_plugin.project.list_projects
        update_project: openstack.keystone_plugin.project.update_project
        get_quota: openstack.keystone_plugin.project.get_project_quota
        update_quota: openstack.keystone_plugin.project.update_project_quota

  cloudify.openstack.nodes.User:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      user: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.keystone_plugin.user.create
        delete: openstack.keystone_plugin.user.delete
        update: openstack.keystone_plugin.user.converge
        heal: openstack.keystone_plugin.user.heal
        check_drift: openstack.keystone_plugin.user.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.keystone_plugin.user.check_status
      cloudify.interfaces.operations:
        list: openstack.keystone_plugin.user.list_users
        update: openstack.keystone_plugin.user.update

  cloudify.openstack.nova_net.nodes.FloatingIP:
    derived_from: cloudify.nodes.VirtualIP
    properties:
      <<: *resource
      floatingip: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.floatingip.create
        delete: openstack.nova_plugin.floatingip.delete
        update: openstack.nova_plugin.floatingip.converge
        heal: openstack.nova_plugin.floatingip.heal
        check_drift: openstack.nova_plugin.floatingip.check_drift
      cloudify.interfaces.validation:
        creation: openstack.nova_plugin.floatingip.creation_validation
        check_status: openstack.nova_plugin.floatingip.check_status

  cloudify.openstack.nova_net.nodes.SecurityGroup:
    derived_from: cloudify.nodes.SecurityGroup
    properties:
      <<: *resource
      security_group: *mapping
      description: *blank
      rules: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.nova_plugin.security_group.create
        delete: openstack.nova_plugin.security_group.delete
        update: openstack.nova_plugin.security_group.converge
        heal: openstack.nova_plugin.security_group.heal
        check_drift: openstack.nova_plugin.security_group.check_drift
      cloudify.interfaces.validation:
        creation: openstack.nova_plugin.security_group.creation_validation
        check_status: openstack.nova_plugin.security_group.check_status

relationships:
  cloudify.openstack.server_connected_to_keypair: {derived_from: cloudify.relationships.connected_to}
  cloudify.openstack.server_connected_to_server_group: {derived_from: cloudify.relationships.connected_to}
  cloudify.openstack.port_connected_to_subnet: {derived_from: cloudify.relationships.connected_to}
  cloudify.openstack.route_connected_to_router: {derived_from: cloudify.relationships.connected_to}
  cloudify.openstack.rbac_policy_applied_to: {derived_from: cloudify.relationships.connected_to}
  cloudify.openstack.server_connected_to_floating_ip:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.nova_plugin.server.connect_floatingip
        update: openstack.nova_plugin.server.connect_floatingip
        unlink: openstack.nova_plugin.server.disconnect_floatingip
  cloudify.openstack.server_connected_to_security_group:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.nova_plugin.server.connect_security_group
        update: openstack.nova_plugin.server.connect_security_group
        unlink: openstack.nova_plugin.server.disconnect_security_group
  cloudify.openstack.volume_attached_to_server:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.nova_plugin.server.attach_volume
        unlink: openstack.nova_plugin.server.detach_volume
  cloudify.openstack.port_connected_to_floating_ip:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.neutron_plugin.floatingip.connect_port
        unlink: openstack.neutron_plugin.floatingip.disconnect_port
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
        establish: openstack.neutron_plugin.router.connect_subnet
        unlink: openstack.neutron_plugin.router.disconnect_subnet
