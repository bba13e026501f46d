heat_template_version: 2018-08-31
resources:
  net:
    type: OS::Neutron::Net
    properties: {tags: [blue, test], value_specs: {mtu: 1400}}
  routed:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: net}
      cidr: 10.61.1.0/24
      dns_nameservers: [10.61.1.3, 10.61.1.2]
      allocation_pools: [{start: 10.61.1.10, end: 10.61.1.20}]
      host_routes: [{destination: 10.61.200.0/24, nexthop: 10.61.1.5}]
  isolated:
    type: OS::Neutron::Subnet
    properties: {network_id: {get_resource: net}, cidr: 10.61.2.0/24, gateway_ip: null, enable_dhcp: false}
  pool:
    type: OS::Neutron::SubnetPool
    properties: {prefixes: [10.61.3.0/24], default_prefixlen: 26}
  second: {type: "OS::Neutron::Net"}
  pooled:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: second}, subnetpool: {get_resource: pool}, prefixlen: 28}
outputs:
  facts: {value: [{get_attr: [net, mtu]}, {get_attr: [isolated, gateway_ip]}, {get_attr: [pooled, cidr]}, {get_attr: [routed, show, dns_nameservers]}]}
