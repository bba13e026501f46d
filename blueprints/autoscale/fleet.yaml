# What blueprint.yaml and openstack.yaml share. Each of them adds the node "host".
inputs:
  process: { type: string, default: autoscale-work, description: The name under which the work runs. }
  busy: { type: integer, default: 50, description: The share of a core in percent from which a worker is busy. }
  stability: { type: integer, default: 5, description: For how many seconds a load must hold. }
  cooldown: { type: integer, default: 30, description: "The seconds before the group grows again, shrinks again, or heals the same host again." }
  max_workers: { type: integer, default: 3 }

node_templates:
  worker:
    type: cloudify.nodes.SoftwareComponent
    interfaces:
      cloudify.interfaces.lifecycle:
        stop: scripts/rest.sh
      cloudify.interfaces.monitoring:
        start:
          implementation: diamond.diamond_agent.tasks.add_collectors
          inputs:
            collectors_config:
              ProcessResourcesCollector:
                config:
                  interval: 0.5
                  process: { work: { cmdline: { concat: [{ get_input: process }, $] } } }
      load:
        begin:
          implementation: scripts/work.sh
          inputs: { name: { get_input: process } }
        end: scripts/rest.sh
    relationships:
      - { type: cloudify.relationships.contained_in, target: host }

groups:
  hosts:
    members: [host]

  workers:
    members: [worker]
    policies:
      grow: # when all are busy
        type: cloudify.policies.types.threshold
        properties:
          service: process.work.cpu_percent
          threshold: { get_input: busy }
          policy_operates_on_group: true # else each busy worker would add a host, with a cooldown of its own
          stability_time: { get_input: stability }
          interval_between_workflows: { get_input: cooldown }
        triggers:
          add_host:
            type: cloudify.policies.triggers.execute_workflow
            parameters:
              workflow: scale
              workflow_parameters: { scalable_entity_name: hosts, delta: 1 }

      shrink: # when all are idle
        type: cloudify.policies.types.threshold
        properties:
          service: process.work.cpu_percent
          threshold: 0
          upper_bound: false
          policy_operates_on_group: true
          stability_time: { get_input: stability }
          interval_between_workflows: { get_input: cooldown }
        triggers:
          remove_host:
            type: cloudify.policies.triggers.execute_workflow
            parameters:
              workflow: scale
              workflow_parameters: { scalable_entity_name: hosts, delta: -1 }

      revive:
        type: cloudify.policies.types.host_failure
        properties:
          service: [process.work.workers_count]
          interval_between_workflows: { get_input: cooldown }
        triggers:
          heal_host:
            type: cloudify.policies.triggers.execute_workflow
            parameters:
              workflow: heal
              workflow_parameters:
                node_instance_id: { get_property: [SELF, host] }
                diagnose_value: { get_property: [SELF, diagnose] }

policies:
  size:
    type: cloudify.policies.scaling
    targets: [hosts]
    properties: { default_instances: 1, min_instances: 1, max_instances: { get_input: max_workers } }
