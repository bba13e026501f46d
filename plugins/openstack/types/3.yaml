# The types of version 3.x.

dsl_definitions:
  - &any {required: false}
  - &number {type: integer, required: false}
  - &flag {type: boolean, required: false}
  - &mapping {default: {}}
  - &list {default: []}
  - &blank {default: ''}
  - &off {type: boolean, default: false}
  - &on {type: boolean, default: true}
  - &named {id: *any, name: *blank, kwargs: *mapping}
  - &resource
    use_external_resource: *off
    create_if_missing: *off
    client_config: {type: cloudify.types.openstack.ClientConfig}

plugins:
  openstack: {executor: central_deployment_agent, package_name: cloudify-openstack-plugin}

data_types:
  cloudify.types.openstack.ClientConfig:
    properties:
      auth_url: *any
      username: *any
      password: *any
      project_name: *any
      tenant_name: *any
      region_name: *any
      user_domain_id: *any
      user_domain_name: *any
      project_domain_id: *any
      project_domain_name: *any
      ca_cert: *any
      logging: *any
      insecure: *off
      kwargs: *mapping
  cloudify.types.openstack.Network:
    properties:
      <<: *named
      admin_state_up: *on
  cloudify.types.openstack.Subnet:
    properties:
      <<: *named
      network_id: *any
      cidr: *any
      ip_version: *any
      gateway_ip: *any
      enable_dhcp: *flag
      prefixlen: *number
      dns_nameservers: *any
      allocation_pools: *any
      host_routes: *any
      ipv6_address_mode: *any
      ipv6_ra_mode: *any
  cloudify.types.openstack.Port:
    properties:
      <<: *named
      network_id: *any
      fixed_ips: *any
      security_groups: *any
      device_id: *any
      device_owner: *any
      allowed_address_pairs: *list
  cloudify.types.openstack.Router:
    properties:
      <<: *named
  cloudify.types.openstack.SecurityGroup:
    properties:
      <<: *named
      description: *any
  cloudify.types.openstack.Server:
    properties:
      <<: *named
      description: *any
      image_id: *any
      flavor_id: *any
      key_name: *any
      availability_zone: *any
      user_data: *any
      metadata: *mapping
      networks: *list
      security_groups: *list
  cloudify.types.openstack.ServerGroup:
    properties:
      <<: *named
      policies: *any
  cloudify.types.openstack.KeyPair:
    properties:
      <<: *named
      public_key: *any
  cloudify.types.openstack.HostAggregate:
    properties:
      <<: *named
      availability_zone: *any
  cloudify.types.openstack.Image:
    properties:
      <<: *named
      container_format: *any
      disk_format: *any
      tags: *list
  cloudify.types.openstack.Flavor:
    properties:
      <<: *named
      ram: *number
      disk: *number
      vcpus: *number
  cloudify.types.openstack.User:
    properties:
      <<: *named
      default_project_id: *any
      domain_id: *any
      enabled: *flag
      password: *any
      email: *any
  cloudify.types.openstack.Group:
    properties:
      <<: *named
      description: *any
      domain_id: *any
  cloudify.types.openstack.Role:
    properties:
      <<: *named
      description: *any
      domain_id: *any
  cloudify.types.openstack.Project:
    properties:
      <<: *named
      description: *any
      domain_id: *any
      parent_id: *any
      is_domain: *flag
      tags: *list
  cloudify.types.openstack.Volume:
    properties:
      <<: *named
      description: *any
      project_id: *any
      size: *number
      availability_zone: *any
      imageRef: *any
      snapshot_id: *any
      volume_type: *any
  cloudify.types.openstack.VolumeType:
    properties:
      <<: *named
      description: *any
      project_id: *any
      extra_specs: *mapping
  cloudify.types.openstack.ZoneType:
    properties:
      <<: *named
      description: *any
      type: *any
      masters: *any
      ttl: *number
      attributes: *mapping
      email: {}
  cloudify.types.openstack.RecordSetType:
    properties:
      <<: *named
      description: *any
      type: *any
      ttl: *number
      records: *list
      zone_id: {}
  cloudify.types.openstack.SharedFileSystem:
    properties:
      <<: *named
      description: *any
      share_type: *any
      volume_type: *any
      share_network: *any
      size: {type: integer}
      share_proto: {}
  cloudify.types.openstack.NetworkShare:
    properties:
      <<: *named
      description: *any
      neutron_net_id: *any
      neutron_subnet_id: *any
      availability_zone: *any
  cloudify.types.openstack.FloatingIP:
    properties:
      id: *any
      description: *any
      floating_network_id: *any
      floating_network_name: *any
      floating_ip_address: *any
      fixed_ip_address: *any
      port_id: *any
      subnet_id: *any
      dns_domain: *any
      dns_name: *any
      kwargs: *mapping
  cloudify.types.openstack.SecurityGroupRule:
    properties:
      id: *any
      security_group_id: *any
      direction: *any
      protocol: *any
      port_range_min: *number
      port_range_max: *number
      remote_group_id: *any
      remote_ip_prefix: *any
      kwargs: *mapping
  cloudify.types.openstack.RBACPolicy:
    properties:
      id: *any
      target_tenant: *any
      object_type: *any
      object_id: *any
      action: *any

node_types:
  cloudify.nodes.openstack.NetworkBase:
    derived_from: cloudify.nodes.Network
    properties:
      <<: *resource

  cloudify.nodes.openstack.Network:
    derived_from: cloudify.nodes.openstack.NetworkBase
    properties:
      resource_config: {type: cloudify.types.openstack.Network}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.network.create
        delete: openstack.openstack_plugin.resources.network.network.delete
        update: openstack.openstack_plugin.resources.network.network.converge
        heal: openstack.openstack_plugin.resources.network.network.heal
        check_drift: openstack.openstack_plugin.resources.network.network.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.network.creation_validation
        check_status: openstack.openstack_plugin.resources.network.network.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.network.list_networks
        update: openstack.openstack_plugin.resources.network.network.update

  cloudify.nodes.openstack.Subnet:
    derived_from: cloudify.nodes.openstack.NetworkBase
    properties:
      resource_config: {type: cloudify.types.openstack.Subnet}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.subnet.create
        delete: openstack.openstack_plugin.resources.network.subnet.delete
        update: openstack.openstack_plugin.resources.network.subnet.converge
        heal: openstack.openstack_plugin.resources.network.subnet.heal
        check_drift: openstack.openstack_plugin.resources.network.subnet.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.subnet.creation_validation
        check_status: openstack.openstack_plugin.resources.network.subnet.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.subnet.list_subnets
        update: openstack.openstack_plugin.resources.network.subnet.update

  cloudify.nodes.openstack.Port:
    derived_from: cloudify.nodes.Port
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Port}
      fixed_ip: *blank
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.port.create
        delete: openstack.openstack_plugin.resources.network.port.delete
        update: openstack.openstack_plugin.resources.network.port.converge
        heal: openstack.openstack_plugin.resources.network.port.heal
        check_drift: openstack.openstack_plugin.resources.network.port.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.port.creation_validation
        check_status: openstack.openstack_plugin.resources.network.port.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.port.list_ports
        update: openstack.openstack_plugin.resources.network.port.update

  cloudify.nodes.openstack.Router:
    derived_from: cloudify.nodes.Router
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Router}
      external_network: *blank
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.router.create
        start: openstack.openstack_plugin.resources.network.router.start
        stop: openstack.openstack_plugin.resources.network.router.stop
        delete: openstack.openstack_plugin.resources.network.router.delete
        update: openstack.openstack_plugin.resources.network.router.converge
        heal: openstack.openstack_plugin.resources.network.router.heal
        check_drift: openstack.openstack_plugin.resources.network.router.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.router.creation_validation
        check_status: openstack.openstack_plugin.resources.network.router.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.router.list_routers
        update: openstack.openstack_plugin.resources.network.router.update

  cloudify.nodes.openstack.FloatingIP:
    derived_from: cloudify.nodes.VirtualIP
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.FloatingIP}
      allow_reallocation: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.floating_ip.create
        delete: openstack.openstack_plugin.resources.network.floating_ip.delete
        update: openstack.openstack_plugin.resources.network.floating_ip.converge
        heal: openstack.openstack_plugin.resources.network.floating_ip.heal
        check_drift: openstack.openstack_plugin.resources.network.floating_ip.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.floating_ip.creation_validation
        check_status: openstack.openstack_plugin.resources.network.floating_ip.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.floating_ip.list_floating_ips
        update: openstack.openstack_plugin.resources.network.floating_ip.update

  cloudify.nodes.openstack.SecurityGroup:
    derived_from: cloudify.nodes.SecurityGroup
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.SecurityGroup}
      security_group_rules: *list
      disable_default_egress_rules: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.security_group.create
        configure: openstack.openstack_plugin.resources.network.security_group.configure
        delete: openstack.openstack_plugin.resources.network.security_group.delete
        update: openstack.openstack_plugin.resources.network.security_group.converge
        heal: openstack.openstack_plugin.resources.network.security_group.heal
        check_drift: openstack.openstack_plugin.resources.network.security_group.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.security_group.creation_validation
        check_status: openstack.openstack_plugin.resources.network.security_group.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.security_group.list_security_groups
        update: openstack.openstack_plugin.resources.network.security_group.update

  cloudify.nodes.openstack.SecurityGroupRule:
    derived_from: cloudify.nodes.SecurityGroup
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.SecurityGroupRule}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.security_group_rule.create
        delete: openstack.openstack_plugin.resources.network.security_group_rule.delete
        update: openstack.openstack_plugin.resources.network.security_group_rule.converge
        heal: openstack.openstack_plugin.resources.network.security_group_rule.heal
        check_drift: openstack.openstack_plugin.resources.network.security_group_rule.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.security_group_rule.creation_validation
        check_status: openstack.openstack_plugin.resources.network.security_group_rule.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.security_group_rule.list_security_group_rules

  cloudify.nodes.openstack.RBACPolicy:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.RBACPolicy}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.network.rbac_policy.create
        delete: openstack.openstack_plugin.resources.network.rbac_policy.delete
        update: openstack.openstack_plugin.resources.network.rbac_policy.converge
        heal: openstack.openstack_plugin.resources.network.rbac_policy.heal
        check_drift: openstack.openstack_plugin.resources.network.rbac_policy.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.network.rbac_policy.creation_validation
        check_status: openstack.openstack_plugin.resources.network.rbac_policy.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.network.rbac_policy.list_rbac_policies
        update: openstack.openstack_plugin.resources.network.rbac_policy.update
        find_and_delete: openstack.openstack_plugin.resources.network.rbac_policy.find_and_delete

  cloudify.nodes.openstack.Server:
    derived_from: cloudify.nodes.Compute
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Server}
      image: *blank
      flavor: *blank
      encode_user_data: *on
      use_password: *off
      use_public_ip: *off
      use_ipv6_ip: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.compute.server.create
        configure: openstack.openstack_plugin.resources.compute.server.configure
        stop: openstack.openstack_plugin.resources.compute.server.stop
        delete: openstack.openstack_plugin.resources.compute.server.delete
        update: openstack.openstack_plugin.resources.compute.server.converge
        heal: openstack.openstack_plugin.resources.compute.server.heal
        check_drift: openstack.openstack_plugin.resources.compute.server.check_drift
        reboot:
          implementation: openstack.openstack_plugin.resources.compute.server.reboot
          inputs: {reboot_type: {default: soft}}
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.compute.server.creation_validation
        check_status: openstack.openstack_plugin.resources.compute.server.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.compute.server.list_servers
        update: openstack.openstack_plugin.resources.compute.server.update
      cloudify.interfaces.freeze:
        suspend: openstack.openstack_plugin.resources.compute.server.suspend
        resume: openstack.openstack_plugin.resources.compute.server.resume
      cloudify.interfaces.snapshot:
        create: openstack.openstack_plugin.resources.compute.server.snapshot_create
        apply: openstack.openstack_plugin.resources.compute.server.snapshot_apply
        delete: openstack.openstack_plugin.resources.compute.server.snapshot_delete

  cloudify.nodes.openstack.WindowsServer:
    derived_from: cloudify.nodes.openstack.Server
    properties:
      os_family: {default: windows}
      agent_config: {type: cloudify.datatypes.AgentConfig, default: {port: 5985}}

  cloudify.nodes.openstack.ServerGroup:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.ServerGroup}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.compute.server_group.create
        delete: openstack.openstack_plugin.resources.compute.server_group.delete
        update: openstack.openstack_plugin.resources.compute.server_group.converge
        heal: openstack.openstack_plugin.resources.compute.server_group.heal
        check_drift: openstack.openstack_plugin.resources.compute.server_group.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.compute.server_group.creation_validation
        check_status: openstack.openstack_plugin.resources.compute.server_group.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.compute.server_group.list_server_groups

  cloudify.nodes.openstack.KeyPair:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.KeyPair}
      private_key: *any
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.compute.keypair.create
        delete: openstack.openstack_plugin.resources.compute.keypair.delete
        update: openstack.openstack_plugin.resources.compute.keypair.converge
        heal: openstack.openstack_plugin.resources.compute.keypair.heal
        check_drift: openstack.openstack_plugin.resources.compute.keypair.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.compute.keypair.creation_validation
        check_status: openstack.openstack_plugin.resources.compute.keypair.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.compute.keypair.list_keypairs

  cloudify.nodes.openstack.HostAggregate:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.HostAggregate}
      metadata: *mapping
      hosts: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.compute.host_aggregate.create
        configure: openstack.openstack_plugin.resources.compute.host_aggregate.configure
        delete: openstack.openstack_plugin.resources.compute.host_aggregate.delete
        update: openstack.openstack_plugin.resources.compute.host_aggregate.converge
        heal: openstack.openstack_plugin.resources.compute.host_aggregate.heal
        check_drift: openstack.openstack_plugin.resources.compute.host_aggregate.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.openstack_plugin.resources.compute.host_aggregate.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.compute.host_aggregate.list_aggregates
        update: openstack.openstack_plugin.resources.compute.host_aggregate.update
        add_hosts: openstack.openstack_plugin.resources.compute.host_aggregate.add_hosts
        remove_hosts: openstack.openstack_plugin.resources.compute.host_aggregate.remove_hosts

  cloudify.nodes.openstack.Image:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Image}
      image_url: *blank
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.compute.image.create
        start: openstack.openstack_plugin.resources.compute.image.start
        delete: openstack.openstack_plugin.resources.compute.image.delete
        update: openstack.openstack_plugin.resources.compute.image.converge
        heal: openstack.openstack_plugin.resources.compute.image.heal
        check_drift: openstack.openstack_plugin.resources.compute.image.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.compute.image.creation_validation
        check_status: openstack.openstack_plugin.resources.compute.image.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.compute.image.list_images
        update: openstack.openstack_plugin.resources.compute.image.update

  cloudify.nodes.openstack.Flavor:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Flavor}
      extra_specs: *mapping
      tenants: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.compute.flavor.create
        delete: openstack.openstack_plugin.resources.compute.flavor.delete
        update: openstack.openstack_plugin.resources.compute.flavor.converge
        heal: openstack.openstack_plugin.resources.compute.flavor.heal
        check_drift: openstack.openstack_plugin.resources.compute.flavor.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.openstack_plugin.resources.compute.flavor.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.compute.flavor.list_flavors
        update: openstack.openstack_plugin.resources.compute.flavor.update

  cloudify.nodes.openstack.User:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.User}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.identity.user.create
        delete: openstack.openstack_plugin.resources.identity.user.delete
        update: openstack.openstack_plugin.resources.identity.user.converge
        heal: openstack.openstack_plugin.resources.identity.user.heal
        check_drift: openstack.openstack_plugin.resources.identity.user.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.openstack_plugin.resources.identity.user.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.identity.user.list_users
        update: openstack.openstack_plugin.resources.identity.user.update

  cloudify.nodes.openstack.Group:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Group}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.identity.group.create
        delete: openstack.openstack_plugin.resources.identity.group.delete
        update: openstack.openstack_plugin.resources.identity.group.converge
        heal: openstack.openstack_plugin.resources.identity.group.heal
        check_drift: openstack.openstack_plugin.resources.identity.group.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.openstack_plugin.resources.identity.group.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.identity.group.list_groups
        update: openstack.openstack_plugin.resources.identity.group.update

  cloudify.nodes.openstack.Role:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Role}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.identity.role.create
        delete: openstack.openstack_plugin.resources.identity.role.delete
        update: openstack.openstack_plugin.resources.identity.role.converge
        heal: openstack.openstack_plugin.resources.identity.role.heal
        check_drift: openstack.openstack_plugin.resources.identity.role.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.openstack_plugin.resources.identity.role.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.identity.role.list_roles
        update: openstack.openstack_plugin.resources.identity.role.update

  cloudify.nodes.openstack.Project:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Project}
      users: *list
      groups: *list
      quota: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.identity.project.create
        start: openstack.openstack_plugin.resources.identity.project.start
        delete: openstack.openstack_plugin.resources.identity.project.delete
        update: openstack.openstack_plugin.resources.identity.project.converge
        heal: openstack.openstack_plugin.resources.identity.project.heal
        check_drift: openstack.openstack_plugin.resources.identity.project.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.identity.project.creation_validation
        check_status: openstack.openstack_plugin.resources.identity.project.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.identity.project.list_projects
        update_project: openstack.openstack_plugin.resources.identity.project.update
        get_quota: openstack.openstack_plugin.resources.identity.project.get_project_quota
        update_quota: openstack.openstack_plugin.resources.identity.project.update_project_quota

  cloudify.nodes.openstack.Volume:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.Volume}
      device_name: {default: auto}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.volume.volume.create
        start: openstack.openstack_plugin.resources.volume.volume.start
        delete: openstack.openstack_plugin.resources.volume.volume.delete
        update: openstack.openstack_plugin.resources.volume.volume.converge
        heal: openstack.openstack_plugin.resources.volume.volume.heal
        check_drift: openstack.openstack_plugin.resources.volume.volume.check_drift
      cloudify.interfaces.validation:
        creation: openstack.openstack_plugin.resources.volume.volume.creation_validation
        check_status: openstack.openstack_plugin.resources.volume.volume.check_status
      cloudify.interfaces.operations:
        list: openstack.openstack_plugin.resources.volume.volume.list_volumes
      cloudify.interfaces.snapshot:
        create: openstack.openstack_plugin.resources.volume.volume.snapshot_create
        apply: openstack.openstack_plugin.resources.volume.volume.snapshot_apply
        delete: openstack.openstack_plugin.resources.volume.volume.snapshot_delete

  cloudify.nodes.openstack.VolumeType:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.VolumeType}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.volume.volume_type.create
        delete: openstack.openstack_plugin.resources.volume.volume_type.delete
        update: openstack.openstack_plugin.resources.volume.volume_type.converge
        heal: openstack.openstack_plugin.resources.volume.volume_type.heal
        check_drift: openstack.openstack_plugin.resources.volume.volume_type.check_drift
      cloudify.interfaces.validation:
        check_status: openstack.openstack_plugin.resources.volume.volume_type.check_status

  cloudify.nodes.openstack.Zone:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.ZoneType}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.dns_service.zone.create
        delete: openstack.openstack_plugin.resources.dns_service.zone.delete

  cloudify.nodes.openstack.RecordSet:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.RecordSetType}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.dns_service.record_set.create
        delete: openstack.openstack_plugin.resources.dns_service.record_set.delete

  cloudify.nodes.openstack.SharedFileSystem:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.SharedFileSystem}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.share.file_share.create
        delete: openstack.openstack_plugin.resources.share.file_share.delete

  cloudify.nodes.openstack.NetworkShare:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *resource
      resource_config: {type: cloudify.types.openstack.NetworkShare}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: openstack.openstack_plugin.resources.share.network_share.create
        delete: openstack.openstack_plugin.resources.share.network_share.delete

relationships:
  cloudify.relationships.openstack.server_connected_to_keypair: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.server_connected_to_server_group: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.port_connected_to_subnet: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.route_connected_to_router: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.share_connected_to_network_share: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.network_share_connected_to_network: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.network_share_connected_to_subnet: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.openstack.port_connected_to_security_group:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.openstack_plugin.resources.network.port.connect_security_group
        unlink: openstack.openstack_plugin.resources.network.port.disconnect_security_group
  cloudify.relationships.openstack.server_connected_to_port:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: openstack.openstack_plugin.resources.network.port.attach
          inputs: {port_id: {default: {get_attribute: [TARGET, id]}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.network.port.detach
          inputs: {port_id: {default: {get_attribute: [TARGET, id]}}}
  cloudify.relationships.openstack.server_connected_to_floating_ip:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: openstack.openstack_plugin.resources.compute.server.connect_floating_ip
          inputs: {floating_ip: {default: {get_attribute: [TARGET, floating_ip_address]}}}
        update: openstack.openstack_plugin.resources.compute.server.connect_floating_ip
        unlink:
          implementation: openstack.openstack_plugin.resources.compute.server.disconnect_floating_ip
          inputs: {floating_ip: {default: {get_attribute: [TARGET, floating_ip_address]}}}
  cloudify.relationships.openstack.server_connected_to_security_group:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: openstack.openstack_plugin.resources.compute.server.connect_security_group
          inputs: {security_group_id: {default: {get_attribute: [TARGET, id]}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.compute.server.disconnect_security_group
          inputs: {security_group_id: {default: {get_attribute: [TARGET, id]}}}
  cloudify.relationships.openstack.volume_attached_to_server:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.openstack_plugin.resources.compute.server.attach_volume
        unlink: openstack.openstack_plugin.resources.compute.server.detach_volume
  cloudify.relationships.openstack.rbac_policy_applied_to:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        unlink:
          implementation: openstack.openstack_plugin.resources.network.rbac_policy.unlink_target_object
          inputs: {resource_network_id: {default: {get_attribute: [TARGET, id]}}}
  cloudify.relationships.openstack.port_connected_to_router:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        postconfigure:
          implementation: openstack.openstack_plugin.resources.network.router.add_interface_to_router
          inputs: {port_id: {default: {get_attribute: [SOURCE, id]}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.network.router.remove_interface_from_router
          inputs: {port_id: {default: {get_attribute: [SOURCE, id]}}}
  cloudify.relationships.openstack.subnet_connected_to_router:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        postconfigure:
          implementation: openstack.openstack_plugin.resources.network.router.add_interface_to_router
          inputs: {subnet_id: {default: {get_attribute: [SOURCE, id]}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.network.router.remove_interface_from_router
          inputs: {subnet_id: {default: {get_attribute: [SOURCE, id]}}}
  cloudify.relationships.openstack.port_connected_to_floating_ip:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        postconfigure:
          implementation: openstack.openstack_plugin.resources.network.floating_ip.update
          inputs: {args: {default: {port_id: {get_attribute: [SOURCE, id]}}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.network.floating_ip.update
          inputs: {args: {default: {port_id: ''}}}
  cloudify.relationships.openstack.port_connected_to_server:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: openstack.openstack_plugin.resources.network.port.attach_to_server
          inputs: {device_id: {default: {get_attribute: [TARGET, id]}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.network.port.detach
          inputs: {port_id: {default: {get_attribute: [SOURCE, id]}}}
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        postconfigure:
          implementation: openstack.openstack_plugin.resources.network.port.create_server_interface
          inputs: {port_id: {default: {get_attribute: [SOURCE, id]}}}
        unlink:
          implementation: openstack.openstack_plugin.resources.network.port.delete_server_interface
          inputs: {port_id: {default: {get_attribute: [SOURCE, id]}}}
  cloudify.relationships.openstack.share_connected_to_server:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.openstack_plugin.resources.share.file_share.allow
        unlink: openstack.openstack_plugin.resources.share.file_share.deny
  cloudify.relationships.openstack.share_connected_to_subnet:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish: openstack.openstack_plugin.resources.share.file_share.allow
        unlink: openstack.openstack_plugin.resources.share.file_share.deny
