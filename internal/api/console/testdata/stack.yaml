heat_template_version: 2018-08-31

parameters:
  count: { type: number }
  tags: { type: comma_delimited_list, default: [] }

resources:
  seed:
    type: OS::Heat::Value
    properties: { value: 12 }
  keys:
    type: OS::Heat::ResourceGroup
    properties:
      count: { get_param: count }
      resource_def:
        type: OS::Heat::RandomString
        properties:
          length: { get_attr: [seed, value] }

outputs:
  tags:
    value: { get_param: tags }
