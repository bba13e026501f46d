heat_template_version: 2018-08-31
resources:
  net: {type: "OS::Neutron::Net"}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.5.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: external}}
  inside:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  group: {type: "OS::Neutron::SecurityGroup"}
  guarded:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: net}
      fixed_ips: [{subnet_id: {get_resource: subnet}, ip_address: 10.61.5.10}]
      security_groups: [{get_resource: group}]
      allowed_address_pairs: [{ip_address: 10.61.5.100}]
      tags: [front]
  open:
    type: OS::Neutron::Port
    properties:
      network: {get_resource: net}
      fixed_ips: [{subnet: {get_resource: subnet}, ip_address: 10.61.5.11}]
      port_security_enabled: false
  bare:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, no_fixed_ips: true, security_groups: []}
  direct:
    type: OS::Neutron::FloatingIP
    properties: {floating_network: external, port_id: {get_resource: guarded}}
  spare:
    type: OS::Neutron::FloatingIP
    properties: {floating_network_id: external}
  association:
    type: OS::Neutron::FloatingIPAssociation
    properties: {floatingip_id: {get_resource: spare}, port_id: {get_resource: open}}
outputs:
  facts:
    value:
      - get_attr: [guarded, fixed_ips, 0, ip_address]
      - get_attr: [guarded, subnets, 0, gateway_ip]
      - get_attr: [open, network, mtu]
      - get_attr: [direct, fixed_ip_address]
