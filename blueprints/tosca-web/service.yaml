tosca_definitions_version: tosca_simple_yaml_1_3

description: Web servers that show a page, and a second tier that counts the visits on a volume. It needs OpenStack.

node_types:
  example.Service:
    description: A Python program that systemd keeps running.
    derived_from: tosca.nodes.SoftwareComponent
    interfaces:
      Standard:
        inputs:
          name: {type: string, value: {get_attribute: [SELF, tosca_name]}}
        operations:
          start: scripts/start.sh
          stop: scripts/stop.sh

  example.Counter:
    derived_from: example.Service
    capabilities:
      api: tosca.capabilities.Endpoint

  example.Site:
    derived_from: example.Service
    capabilities:
      page: tosca.capabilities.Endpoint.Public
    requirements:
      - counter: {capability: tosca.capabilities.Endpoint, relationship: example.CountsWith}

relationship_types:
  example.CountsWith:
    derived_from: tosca.relationships.ConnectsTo
    interfaces:
      Configure:
        operations:
          pre_configure_source:
            implementation: scripts/connect.sh
            inputs:
              address: {type: string, value: {get_attribute: [TARGET, api, ip_address]}}
              port: {type: integer, value: {get_property: [TARGET, api, port]}}

topology_template:
  inputs:
    greeting: {type: string, default: Hello}

  node_templates:
    front:
      type: Compute
      capabilities:
        host: &small
          properties: {num_cpus: 1, mem_size: 1 GB, disk_size: 10 GB}
        os: &debian
          properties: {type: linux, distribution: debian}
        scalable:
          properties: {min_instances: 1, max_instances: 5}

    site:
      type: example.Site
      capabilities:
        page:
          properties: {protocol: http, port: 80}
      artifacts:
        program: {type: tosca.artifacts.File, file: files/site.py, deploy_path: /opt/example/site.py}
      interfaces:
        Standard:
          operations:
            configure:
              implementation: scripts/configure.sh
              inputs:
                argument: {get_input: greeting}
      requirements:
        - host: front
        - counter: counter

    back:
      type: Compute
      capabilities: {host: *small, os: *debian}
      requirements:
        - local_storage:
            node: data
            relationship:
              type: tosca.relationships.AttachesTo
              properties: {location: /srv/data}

    data:
      type: tosca.nodes.Storage.BlockStorage
      properties: {size: 1 GiB}

    counter:
      type: example.Counter
      capabilities:
        api:
          properties: {protocol: http, port: 8000}
      artifacts:
        program: {type: tosca.artifacts.File, file: files/counter.py, deploy_path: /opt/example/counter.py}
      interfaces:
        Standard:
          operations:
            configure:
              implementation: scripts/configure.sh
              inputs:
                argument: /srv/data/visits
      requirements:
        - host: back

  outputs:
    addresses:
      description: Where the page is. With several web servers, this is a list.
      value: {get_attribute: [front, public_address]}
    volume:
      value: {get_attribute: [data, volume_id]}
