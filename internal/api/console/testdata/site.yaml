tosca_definitions_version: cloudify_dsl_1_5

description: One node, which runs any release but the one that it refuses.

imports: [cloudify/types/types.yaml]

inputs:
  release: { type: string, default: "1" }
  refuses: { type: string, default: none }

node_types:
  site:
    derived_from: cloudify.nodes.Root
    properties:
      release: { type: string }

node_templates:
  app:
    type: site
    properties:
      release: { get_input: release }
    interfaces:
      cloudify.interfaces.lifecycle:
        start:
          implementation: |
            #!/bin/sh
            [ "$release" != "$refuses" ] || ctx abort-operation "$(printf 'release \033[31m%s\033[0m does not start here' "$release")"
          inputs: { release: { get_input: release }, refuses: { get_input: refuses } }
