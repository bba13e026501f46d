heat_template_version: 2018-08-31
resources:
  front:
    type: OS::Neutron::SecurityGroup
    properties:
      description: the front
      rules:
        - {protocol: tcp, port_range_min: 443, port_range_max: 443, remote_ip_prefix: 0.0.0.0/0}
        - {protocol: tcp, port_range_min: 443, port_range_max: 443, remote_ip_prefix: 0.0.0.0/0}
        - {protocol: udp, port_range_min: 1, port_range_max: 65535}
        - {protocol: icmp}
        - {remote_mode: remote_group_id}
        - {ethertype: IPv6, protocol: tcp, port_range_min: 22, port_range_max: 22}
  back:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - {protocol: tcp, port_range_min: 5432, port_range_max: 5432, remote_mode: remote_group_id, remote_group_id: {get_resource: front}}
        - {direction: egress, protocol: udp, port_range_min: 53, port_range_max: 53}
  extra:
    type: OS::Neutron::SecurityGroupRule
    properties: {security_group: {get_resource: back}, port_range_min: 9100, port_range_max: 9100, remote_ip_prefix: 10.61.0.0/16}
