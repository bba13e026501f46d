heat_template_version: 2018-08-31
resources:
  net: {type: "OS::Neutron::Net"}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.7.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: external}}
  inside:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  server:
    type: OS::Nova::Server
    depends_on: inside
    properties:
      image: cirros
      flavor: m1.tiny
      user_data_format: RAW
      networks:
        - {subnet: {get_resource: subnet}, fixed_ip: 10.61.7.10}
  address:
    type: OS::Nova::FloatingIP
    properties: {pool: external}
  association:
    type: OS::Nova::FloatingIPAssociation
    properties: {floating_ip: {get_resource: address}, server_id: {get_resource: server}}
