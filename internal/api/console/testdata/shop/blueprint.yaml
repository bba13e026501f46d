tosca_definitions_version: cloudify_dsl_1_4

description: A shop on this machine. Its database starts only once the file that "gate" names is there.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-diamond-plugin

inputs:
  gate:
    description: The file that the database waits for.
    type: string
  banner:
    description: What each server logs as it starts.
    type: string
    default: Welcome
  servers:
    display_label: Web servers
    type: integer
    default: 2
    constraints: [{ in_range: [1, 5] }]
  tier:
    type: string
    default: small
    constraints: [{ valid_values: [small, large] }]
  password:
    type: string
    hidden: true
    default: unset

node_types:
  shop.Host:
    derived_from: cloudify.nodes.Compute
    interfaces:
      cloudify.interfaces.monitoring:
        start:
          implementation: diamond.diamond_agent.tasks.add_collectors
          inputs:
            collectors_config:
              default:
                LoadAverageCollector: { config: { interval: 1 } }

node_templates:
  network:
    type: cloudify.nodes.Network
    interfaces:
      cloudify.interfaces.lifecycle:
        create: scripts/work.sh

  db_host: &host
    type: shop.Host
    properties:
      ip: 127.0.0.1
      agent_config:
        extra: { local: true }
    relationships:
      - { type: cloudify.relationships.connected_to, target: network }

  web_host: *host

  database:
    type: cloudify.nodes.DBMS
    interfaces:
      cloudify.interfaces.lifecycle:
        create: scripts/work.sh
        start:
          implementation: scripts/await.sh
          inputs: { gate: { get_input: gate } }
          max_retries: -1
    relationships:
      - { type: cloudify.relationships.contained_in, target: db_host }

  app:
    type: cloudify.nodes.WebServer
    interfaces:
      cloudify.interfaces.lifecycle:
        start:
          implementation: scripts/serve.sh
          inputs: { banner: { get_input: banner }, tier: { get_input: tier } }
        stop: scripts/work.sh
    relationships:
      - { type: cloudify.relationships.contained_in, target: web_host }
      - { type: cloudify.relationships.connected_to, target: database }

  balancer:
    type: cloudify.nodes.LoadBalancer
    interfaces:
      cloudify.interfaces.lifecycle:
        start: scripts/work.sh
    relationships:
      - { type: cloudify.relationships.connected_to, target: app }

groups:
  web:
    members: [web_host]

policies:
  size:
    type: cloudify.policies.scaling
    targets: [web]
    properties:
      default_instances: { get_input: servers }
      min_instances: 1
      max_instances: 5

outputs:
  banner:
    value: { get_input: banner }
