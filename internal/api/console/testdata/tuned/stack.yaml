heat_template_version: 2018-08-31

parameter_groups:
  - { label: Size, description: How much it can take., parameters: [workers, flavor] }
  - { label: Placement, parameters: [zones, tags] }

parameters:
  workers:
    type: number
    constraints: [{ range: { min: 1, max: 9 } }]
  flavor:
    type: string
    default: small
    constraints: [{ allowed_values: [small, large] }]
  zones:
    type: comma_delimited_list
    default: north
    constraints: [{ allowed_values: [north, south, east] }]
  tags: { type: comma_delimited_list, default: [] }
  owner:
    type: string
    default: ann
    constraints: [{ length: { max: 8 }, description: It is a login. }]

resources:
  inner: { type: member.yaml }
  note:
    type: OS::Heat::Value
    properties: { value: { get_param: owner } }
