heat_template_version: 2018-08-31

description: One web server. A new page is deployed to it in place.

parameters:
  image: {type: string}
  flavor: {type: string}
  network: {type: string}
  firewall: {type: string}
  external_network: {type: string}
  page: {type: string}

resources:
  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: network}
      security_groups: [{get_param: firewall}]

  address:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: {get_param: external_network}
      port_id: {get_resource: port}

  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{port: {get_resource: port}}]
      user_data_format: SOFTWARE_CONFIG

  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs: [{name: page}]
      config: {get_file: serve.sh}

  site:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: {get_resource: server}
      config: {get_resource: script}
      input_values: {page: {get_param: page}}

outputs:
  address:
    value: {get_attr: [address, floating_ip_address]}
