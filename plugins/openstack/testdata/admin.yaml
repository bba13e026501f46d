tosca_definitions_version: cloudify_dsl_1_3

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-openstack-plugin
  - inputs.yaml

dsl_definitions:
  - &named {name: {get_input: name}}

node_templates:
  user:
    type: cloudify.openstack.nodes.User
    properties:
      user: {name: {get_input: name}, domain: Default, password: a-users-password}

  group:
    type: cloudify.nodes.openstack.Group
    properties: {resource_config: *named}

  role:
    type: cloudify.nodes.openstack.Role
    properties: {resource_config: *named}

  project:
    type: cloudify.nodes.openstack.Project
    properties:
      resource_config: {name: {get_input: name}, domain_id: default}
      users: &members [{name: {get_input: name}, roles: [{get_input: name}]}]
      groups: *members
      quota: {nova: {instances: 3}, neutron: {network: 4}, cinder: {volumes: 5}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: user}
      - {type: cloudify.relationships.depends_on, target: group}
      - {type: cloudify.relationships.depends_on, target: role}

  network:
    type: cloudify.nodes.openstack.Network

  policy:
    type: cloudify.nodes.openstack.RBACPolicy
    properties:
      resource_config: {action: access_as_shared, target_tenant: {get_attribute: [project, id]}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: project}
      - {type: cloudify.relationships.openstack.rbac_policy_applied_to, target: network}

  aggregate:
    type: cloudify.nodes.openstack.HostAggregate
    properties: {resource_config: *named, metadata: {ssd: 1}}

  flavor:
    type: cloudify.nodes.openstack.Flavor
    properties:
      resource_config: {name: {get_input: name}, ram: 64, disk: 1, vcpus: 1}

  volume_type:
    type: cloudify.nodes.openstack.VolumeType
    properties:
      resource_config: {name: {get_input: name}, extra_specs: {speed: 7}}
