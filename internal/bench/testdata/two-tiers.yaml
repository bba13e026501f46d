tosca_definitions_version: tosca_simple_yaml_1_2

node_types:
  example.Shop:
    derived_from: tosca.nodes.WebApplication
    properties:
      title: {type: string, constraints: [max_length: 40]}
    requirements:
      - database: {capability: tosca.capabilities.Endpoint.Database, relationship: tosca.relationships.ConnectsTo}

topology_template:
  inputs:
    cpus: {type: integer, default: 2, constraints: [valid_values: [1, 2, 4]]}
  node_templates:
    shop:
      type: example.Shop
      properties: {title: Shop}
      requirements: [host: web, database: orders]
    web:
      type: tosca.nodes.WebServer
      requirements: [host: front]
    orders:
      type: tosca.nodes.Database
      properties: {name: orders, port: 5432}
      requirements: [host: engine]
    engine:
      type: tosca.nodes.DBMS
      requirements: [host: back]
    front:
      type: tosca.nodes.Compute
      capabilities: &machine
        host: {properties: {num_cpus: {get_input: cpus}, mem_size: 2 GB, disk_size: 10 GB}}
        os: {properties: {type: linux, distribution: debian, version: '12.0'}}
    back:
      type: tosca.nodes.Compute
      capabilities: *machine
      requirements:
        - local_storage: {node: data, relationship: {type: tosca.relationships.AttachesTo, properties: {location: /data}}}
    data:
      type: tosca.nodes.BlockStorage
      properties: {size: 10 GB}
  outputs:
    url: {value: {concat: ['http://', get_attribute: [front, public_address]]}}
