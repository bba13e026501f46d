heat_template_version: 2021-04-16
parameters:
  edited: {type: boolean, default: false}
conditions:
  edited: {get_param: edited}
resources:
  domain:
    type: OS::Keystone::Domain
    properties: {description: {if: [edited, new, old]}, enabled: {if: [edited, false, true]}}
  project:
    type: OS::Keystone::Project
    properties:
      name: {if: [edited, hs-renamed, hs-project]}
      domain: {get_resource: domain}
      description: {if: [edited, new, old]}
      tags: {if: [edited, [new], [old]]}
  child:
    type: OS::Keystone::Project
    properties: {domain: {get_resource: domain}, parent: {get_resource: project}, enabled: {if: [edited, false, true]}}
  role: {type: OS::Keystone::Role, properties: {name: {if: [edited, hs-renamed, hs-role]}}}
  other_role: {type: OS::Keystone::Role}
  group:
    type: OS::Keystone::Group
    properties:
      description: {if: [edited, new, old]}
      roles: [{role: {get_resource: role}, domain: {get_resource: domain}}]
  user:
    type: OS::Keystone::User
    properties:
      name: hs-user
      domain: {get_resource: domain}
      email: {if: [edited, new@example.org, old@example.org]}
      password: {if: [edited, second-Pw2, first-Pw1]}
      default_project: {get_resource: project}
      groups: {if: [edited, [], [{get_resource: group}]]}
      roles: [{role: {get_resource: role}, project: {if: [edited, {get_resource: child}, {get_resource: project}]}}]
  of_user:
    type: OS::Keystone::UserRoleAssignment
    properties:
      user: {get_resource: user}
      roles: [{role: {get_resource: other_role}, project: {if: [edited, {get_resource: child}, {get_resource: project}]}}]
  of_group:
    type: OS::Keystone::GroupRoleAssignment
    properties: {group: {get_resource: group}, roles: [{role: {get_resource: other_role}, project: {get_resource: project}}]}
  region: {type: OS::Keystone::Region, properties: {id: hs-region, description: {if: [edited, new, old]}}}
  district: {type: OS::Keystone::Region, properties: {parent_region: {get_resource: region}}}
  service: {type: OS::Keystone::Service, properties: {name: hs-service, type: {if: [edited, hs-new, hs-old]}}}
  endpoint:
    type: OS::Keystone::Endpoint
    properties:
      service: {get_resource: service}
      region: {get_resource: region}
      interface: {if: [edited, internal, public]}
      url: {if: [edited, 'http://new.test', 'http://old.test']}
outputs:
  domain:
    value:
      - get_attr: [domain, show, description]
      - get_attr: [domain, show, enabled]
  project:
    value:
      - get_attr: [project, show, name]
      - get_attr: [project, show, description]
      - get_attr: [project, show, tags]
      - get_attr: [project, is_domain]
  child:
    value:
      - get_attr: [child, show, enabled]
  role:
    value:
      - get_attr: [role, show, name]
  group:
    value:
      - get_attr: [group, show, description]
      - get_attr: [group, show, domain_id]
  user:
    value:
      - get_attr: [user, name]
      - get_attr: [user, show, email]
      - get_attr: [user, show, enabled]
  region:
    value:
      - get_attr: [region, show, id]
      - get_attr: [region, show, description]
  district:
    value:
      - get_attr: [district, show, parent_region_id]
  service:
    value:
      - get_attr: [service, show, name]
      - get_attr: [service, show, type]
      - get_attr: [service, show, enabled]
  endpoint:
    value:
      - get_attr: [endpoint, show, region_id]
      - get_attr: [endpoint, show, interface]
      - get_attr: [endpoint, show, url]
