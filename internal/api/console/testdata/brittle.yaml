tosca_definitions_version: cloudify_dsl_1_4

description: Does what the files in the folder "state" say, such as start.fails, or start.waits.ID for one instance.

imports: [cloudify/types/types.yaml]

inputs:
  state: { type: string }
  count: { type: integer, default: 3 }
  motto: { type: string, default: old }

dsl_definitions:
  step: &step
    inputs: { state: { get_input: state } }
    implementation: |
      #!/bin/sh
      step=$(ctx operation name) && step=${step##*.}
      told() { [ -e "$state/$step.$1" ] || [ -e "$state/$step.$1.$(ctx instance id)" ]; }
      if told fails; then ctx abort-operation "$(printf '\033[31mthe disk is full\033[0m')"; exit 1; fi
      if told waits; then ctx retry-operation "the volume is not attached yet" @1; exit 1; fi
      if told drifts; then ctx returns "the port is open"; fi
      printf '\033[1;32m%s\033[0m is done\n' "$step"

node_templates:
  front: { type: cloudify.nodes.Root, relationships: [{ type: cloudify.relationships.connected_to, target: worker }] }
  worker:
    type: cloudify.nodes.Root
    capabilities: { scalable: { properties: { default_instances: { get_input: count } } } }
    interfaces:
      cloudify.interfaces.lifecycle: { start: *step, check_drift: *step }
      cloudify.interfaces.validation: { check_status: *step }

outputs:
  motto: { value: { get_input: motto } }
