heat_template_version: 2018-08-31
parameters:
  image: {type: string}
  flavor: {type: string}
  external: {type: string}
  password: {type: string, hidden: true}
  motto: {type: string, hidden: true, default: open}
  zones: {type: comma_delimited_list, default: ["a,b", c]}
  limits: {type: json, default: {z: 1, a: [true, 1.5]}}
  web_count: {type: number, default: 2}
  debug: {type: boolean, default: "no"}
conditions:
  debugging: {get_param: debug}
resources:
  network: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network_id: {get_resource: network}, cidr: 10.78.0.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: {get_param: external}}}
  uplink:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  salt: {type: OS::Heat::RandomString}
  debugger: {type: OS::Neutron::Net, condition: debugging}
  outside: {type: OS::Neutron::Net, external_id: {get_param: external}}
  balancer:
    type: OS::Octavia::LoadBalancer
    properties: {vip_subnet: {get_resource: subnet}}
  listener:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  database:
    type: Shop::Database
    depends_on: uplink
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      external: {get_param: external}
      network: {get_resource: network}
      tags: [{get_resource: salt}, {get_param: password}]
  web:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: web_count}
      resource_def:
        type: web.yaml
        properties:
          name: web-%index%
          subnet: {get_resource: subnet}
          network: {get_resource: network}
          pool: {get_resource: pool}
          database: {get_attr: [database, address]}
  directory:
    type: OS::Heat::Value
    properties:
      value:
        - {get_attr: [web, address]}
        - {get_attr: [web, refs]}
        - {get_attr: [web, resource.1.address]}
        - {get_attr: [database, resource.server, name]}
        - {get_resource: database}
  steps:
    type: OS::Heat::ResourceChain
    properties: {resources: [OS::Heat::RandomString, OS::Heat::RandomString], resource_properties: {length: 5}}
  workers: {type: workers.yaml}
outputs:
  addresses: {value: {get_attr: [web, address]}}
