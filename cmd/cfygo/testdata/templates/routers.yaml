heat_template_version: 2018-08-31
resources:
  net: {type: "OS::Neutron::Net"}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.61.4.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: external}}
  inside:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  routes:
    type: OS::Neutron::ExtraRoute
    properties: {router_id: {get_resource: router}, destination: 10.61.201.0/24, nexthop: 10.61.4.9}
  second: {type: "OS::Neutron::Router"}
  gateway:
    type: OS::Neutron::RouterGateway
    properties: {router_id: {get_resource: second}, network_id: external}
  leg:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, fixed_ips: [{ip_address: 10.61.4.9}], security_groups: []}
  by_port:
    type: OS::Neutron::RouterInterface
    properties: {router_id: {get_resource: second}, port: {get_resource: leg}}
outputs:
  facts: {value: [{get_attr: [router, admin_state_up]}]}
