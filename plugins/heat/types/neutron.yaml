# Networking.

OS::Neutron::Net:
  checked: true
  attributes: [status, name, subnets, admin_state_up, tenant_id, port_security_enabled, mtu, qos_policy_id, l2_adjacency, segments]
  properties:
    name: string
    value_specs: {type: map, default: {}}
    admin_state_up: {type: boolean, default: true}
    tenant_id: string
    shared: {type: boolean, default: false}
    dhcp_agent_ids: list
    port_security_enabled: boolean
    qos_policy: {type: string, custom_constraint: neutron.qos_policy}
    dns_domain: {type: string, custom_constraint: dns_domain}
    availability_zone_hints: list
    tags: {type: list, items: string}

OS::Neutron::ProviderNet:
  checked: true
  attributes: [status, subnets, segments]
  properties:
    name: string
    network_type: {type: string, required: true, allowed_values: [local, vlan, vxlan, gre, geneve, flat]}
    physical_network: string
    segmentation_id: string
    admin_state_up: {type: boolean, default: true}
    shared: {type: boolean, default: true}
    port_security_enabled: boolean
    router_external: {type: boolean, default: false}
    tenant_id: string
    tags: {type: list, items: string}
    dns_domain: {type: string, custom_constraint: dns_domain}
    availability_zone_hints: list

OS::Neutron::Subnet:
  checked: true
  attributes: [name, network_id, tenant_id, allocation_pools, gateway_ip, host_routes, ip_version, cidr, dns_nameservers, enable_dhcp]
  properties:
    network: {type: string, required: true, custom_constraint: neutron.network, was: network_id}
    subnetpool: {type: string, custom_constraint: neutron.subnetpool}
    prefixlen: {type: integer, range: {min: 0}}
    cidr: {type: string, custom_constraint: net_cidr}
    value_specs: {type: map, default: {}}
    name: string
    ip_version: {type: integer, default: 4, allowed_values: [4, 6]}
    dns_nameservers: {type: list, default: []}
    gateway_ip: string
    enable_dhcp: {type: boolean, default: true}
    allocation_pools:
      type: list
      items:
        type: map
        fields:
          start: {type: string, required: true, custom_constraint: ip_addr}
          end: {type: string, required: true, custom_constraint: ip_addr}
    tenant_id: string
    host_routes:
      type: list
      items:
        type: map
        fields:
          destination: {type: string, required: true, custom_constraint: net_cidr}
          nexthop: {type: string, required: true, custom_constraint: ip_addr}
    ipv6_ra_mode: {type: string, allowed_values: [dhcpv6-stateful, dhcpv6-stateless, slaac]}
    ipv6_address_mode: {type: string, allowed_values: [dhcpv6-stateful, dhcpv6-stateless, slaac]}
    segment: {type: string, custom_constraint: neutron.segment}
    tags: {type: list, items: string}

OS::Neutron::SubnetPool:
  checked: true
  properties:
    name: string
    prefixes: {type: list, required: true, length: {min: 1}, items: {type: string, custom_constraint: net_cidr}}
    address_scope: {type: string, custom_constraint: neutron.address_scope}
    default_quota: {type: integer, range: {min: 0}}
    default_prefixlen: {type: integer, range: {min: 0}}
    min_prefixlen: {type: integer, range: {min: 0}}
    max_prefixlen: {type: integer, range: {min: 0}}
    is_default: {type: boolean, default: false}
    tenant_id: string
    shared: {type: boolean, default: false}
    tags: {type: list, items: string}

OS::Neutron::Port:
  checked: true
  attributes: [admin_state_up, device_id, device_owner, fixed_ips, mac_address, name, network_id, security_groups, status, tenant_id, allowed_address_pairs, subnets, port_security_enabled, qos_policy_id, dns_assignment, network, propagate_uplink_status]
  properties:
    name: string
    network: {type: string, required: true, custom_constraint: neutron.network, was: network_id}
    device_id: {type: string, default: ''}
    device_owner: {type: string, default: ''}
    fixed_ips:
      type: list
      items:
        type: map
        fields:
          subnet: {type: string, custom_constraint: neutron.subnet, was: subnet_id}
          ip_address: {type: string, custom_constraint: ip_addr}
    security_groups: list
    replacement_policy: {type: string, default: AUTO, allowed_values: [REPLACE_ALWAYS, AUTO]}
    dns_name: {type: string, custom_constraint: dns_name}
    tags: {type: list, items: string}
    value_specs: {type: map, default: {}}
    admin_state_up: {type: boolean, default: true}
    mac_address: {type: string, custom_constraint: mac_addr}
    allowed_address_pairs:
      type: list
      items:
        type: map
        fields:
          mac_address: {type: string, custom_constraint: mac_addr}
          ip_address: {type: string, required: true, custom_constraint: ip_or_cidr}
    'binding:vnic_type': {type: string, default: normal, allowed_values: [normal, direct, macvtap, direct-physical, baremetal, virtio-forwarder, smart-nic]}
    port_security_enabled: boolean
    qos_policy: {type: string, custom_constraint: neutron.qos_policy}
    propagate_uplink_status: boolean
    no_fixed_ips: {type: boolean, default: false}

OS::Neutron::Trunk:
  attributes: [port_id]
  properties:
    name: string
    port: {type: string, required: true, custom_constraint: neutron.port}
    sub_ports:
      type: list
      items:
        type: map
        fields:
          port: {type: string, required: true, custom_constraint: neutron.port}
          segmentation_type: {type: string, required: true, allowed_values: [vlan]}
          segmentation_id: {type: integer, required: true, range: {min: 1, max: 4094}}
    description: string
    admin_state_up: boolean

OS::Neutron::Router:
  checked: true
  attributes: [status, external_gateway_info, name, admin_state_up, tenant_id]
  properties:
    name: string
    external_gateway_info:
      type: map
      fields:
        network: {type: string, required: true}
        enable_snat: boolean
        external_fixed_ips:
          type: list
          items:
            type: map
            fields:
              ip_address: {type: string, custom_constraint: ip_addr}
              subnet: {type: string, custom_constraint: neutron.subnet}
    value_specs: {type: map, default: {}}
    admin_state_up: {type: boolean, default: true}
    l3_agent_id: string
    l3_agent_ids: {type: list, items: string}
    distributed: boolean
    ha: boolean
    tenant_id: string
    availability_zone_hints: list
    tags: {type: list, items: string}

OS::Neutron::RouterInterface:
  checked: true
  properties:
    router: {type: string, required: true, custom_constraint: neutron.router, was: router_id}
    subnet: {type: string, custom_constraint: neutron.subnet, was: subnet_id}
    port: {type: string, custom_constraint: neutron.port, was: port_id}

OS::Neutron::RouterGateway:
  checked: true
  properties:
    router_id: {type: string, required: true, custom_constraint: neutron.router}
    network: {type: string, custom_constraint: neutron.network, was: network_id}

OS::Neutron::ExtraRoute:
  checked: true
  properties:
    router_id: {type: string, required: true, custom_constraint: neutron.router}
    destination: {type: string, required: true}
    nexthop: {type: string, required: true}

OS::Neutron::ExtraRouteSet:
  checked: true
  properties:
    router: {type: string, required: true, custom_constraint: neutron.router}
    routes:
      type: list
      default: []
      items:
        type: map
        fields:
          destination: {type: string, required: true, custom_constraint: net_cidr}
          nexthop: {type: string, required: true, custom_constraint: ip_addr}

OS::Neutron::FloatingIP:
  checked: true
  attributes: [router_id, tenant_id, floating_network_id, fixed_ip_address, floating_ip_address, port_id]
  properties:
    floating_network: {type: string, required: true, custom_constraint: neutron.network, was: floating_network_id}
    floating_subnet: {type: string, custom_constraint: neutron.subnet}
    value_specs: {type: map, default: {}}
    port_id: {type: string, custom_constraint: neutron.port}
    fixed_ip_address: {type: string, custom_constraint: ip_addr}
    floating_ip_address: {type: string, custom_constraint: ip_addr}
    dns_name: {type: string, custom_constraint: rel_dns_name}
    dns_domain: {type: string, custom_constraint: dns_domain}

OS::Neutron::FloatingIPAssociation:
  checked: true
  properties:
    floatingip_id: {type: string, required: true}
    port_id: {type: string, required: true, custom_constraint: neutron.port}
    fixed_ip_address: {type: string, custom_constraint: ip_addr}

OS::Neutron::FloatingIPPortForward:
  properties:
    internal_ip_address: {type: string, required: true, custom_constraint: ip_addr}
    internal_port_number: {type: integer, range: {min: 1, max: 65535}}
    external_port: {type: integer, required: true, range: {min: 1, max: 65535}}
    internal_port: {type: string, required: true, custom_constraint: neutron.port}
    protocol: {type: string, required: true, allowed_values: [tcp, udp, icmp, icmp6, sctp, dccp]}
    floating_ip: {type: string, required: true}

OS::Neutron::SecurityGroup:
  checked: true
  properties:
    name: string
    description: string
    stateful: boolean
    rules:
      type: list
      default: []
      items:
        type: map
        fields:
          direction: {type: string, default: ingress, allowed_values: [ingress, egress]}
          ethertype: {type: string, default: IPv4, allowed_values: [IPv4, IPv6]}
          port_range_min: {type: integer, range: {min: 0, max: 65535}}
          port_range_max: {type: integer, range: {min: 0, max: 65535}}
          protocol: string
          description: string
          remote_mode: {type: string, default: remote_ip_prefix, allowed_values: [remote_ip_prefix, remote_group_id]}
          remote_group_id: {type: string, custom_constraint: neutron.security_group}
          remote_ip_prefix: {type: string, custom_constraint: net_cidr}

OS::Neutron::SecurityGroupRule:
  checked: true
  properties:
    security_group: {type: string, required: true, custom_constraint: neutron.security_group}
    description: string
    direction: {type: string, default: ingress, allowed_values: [ingress, egress]}
    ethertype: {type: string, default: IPv4, allowed_values: [IPv4, IPv6]}
    port_range_min: {type: integer, range: {min: 0, max: 65535}}
    port_range_max: {type: integer, range: {min: 0, max: 65535}}
    protocol: {type: string, default: tcp, allowed_values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 128, 129, 130, 131, 132, 133, 134, 135, 136, 137, 138, 139, 140, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150, 151, 152, 153, 154, 155, 156, 157, 158, 159, 160, 161, 162, 163, 164, 165, 166, 167, 168, 169, 170, 171, 172, 173, 174, 175, 176, 177, 178, 179, 180, 181, 182, 183, 184, 185, 186, 187, 188, 189, 190, 191, 192, 193, 194, 195, 196, 197, 198, 199, 200, 201, 202, 203, 204, 205, 206, 207, 208, 209, 210, 211, 212, 213, 214, 215, 216, 217, 218, 219, 220, 221, 222, 223, 224, 225, 226, 227, 228, 229, 230, 231, 232, 233, 234, 235, 236, 237, 238, 239, 240, 241, 242, 243, 244, 245, 246, 247, 248, 249, 250, 251, 252, 253, 254, 255, ah, dccp, egp, esp, gre, icmp, icmpv6, igmp, ipv6-encap, ipv6-frag, ipv6-icmp, ipv6-nonxt, ipv6-opts, ipv6-route, ospf, pgm, rsvp, sctp, tcp, udp, udplite, vrrp]}
    remote_group: {type: string, custom_constraint: neutron.security_group}
    remote_ip_prefix: {type: string, custom_constraint: net_cidr}

OS::Neutron::QoSPolicy:
  attributes: [rules]
  properties:
    name: string
    description: string
    shared: {type: boolean, default: false}
    tenant_id: string

OS::Neutron::QoSBandwidthLimitRule:
  properties:
    max_kbps: {type: integer, required: true, range: {min: 0}}
    max_burst_kbps: {type: integer, default: 0, range: {min: 0}}
    direction: {type: string, default: egress, allowed_values: [egress, ingress]}
    policy: {type: string, required: true, custom_constraint: neutron.qos_policy}
    tenant_id: string

OS::Neutron::QoSDscpMarkingRule:
  properties:
    dscp_mark: {type: integer, required: true, allowed_values: [0, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 46, 48, 56]}
    policy: {type: string, required: true, custom_constraint: neutron.qos_policy}
    tenant_id: string

OS::Neutron::RBACPolicy:
  checked: true
  properties:
    object_type: {type: string, required: true, allowed_values: [network, qos_policy, security_group, address_scope, subnetpool]}
    target_tenant: {type: string, required: true}
    action: {type: string, required: true, allowed_values: [access_as_shared, access_as_external]}
    object_id: {type: string, required: true}
    tenant_id: string

OS::Neutron::AddressScope:
  properties:
    name: string
    shared: {type: boolean, default: false}
    tenant_id: {type: string, custom_constraint: keystone.project}
    ip_version: {type: integer, default: 4, allowed_values: [4, 6]}

OS::Neutron::Segment:
  properties:
    network: {type: string, required: true, custom_constraint: neutron.network}
    network_type: {type: string, required: true, allowed_values: [local, vlan, vxlan, gre, geneve, flat]}
    physical_network: string
    segmentation_id: {type: integer, range: {min: 1}}
    name: string
    description: string
