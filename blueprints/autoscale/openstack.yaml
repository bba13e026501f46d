tosca_definitions_version: cloudify_dsl_1_4

description: >
  The workers of blueprint.yaml on OpenStack servers. It needs a daemon with --advertise, and an image with
  cloud-init, systemd and curl. Credentials come from OS_* or clouds.yaml.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-openstack-plugin?version=2.14.26
  - plugin:cloudify-diamond-plugin
  - fleet.yaml

inputs:
  image: { type: string, description: The name or id of a cloud image. }
  flavor: { type: string, default: m1.small }
  network: { type: string, default: private, description: A network that exists. }

node_templates:
  host:
    type: cloudify.openstack.nodes.Server
    properties:
      image: { get_input: image }
      flavor: { get_input: flavor }
      management_network_name: { get_input: network }
      agent_config: { install_method: init_script }

outputs:
  servers:
    value: { get_attributes_list: [host, external_id] }
