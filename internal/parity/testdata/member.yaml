heat_template_version: 2018-08-31
parameters:
  image: {type: string}
  subnet: {type: string}
  label: {type: string}
  script: {type: string}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: m1.tiny
      networks: [{subnet: {get_param: subnet}}]
      metadata: {edition: {get_param: label}}
      user_data_format: RAW
      user_data: {get_param: script}
outputs:
  server: {value: {get_resource: server}}
  metadata: {value: {get_attr: [server, show, metadata]}}
  interfaces:
    value: {yaql: {expression: list($.data.values()).len(), data: {get_attr: [server, show, addresses]}}}
