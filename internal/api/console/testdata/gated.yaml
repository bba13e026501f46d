tosca_definitions_version: cloudify_dsl_1_4

description: One node, which starts once the file that "gate" names is there.

imports: [cloudify/types/types.yaml]

inputs:
  gate: { type: string }

node_templates:
  app:
    type: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        start:
          implementation: |
            #!/bin/sh
            [ -e "$gate" ] || ctx retry-operation "the gate is shut" @1
          inputs: { gate: { get_input: gate } }
      manners:
        greet: |
          #!/bin/sh
          echo "Hello, $name"
