heat_template_version: 2013-05-23
parameters:
  name: {type: string}
  subnet: {type: string}
  network: {type: string}
  pool: {type: string}
  database: {type: string}
resources:
  port:
    type: OS::Neutron::Port
    properties: {name: {get_param: name}, network: {get_param: network}}
  member:
    type: OS::Octavia::PoolMember
    properties:
      pool: {get_param: pool}
      subnet: {get_param: subnet}
      address: {get_attr: [port, fixed_ips, 0, ip_address]}
      protocol_port: 80
outputs:
  address: {value: {get_attr: [port, fixed_ips, 0, ip_address]}}
