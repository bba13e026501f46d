tosca_definitions_version: tosca_simple_yaml_1_3

description: Writes a page of greetings in a temporary folder of this machine. It needs no cloud.

node_types:
  example.Site:
    derived_from: tosca.nodes.WebServer
    attributes:
      folder: {type: string}
    interfaces:
      Standard:
        operations:
          create:
            implementation: scripts/make-folder.sh
            outputs: {folder: [SELF, folder]}
          delete:
            implementation: scripts/remove.sh
            inputs: {path: {type: string, value: {get_attribute: [SELF, folder]}}}

  example.Page:
    derived_from: tosca.nodes.WebApplication
    properties:
      text: {type: string}
    attributes:
      file: {type: string}
    interfaces:
      Standard:
        operations:
          start:
            implementation: scripts/write-page.py
            inputs:
              folder: {type: string, value: {get_attribute: [HOST, folder]}}
              text: {type: string, value: {get_property: [SELF, text]}}
            outputs: {file: [SELF, file]}
          stop:
            implementation: scripts/remove.sh
            inputs: {path: {type: string, value: {get_attribute: [SELF, file]}}}

topology_template:
  inputs:
    greeting: {type: string, default: Hello}

  node_templates:
    machine:
      type: Compute
      attributes: {private_address: localhost}

    site:
      type: example.Site
      requirements:
        - host: machine

    page:
      type: example.Page
      properties:
        text: {concat: [{get_input: greeting}, ", world"]}
      requirements:
        - host: site

  outputs:
    page:
      value: {get_attribute: [page, file]}
