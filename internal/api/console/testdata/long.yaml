tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
node_templates:
  the_primary_database_server_of_the_northern_region_for_the_billing_department:
    type: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        configure: |
          #!/bin/sh
          echo configured
