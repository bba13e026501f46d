tosca_definitions_version: cloudify_dsl_1_4
description: 5,000 instances, each with an operation that runs within the daemon.
imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-utilities-plugin
node_templates:
  rack:
    type: cloudify.nodes.CloudInit.CloudConfig
    properties: { resource_config: { hostname: rack } }
    capabilities: { scalable: { properties: { default_instances: 100 } } }
  unit:
    type: cloudify.nodes.CloudInit.CloudConfig
    properties: { resource_config: { hostname: unit } }
    capabilities: { scalable: { properties: { default_instances: 49 } } }
    relationships:
      - { type: cloudify.relationships.contained_in, target: rack }
