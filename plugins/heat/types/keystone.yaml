# Identity, and the catalog.

OS::Keystone::Domain:
  checked: true
  properties:
    name: string
    description: string
    enabled: &enabled {type: boolean, default: true}

OS::Keystone::Project:
  checked: true
  attributes: [name, parent_id, domain_id, enabled, is_domain]
  properties:
    name: string
    domain: &domain {type: string, default: default, custom_constraint: keystone.domain}
    description: &description {type: string, default: ''}
    enabled: *enabled
    parent: &project {type: string, custom_constraint: keystone.project}
    tags: {type: list, default: []}

OS::Keystone::User:
  checked: true
  attributes: [name, default_project_id, domain_id, enabled, password_expires_at]
  properties:
    name: string
    domain: *domain
    description: *description
    enabled: *enabled
    email: string
    password: {type: string, secret: true}
    default_project: *project
    groups: {type: list, items: {type: string, custom_constraint: keystone.group}}
    roles: &roles
      type: list
      items:
        type: map
        fields:
          role: {type: string, required: true, custom_constraint: keystone.role}
          project: *project
          domain: {type: string, custom_constraint: keystone.domain}

OS::Keystone::Group:
  checked: true
  properties:
    name: string
    domain: *domain
    description: *description
    roles: *roles

OS::Keystone::Role:
  checked: true
  properties:
    name: string
    domain: {type: string, custom_constraint: keystone.domain}

OS::Keystone::UserRoleAssignment:
  checked: true
  properties:
    user: {type: string, required: true, custom_constraint: keystone.user}
    roles: *roles

OS::Keystone::GroupRoleAssignment:
  checked: true
  properties:
    group: {type: string, required: true, custom_constraint: keystone.group}
    roles: *roles

OS::Keystone::Region:
  checked: true
  properties:
    id: string
    parent_region: &region {type: string, custom_constraint: keystone.region}
    description: string
    enabled: *enabled

OS::Keystone::Service:
  checked: true
  properties:
    name: string
    description: string
    type: {type: string, required: true}
    enabled: *enabled

OS::Keystone::Endpoint:
  checked: true
  properties:
    name: string
    region: *region
    service: {type: string, required: true, custom_constraint: keystone.service}
    interface: {type: string, required: true, allowed_values: [public, internal, admin]}
    url: {type: string, required: true}
    enabled: *enabled
