# The changes with which TestCloudSurvival compares cfy-go and Heat.
#
# Each sample is one resource, made with the properties of "base" and "from", and updated with those of "to" and
# "also". It speaks for the properties of "to": several may share a sample only if Heat keeps the resource. A type's
# samples share one stack, but for those "alone", whose update may fail, and those whose successor "collides" with
# the resource itself, which Heat would try for minutes. The fixtures that a sample names come along.
# "skipped" says why a property has no sample, and "differs" why cfy-go refuses what Heat replaces.
# The types that are "last" run one at a time, after the others. A type is skipped where the catalog lacks what it "needs".
# $N is the sample's number, and $STACK the stack's name. The other variables are those of the cloud tests.

fixtures:
  net: {type: OS::Neutron::Net}
  net2: {type: OS::Neutron::Net}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.71.0.0/24, enable_dhcp: false}}
  subnet2: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net2}, cidr: 10.71.1.0/24, enable_dhcp: false}}
  ownnet$N: {type: OS::Neutron::Net}
  ownsubnet$N:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: ownnet$N}, cidr: 10.72.$N.0/24, enable_dhcp: false}
  ownport$N:
    type: OS::Neutron::Port
    properties: {network: {get_resource: ownnet$N}, fixed_ips: [{subnet: {get_resource: ownsubnet$N}}]}
  otherport$N: &port {type: OS::Neutron::Port, properties: {network: $NETWORK}}
  port$N: *port
  twoaddresses:
    type: OS::Neutron::Port
    properties: {network: $NETWORK, fixed_ips: [{subnet: $SUBNET}, {subnet: $SUBNET}]}
  nic$N: &nic {type: AWS::EC2::NetworkInterface, properties: {SubnetId: {get_resource: subnet}}}
  othernic$N: *nic
  router: &router {type: OS::Neutron::Router}
  router2: *router
  ownrouter$N: *router
  inside:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  sideport:
    type: OS::Neutron::Port
    properties: {network: {get_resource: net}, fixed_ips: [{subnet: {get_resource: subnet}, ip_address: 10.71.0.250}]}
  inside2:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router2}, port: {get_resource: sideport}}
  pool: &subnetpool {type: OS::Neutron::SubnetPool, properties: {prefixes: [10.73.0.0/16], default_prefixlen: 24}}
  pool2: {type: OS::Neutron::SubnetPool, properties: {prefixes: [10.74.0.0/16], default_prefixlen: 24}}
  group: &group {type: OS::Neutron::SecurityGroup}
  group2: *group
  address$N: &address {type: OS::Neutron::FloatingIP, properties: {floating_network: $EXTERNAL_NETWORK}}
  otheraddress$N: *address
  novaaddress$N: &novaaddress {type: OS::Nova::FloatingIP, properties: {pool: $EXTERNAL_NETWORK}}
  othernovaaddress$N: *novaaddress
  eip$N: &eip {type: AWS::EC2::EIP, properties: {Domain: vpc}}
  othereip$N: *eip
  key:
    type: OS::Nova::KeyPair
    properties: {name: $STACK-key, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}
  apart: {type: OS::Nova::ServerGroup, properties: {policies: [soft-anti-affinity]}}
  server: &server {type: OS::Nova::Server, properties: {image: $IMAGE, flavor: m1.tiny, networks: [{network: $NETWORK}]}}
  server2: *server
  ownserver$N: *server
  bare: &bare {type: OS::Nova::Server, properties: {image: $IMAGE, flavor: m1.tiny, networks: [{allocate_network: none}]}}
  bare2: *bare
  volume$N: &volume {type: OS::Cinder::Volume, properties: {size: 1}}
  othervolume$N: *volume
  volumetype: {type: OS::Cinder::VolumeType, properties: {name: $STACK-type}}
  plaintype$N: {type: OS::Cinder::VolumeType, properties: {name: $STACK-plain$N}}
  othertype$N: {type: OS::Cinder::VolumeType, properties: {name: $STACK-other$N}}
  domain: {type: OS::Keystone::Domain, properties: {enabled: false}}
  project: {type: OS::Keystone::Project}
  role: {type: OS::Keystone::Role}
  person: &person {type: OS::Keystone::User}
  person2: *person
  team: &team {type: OS::Keystone::Group}
  team2: *team
  region: {type: OS::Keystone::Region}
  service: &service {type: OS::Keystone::Service, properties: {type: sv}}
  service2: *service
  zone: {type: OS::Designate::Zone, properties: {name: $STACK-a.test., email: a@example.org}}
  zone2: {type: OS::Designate::Zone, properties: {name: $STACK-b.test., email: a@example.org}}
  vpc: &vpc {type: AWS::EC2::VPC, properties: {CidrBlock: 10.75.0.0/16}}
  vpc2: *vpc
  ownvpc$N: *vpc
  gateway: &gateway {type: AWS::EC2::InternetGateway}
  gateway2: *gateway
  balancer: &balancer {type: OS::Octavia::LoadBalancer, properties: {vip_subnet: $SUBNET}}
  balancer2: *balancer
  listener$N:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: "80$N"}
  otherlistener$N:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: "90$N"}
  watched: &watched
    type: OS::Octavia::Pool
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  watched2: *watched
  members$N: &members
    type: OS::Octavia::Pool
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  members: *members
  othermembers: *members
  policy: &policy {type: OS::Octavia::L7Policy, properties: {listener: {get_resource: listener0}, action: REJECT}}
  policy2: *policy
  listener0:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: a}}
  config2: {type: OS::Heat::SoftwareConfig, properties: {config: b}}
  structure: {type: OS::Heat::StructuredConfig, properties: {config: {a: b}}}
  structure2: {type: OS::Heat::StructuredConfig, properties: {config: {a: c}}}
  scaled: &scaled
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 3, resource: {type: OS::Heat::TestResource}}
  scaled2: *scaled
  launch: {type: AWS::AutoScaling::LaunchConfiguration, properties: {ImageId: $IMAGE, InstanceType: m1.tiny}}
  launch2: {type: AWS::AutoScaling::LaunchConfiguration, properties: {ImageId: $IMAGE, InstanceType: m1.small}}
  fleet: &fleet
    type: AWS::AutoScaling::AutoScalingGroup
    properties: {AvailabilityZones: [nova], LaunchConfigurationName: {get_resource: launch}, MinSize: 0, MaxSize: 1}
  fleet2: *fleet
  user: &user {type: AWS::IAM::User}
  user2: *user

reasons:
  - &refused cfy-go refuses the property
  - &noqos needs Neutron's QoS extension
  - &nodns needs Neutron's DNS extension
  - &nobarbican needs a certificate in Barbican
  - &nozaqar needs Zaqar
  - &signal needs a guest that signals
  - &notags Heat refuses the property
  - &unmade {unavailable: cfy-go cannot create the type}
  - &retired {unavailable: needs Neutron's retired LBaaS extension}

types:
  OS::Nova::Server:
    base: {image: $IMAGE, flavor: m1.tiny, networks: [{allocate_network: none}], user_data_format: RAW}
    samples:
      - from: {networks: [{subnet: {get_resource: subnet}}]}
        to:
          name: $STACK-renamed
          flavor: m1.small
          networks: [{subnet: {get_resource: subnet2}}]
          metadata: {tier: back}
          tags: [new]
          image_update_policy: REPLACE
          software_config_transport: POLL_SERVER_HEAT
      - to: {image: $OTHER_IMAGE, admin_pass: second-Pw2, flavor_update_policy: REPLACE, user_data_update_policy: IGNORE}
      - to: {user_data: b}
      - to: {key_name: {get_resource: key}}
      - to: {availability_zone: nova}
      - to: {scheduler_hints: {group: {get_resource: apart}}}
      - to: {user_data_format: HEAT_CFNTOOLS}
      - to: {config_drive: true}
      - to: {diskConfig: AUTO}
      - to: {admin_user: other}
      - from: {networks: [{network: $NETWORK}]}
        to: {security_groups: [{get_resource: group}]}
      - to: {block_device_mapping: [{device_name: vdb, volume_id: {get_resource: volume$N}}]}
      - to: {block_device_mapping_v2: [{volume_id: {get_resource: volume$N}, boot_index: -1}]}
    skipped:
      reservation_id: *refused
      deployment_swift_data: *refused
      personality: Heat asks for a version of Nova's API that takes no files
  OS::Nova::KeyPair:
    base: {name: $STACK-$N, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}
    samples:
      - to: {name: $STACK-renamed}
      - {alone: true, to: {save_private_key: true}}
      - to: {public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB}
        alone: true
      - {alone: true, to: {type: ssh}}
    skipped: {user: *refused}
  OS::Nova::ServerGroup:
    samples:
      - to: {name: $STACK-renamed}
      - to: {policies: [affinity]}
      - to: {rules: {max_server_per_host: 2}}
  OS::Nova::Flavor:
    admin: true
    base: {ram: 64, vcpus: 1, is_public: false}
    samples:
      - to: {tenants: [$PROJECT], extra_specs: {'hw:cpu_policy': shared}}
      - to: {flavorid: $STACK-id}
      - to: {name: $STACK-renamed}
      - to: {ram: 128}
      - to: {vcpus: 2}
      - to: {disk: 1}
      - to: {swap: 1}
      - to: {ephemeral: 1}
      - to: {rxtx_factor: 2}
      - to: {is_public: true}
  OS::Nova::FloatingIP:
    samples:
      - to: {pool: $EXTERNAL_NETWORK}
  OS::Nova::FloatingIPAssociation:
    base: {server_id: {get_resource: server}, floating_ip: {get_resource: address$N}}
    samples:
      - to: {server_id: {get_resource: server2}, floating_ip: {get_resource: otheraddress$N}}
  OS::Nova::HostAggregate: *unmade

  OS::Cinder::Volume:
    admin: true
    base: {size: 1}
    samples:
      - to: {size: 2, name: $STACK-renamed, description: new, metadata: {tier: back}}
      - to: {read_only: true}
      - to: {volume_type: {get_resource: volumetype}}
      - to: {availability_zone: nova}
      - to: {image: $IMAGE}
      - to: {source_volid: {get_resource: volume$N}}
      - to: {scheduler_hints: {a: b}}
    skipped: {backup_id: *refused, multiattach: *refused, snapshot_id: no template can make a snapshot}
  OS::Cinder::VolumeAttachment:
    base: {instance_uuid: {get_resource: bare}, volume_id: {get_resource: volume$N}}
    samples:
      - to: {instance_uuid: {get_resource: bare2}}
      - to: {volume_id: {get_resource: othervolume$N}, mountpoint: /dev/vdd}
  OS::Cinder::VolumeType:
    admin: true
    base: {name: $STACK-$N}
    samples:
      - from: {metadata: {a: b}}
        to: {name: $STACK-renamed, metadata: {c: d}, is_public: false, description: new, projects: [$PROJECT]}

  OS::Neutron::Net:
    admin: true
    samples:
      - to:
          name: $STACK-renamed
          value_specs: {mtu: 1300}
          admin_state_up: false
          shared: true
          port_security_enabled: false
          tags: [new]
      - to: {tenant_id: {get_param: OS::project_id}}
      - to: {availability_zone_hints: []}
    skipped: {dhcp_agent_ids: *refused, qos_policy: *noqos, dns_domain: *nodns}
  OS::Neutron::ProviderNet:
    newer: [tenant_id]
    admin: true
    last: true # other stacks must see one external network
    base: {network_type: vxlan, shared: false}
    samples:
      - to:
          name: $STACK-renamed
          admin_state_up: false
          shared: true
          port_security_enabled: false
          router_external: true
          tags: [new]
      - {alone: true, to: {network_type: vlan, physical_network: other, segmentation_id: "7"}}
      - {alone: true, to: {availability_zone_hints: [nova]}}
    skipped: {dns_domain: *nodns}
  OS::Neutron::Subnet:
    base: {network: {get_resource: ownnet$N}, cidr: 10.76.$N.0/24, enable_dhcp: false}
    samples:
      - to:
          name: $STACK-renamed
          value_specs: {service_types: ['compute:nova']}
          dns_nameservers: [10.76.0.9]
          gateway_ip: 10.76.$N.254
          allocation_pools: [{start: 10.76.$N.10, end: 10.76.$N.20}]
          host_routes: [{destination: 10.77.0.0/24, nexthop: 10.76.$N.5}]
          enable_dhcp: true
          tags: [new]
      - to: {network: {get_resource: net}}
      - to: {cidr: 10.77.$N.0/24}
      - {collides: true, to: {tenant_id: {get_param: OS::project_id}}}
      - from: {cidr: null, subnetpool: {get_resource: pool}}
        to: {subnetpool: {get_resource: pool2}}
        collides: true
      - from: {cidr: null, subnetpool: {get_resource: pool}}
        to: {prefixlen: 25}
      - to: {ip_version: 6}
        also: {cidr: 'fd00:76::/64'}
      - from: {ip_version: 6, cidr: 'fd00:77::/64', enable_dhcp: true}
        to: {ipv6_ra_mode: slaac}
        collides: true
      - from: {ip_version: 6, cidr: 'fd00:79::/64', enable_dhcp: true}
        to: {ipv6_address_mode: slaac}
        collides: true
    skipped: {segment: needs Neutron's segments extension}
  OS::Neutron::SubnetPool:
    admin: true
    base: {prefixes: [10.78.0.0/17]}
    samples:
      - to:
          name: $STACK-renamed
          prefixes: [10.78.0.0/17, 10.78.128.0/17]
          default_quota: 512
          default_prefixlen: 25
          min_prefixlen: 20
          max_prefixlen: 28
          is_default: true
          tags: [new]
      - to: {tenant_id: {get_param: OS::project_id}}
      - to: {shared: true}
    skipped: {address_scope: cfy-go cannot create an address scope}
  OS::Neutron::Port:
    base: {network: {get_resource: net}}
    depends_on: [subnet, subnet2]
    samples:
      - to:
          name: $STACK-renamed
          device_id: some-device
          device_owner: some-owner
          fixed_ips: [{ip_address: 10.71.0.200}]
          security_groups: [{get_resource: group}]
          tags: [new]
          value_specs: {extra_dhcp_opts: [{opt_name: mtu, opt_value: '1400'}]}
          admin_state_up: false
          allowed_address_pairs: [{ip_address: 10.71.0.201}]
          'binding:vnic_type': direct
      - from: {security_groups: []}
        to: {port_security_enabled: false, no_fixed_ips: true}
      - from: {replacement_policy: REPLACE_ALWAYS}
        to: {replacement_policy: AUTO}
      - to: {network: {get_resource: net2}}
      - to: {mac_address: 'fa:16:3e:71:00:01'}
    skipped: {qos_policy: *noqos, dns_name: *nodns, propagate_uplink_status: needs Neutron's uplink status extension}
  OS::Neutron::Router:
    newer: [tenant_id]
    admin: true
    samples:
      - to:
          name: $STACK-renamed
          external_gateway_info: {network: $EXTERNAL_NETWORK}
          value_specs: {description: new}
          admin_state_up: false
          tags: [new]
      - to: {distributed: false}
      - to: {ha: false}
      - {alone: true, to: {availability_zone_hints: [nova]}}
    skipped: {l3_agent_id: *refused, l3_agent_ids: *refused}
  OS::Neutron::RouterInterface:
    base: {router: {get_resource: router}, subnet: {get_resource: ownsubnet$N}}
    samples:
      - to: {router: {get_resource: router2}}
        collides: true
      - to: {subnet: {get_resource: subnet}}
      - to: {port: {get_resource: otherport$N}}
        from: {router: {get_resource: ownrouter$N}, subnet: null, port: {get_resource: ownport$N}}
        alone: true
    differs: {port: "Neutron deletes the old port with the interface, though the template still declares it"}
  OS::Neutron::RouterGateway:
    base: {router_id: {get_resource: router}, network: $EXTERNAL_NETWORK}
    samples:
      - to: {router_id: {get_resource: router2}}
    skipped: {network: needs a second external network}
  OS::Neutron::ExtraRoute:
    base: {router_id: {get_resource: router}, destination: 10.79.$N.0/24, nexthop: 10.71.0.9}
    depends_on: [inside, inside2]
    samples:
      - to: {router_id: {get_resource: router2}}
      - to: {destination: 10.80.0.0/24}
      - to: {nexthop: 10.71.0.10}
  OS::Neutron::ExtraRouteSet:
    base: {router: {get_resource: router}, routes: [{destination: 10.79.$N.0/24, nexthop: 10.71.0.9}]}
    depends_on: [inside, inside2]
    samples:
      - to: {router: {get_resource: router2}}
      - to: {routes: [{destination: 10.80.0.0/24, nexthop: 10.71.0.9}]}
  OS::Neutron::FloatingIP:
    admin: true
    base: {floating_network: $EXTERNAL_NETWORK}
    samples:
      - to: {port_id: {get_resource: twoaddresses}, fixed_ip_address: {get_attr: [twoaddresses, fixed_ips, 1, ip_address]}}
      - to: {floating_subnet: $EXTERNAL_SUBNET}
      - to: {value_specs: {description: new}}
      - to: {floating_ip_address: $EXTERNAL_ADDRESS}
    skipped: {floating_network: needs a second external network, dns_name: *nodns, dns_domain: *nodns}
  OS::Neutron::FloatingIPAssociation:
    base: {floatingip_id: {get_resource: address$N}, port_id: {get_resource: port$N}}
    samples:
      - to: {floatingip_id: {get_resource: otheraddress$N}, port_id: {get_resource: otherport$N}}
      - from: {port_id: {get_resource: twoaddresses}, fixed_ip_address: {get_attr: [twoaddresses, fixed_ips, 0, ip_address]}}
        to: {fixed_ip_address: {get_attr: [twoaddresses, fixed_ips, 1, ip_address]}}
  OS::Neutron::SecurityGroup:
    newer: [stateful]
    samples:
      - to: {name: $STACK-renamed, description: new, rules: [{protocol: icmp}, {direction: egress, protocol: udp}]}
  OS::Neutron::SecurityGroupRule:
    base: {security_group: {get_resource: group}, port_range_min: "10$N", port_range_max: 2000}
    samples:
      - to: {security_group: {get_resource: group2}}
      - to: {description: new}
        collides: true
      - to: {direction: egress}
      - to: {ethertype: IPv6}
      - to: {port_range_min: 1}
      - to: {port_range_max: 3000}
      - to: {protocol: udp}
      - to: {remote_group: {get_resource: group2}}
      - to: {remote_ip_prefix: 10.71.0.0/24}
  OS::Neutron::RBACPolicy:
    base: {object_type: network, object_id: {get_resource: ownnet$N}, action: access_as_shared, target_tenant: nobody}
    samples:
      - to: {target_tenant: somebody}
      - to: {action: access_as_external}
      - to: {object_id: {get_resource: net}}
      - to: {tenant_id: {get_param: OS::project_id}}
        collides: true
    skipped: {object_type: *noqos}
  OS::Neutron::AddressScope: *unmade
  OS::Neutron::FloatingIPPortForward: *unmade
  OS::Neutron::QoSBandwidthLimitRule: *unmade
  OS::Neutron::QoSDscpMarkingRule: *unmade
  OS::Neutron::QoSPolicy: *unmade
  OS::Neutron::Segment: *unmade
  OS::Neutron::Trunk: *unmade

  OS::Octavia::LoadBalancer:
    last: true # a busy Octavia refuses a project's second request
    base: {vip_subnet: {get_resource: subnet}}
    samples:
      - to: {name: $STACK-renamed, description: new, admin_state_up: false}
      - to: {vip_address: 10.71.0.200}
      - to: {vip_subnet: {get_resource: subnet2}}
      - to: {tenant_id: {get_param: OS::project_id}}
    skipped:
      provider: needs a second provider
      flavor: needs a flavor of Octavia's
      availability_zone: needs a zone of Octavia's
  OS::Octavia::Listener:
    last: true
    base: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: "80$N"}
    samples:
      - to:
          name: $STACK-renamed
          description: new
          default_pool: {get_resource: members}
          admin_state_up: false
          connection_limit: 5
          allowed_cidrs: [10.71.0.0/24]
      - to: {protocol_port: 90}
      - to: {protocol: UDP}
      - to: {loadbalancer: {get_resource: balancer2}}
      - to: {tenant_id: {get_param: OS::project_id}}
        collides: true
    skipped: {default_tls_container_ref: *nobarbican, sni_container_refs: *nobarbican}
  OS::Octavia::Pool:
    last: true
    base: {loadbalancer: {get_resource: balancer}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
    samples:
      - to:
          name: $STACK-renamed
          description: new
          admin_state_up: false
          session_persistence: {type: SOURCE_IP}
          lb_algorithm: LEAST_CONNECTIONS
          tls_enabled: true
      - to: {listener: {get_resource: listener$N}}
      - to: {loadbalancer: {get_resource: balancer2}}
      - to: {protocol: TCP}
  OS::Octavia::PoolMember:
    last: true
    base: {pool: {get_resource: members}, address: 10.71.0.$N, protocol_port: 80}
    samples:
      - to: {weight: 7, admin_state_up: false, tags: [new]}
      - to: {pool: {get_resource: othermembers}}
      - to: {address: 10.71.0.200}
      - to: {protocol_port: 81}
      - to: {monitor_address: 10.71.0.201}
        collides: true
      - to: {monitor_port: 82}
        collides: true
      - to: {subnet: $SUBNET}
        collides: true
  OS::Octavia::HealthMonitor:
    last: true
    base: {pool: {get_resource: members$N}, type: HTTP, delay: 5, timeout: 3, max_retries: 2}
    samples:
      - to: {admin_state_up: false, delay: 9, timeout: 4, max_retries: 3, expected_codes: '204', http_method: HEAD, url_path: /up}
      - to: {pool: {get_resource: members}}
      - {collides: true, to: {type: TCP}}
      - {collides: true, to: {tenant_id: {get_param: OS::project_id}}}
  OS::Octavia::L7Policy:
    last: true
    base: {listener: {get_resource: listener0}, action: REJECT}
    samples:
      - to: {name: $STACK-renamed, description: new, admin_state_up: false, position: 1}
      - to: {action: REDIRECT_TO_POOL, redirect_pool: {get_resource: members}}
      - from: {action: REDIRECT_TO_URL, redirect_url: 'http://a.example/'}
        to: {redirect_url: 'http://b.example/'}
      - to: {listener: {get_resource: listener$N}}
  OS::Octavia::L7Rule:
    last: true
    base: {l7policy: {get_resource: policy}, type: HEADER, key: a, compare_type: EQUAL_TO, value: a}
    samples:
      - to: {admin_state_up: false, type: COOKIE, key: b, compare_type: CONTAINS, value: b, invert: true}
      - to: {l7policy: {get_resource: policy2}}
  OS::Neutron::LBaaS::LoadBalancer: *retired
  OS::Neutron::LBaaS::Listener: *retired
  OS::Neutron::LBaaS::Pool: *retired
  OS::Neutron::LBaaS::PoolMember: *retired
  OS::Neutron::LBaaS::HealthMonitor: *retired
  OS::Neutron::LBaaS::L7Policy: *retired
  OS::Neutron::LBaaS::L7Rule: *retired

  OS::Heat::None: {}
  OS::Heat::UpdateWaitConditionHandle: {}
  OS::Heat::Value:
    base: {value: '1'}
    samples:
      - to: {value: '2', type: string}
  OS::Heat::TestResource:
    samples:
      - to:
          value: new
          constraint_prop_secs: 0.01
          attr_wait_secs: 0.01
          wait_secs: 0.01
          action_wait_secs: {update: 0.01}
          client_name: nova
      - to: {update_replace: true, entity_name: servers}
      - to: {update_replace_value: new}
      - {alone: true, to: {fail: true}}
  OS::Heat::Stack:
    base: {template: "{heat_template_version: rocky, parameters: {p: {type: string, default: a}}}"}
    samples:
      - to: {template: "{heat_template_version: rocky}", timeout: 5}
      - to: {parameters: {p: b}}
    skipped: {context: it needs a second region}
  OS::Heat::Delay:
    samples:
      - to: {min_wait: 0.01}
      - to: {max_jitter: 0.01}
      - to: {jitter_multiplier: 2}
      - to: {actions: [DELETE]}
  OS::Heat::RandomString:
    samples:
      - to: {length: 8}
      - to: {sequence: digits}
      - to: {character_classes: [{class: digits}]}
      - to: {character_sequences: [{sequence: ab}]}
      - to: {salt: new}
  OS::Heat::ResourceGroup:
    base: {resource_def: {type: OS::Heat::TestResource}}
    samples:
      - to:
          count: 2
          resource_def: {type: OS::Heat::TestResource, properties: {value: new}}
          removal_policies: [{resource_list: ['7']}]
          removal_policies_mode: update
      - to: {index_var: '%n%'}
  OS::Heat::ResourceChain:
    base: {resources: [OS::Heat::TestResource]}
    samples:
      - to: {resources: [OS::Heat::TestResource, OS::Heat::TestResource]}
      - to: {concurrent: true}
      - to: {resource_properties: {value: new}}
  OS::Heat::AutoScalingGroup:
    base: {min_size: 1, max_size: 2, resource: {type: OS::Heat::TestResource}}
    samples:
      - to:
          min_size: 2
          max_size: 4
          desired_capacity: 3
          cooldown: 5
          rolling_updates: {max_batch_size: 2}
          resource: {type: OS::Heat::TestResource, properties: {value: new}}
  OS::Heat::ScalingPolicy:
    base: {auto_scaling_group_id: {get_resource: scaled}, scaling_adjustment: 1, adjustment_type: change_in_capacity}
    samples:
      - to: {scaling_adjustment: 50, adjustment_type: percent_change_in_capacity, cooldown: 5, min_adjustment_step: 1}
      - to: {auto_scaling_group_id: {get_resource: scaled2}}
  OS::Heat::SoftwareConfig:
    samples:
      - to: {config: new}
      - &configgroup {to: {group: script}}
      - &options {to: {options: {a: b}}}
      - &inputs {to: {inputs: [{name: a}]}}
      - &outputs {to: {outputs: [{name: a}]}}
  OS::Heat::StructuredConfig:
    samples: [{to: {config: {a: b}}}, *configgroup, *options, *inputs, *outputs]
  OS::Heat::SoftwareComponent:
    base: {configs: [{tool: script, config: a}]}
    samples: [{to: {configs: [{tool: script, config: b}]}}, *options, *inputs, *outputs]
  OS::Heat::CloudConfig:
    samples:
      - to: {cloud_config: {a: b}}
  OS::Heat::MultipartMime:
    samples: [*configgroup, {to: {parts: [{config: {get_resource: config}}]}}]
  OS::Heat::SoftwareDeployment:
    base: {server: first, config: {get_resource: config}, signal_transport: NO_SIGNAL}
    samples:
      - to: {config: {get_resource: config2}, input_values: {a: b}, actions: [CREATE], name: new}
      - &otherserver {to: {server: second}}
    skipped: {signal_transport: *signal}
  OS::Heat::StructuredDeployment:
    base: {server: first, config: {get_resource: structure}, signal_transport: NO_SIGNAL}
    samples:
      - to: {config: {get_resource: structure2}, input_values: {a: b}, actions: [CREATE], name: new}
      - *otherserver
      - &inputkey {to: {input_key: take}}
      - &strict {to: {input_values_validate: STRICT}}
    skipped: {signal_transport: *signal}
  OS::Heat::SoftwareDeploymentGroup: &softwaredeployments
    base: {servers: {a: first}, config: {get_resource: config}, signal_transport: NO_SIGNAL}
    samples:
      - to: {servers: {a: first, b: second}, config: {get_resource: config2}, input_values: {a: b}, actions: [CREATE], name: new}
    skipped: {signal_transport: *signal}
  OS::Heat::SoftwareDeployments: *softwaredeployments
  OS::Heat::StructuredDeploymentGroup: &structureddeployments
    base: {servers: {a: first}, config: {get_resource: structure}, signal_transport: NO_SIGNAL}
    samples:
      - to: {servers: {a: first, b: second}, config: {get_resource: structure2}, input_values: {a: b}, actions: [CREATE], name: new}
      - *inputkey
      - *strict
    skipped: {signal_transport: *signal}
  OS::Heat::StructuredDeployments: *structureddeployments
  OS::Heat::WaitCondition:
    skipped: {handle: *signal, timeout: *signal, count: *signal}
  OS::Heat::WaitConditionHandle:
    samples:
      - to: {signal_transport: NO_SIGNAL}
  OS::Heat::AccessPolicy:
    base: {AllowedResources: []}
    depends_on: [config]
    samples:
      - to: {AllowedResources: [config]}
  OS::Heat::InstanceGroup:
    base: {AvailabilityZones: [nova], LaunchConfigurationName: {get_resource: launch}, Size: 0}
    samples:
      - to: {LaunchConfigurationName: {get_resource: launch2}}
      - &zones {to: {AvailabilityZones: [nova, other]}}
      - &tags {to: {Tags: [{Key: a, Value: b}]}}
    skipped: {LoadBalancerNames: *refused, Size: Heat boots no instance that names no subnet}

  AWS::AutoScaling::AutoScalingGroup:
    base: {AvailabilityZones: [nova], LaunchConfigurationName: {get_resource: launch}, MinSize: 0, MaxSize: 1}
    samples:
      - from: {MinSize: 1, VPCZoneIdentifier: [{get_resource: subnet}]}
        to: {MinSize: 0, MaxSize: 2, DesiredCapacity: 1, Cooldown: 5}
      - to: {LaunchConfigurationName: {get_resource: launch2}}
      - to: {VPCZoneIdentifier: [{get_resource: subnet}]}
      - *zones
      - *tags
    skipped: {LoadBalancerNames: *refused, InstanceId: *refused}
  AWS::AutoScaling::LaunchConfiguration:
    base: {ImageId: $IMAGE, InstanceType: m1.tiny}
    samples:
      - &image {to: {ImageId: $OTHER_IMAGE}}
      - to: {InstanceType: m1.small}
      - &keyname {to: {KeyName: {get_resource: key}}}
      - &userdata {to: {UserData: new}}
      - &groups {to: {SecurityGroups: [{get_resource: group}]}}
      - &hints {to: {NovaSchedulerHints: [{Key: group, Value: {get_resource: apart}}]}}
    skipped: {InstanceId: *refused, BlockDeviceMappings: no template can make a snapshot}
  AWS::AutoScaling::ScalingPolicy:
    base: {AutoScalingGroupName: {get_resource: fleet}, ScalingAdjustment: 1, AdjustmentType: ChangeInCapacity}
    samples:
      - to: {ScalingAdjustment: 50, AdjustmentType: PercentChangeInCapacity, Cooldown: 5, MinAdjustmentStep: 1}
      - to: {AutoScalingGroupName: {get_resource: fleet2}}
  AWS::CloudFormation::Stack:
    skipped: {TemplateURL: &url Heat takes its template only from a web server, Parameters: *url, TimeoutInMinutes: *url}
  AWS::CloudFormation::WaitCondition:
    skipped: {Handle: *signal, Timeout: *signal, Count: *signal}
  AWS::CloudFormation::WaitConditionHandle: {}
  AWS::EC2::EIP:
    samples:
      - to: {InstanceId: {get_resource: server}}
      - to: {Domain: vpc}
  AWS::EC2::EIPAssociation:
    samples:
      - from: {EIP: {get_resource: eip$N}, InstanceId: {get_resource: server}}
        to: {InstanceId: {get_resource: server2}}
      - from: {EIP: {get_resource: eip$N}, InstanceId: {get_resource: ownserver$N}}
        to: {EIP: {get_resource: othereip$N}}
      # Heat validates a reference to one of Neutron's resources as null, and so takes it for missing.
      - from: &onport
          AllocationId: {get_resource: novaaddress$N}
          NetworkInterfaceId: {get_resource: port$N}
          InstanceId: {get_resource: server}
        to: {AllocationId: {get_resource: othernovaaddress$N}}
      - from: *onport
        to: {NetworkInterfaceId: {get_resource: otherport$N}}
  AWS::EC2::Instance:
    base: {ImageId: $IMAGE, InstanceType: m1.tiny, SubnetId: {get_resource: subnet}}
    samples:
      - to: {InstanceType: m1.small, SubnetId: {get_resource: subnet2}, Tags: [{Key: a, Value: b}]}
      - from: {SubnetId: null, NetworkInterfaces: [{get_resource: nic$N}]}
        to: {NetworkInterfaces: [{get_resource: othernic$N}]}
      - *image
      - *keyname
      - *userdata
      - *groups
      - *hints
      - to: {AvailabilityZone: nova}
      - to: {SecurityGroupIds: [{get_resource: group}]}
      - to: {Volumes: [{Device: /dev/vdb, VolumeId: {get_resource: volume$N}}]}
    skipped: {BlockDeviceMappings: no template can make a snapshot}
  AWS::EC2::InternetGateway:
    skipped: {Tags: *notags}
  AWS::EC2::VPCGatewayAttachment:
    base: {VpcId: {get_resource: ownvpc$N}, InternetGatewayId: {get_resource: gateway}}
    samples:
      - to: {VpcId: {get_resource: vpc}}
      - to: {InternetGatewayId: {get_resource: gateway2}}
  AWS::EC2::NetworkInterface:
    base: {SubnetId: {get_resource: subnet}}
    samples:
      - to: {GroupSet: [{get_resource: group}]}
      - to: {Description: new}
      - to: {PrivateIpAddress: 10.71.0.200}
      - to: {SubnetId: {get_resource: subnet2}}
    skipped: {Tags: *notags}
  AWS::EC2::SecurityGroup:
    base: {GroupDescription: old}
    samples:
      - to:
          SecurityGroupIngress: [{IpProtocol: tcp, FromPort: '80', ToPort: '80', CidrIp: 10.71.0.0/24}]
          SecurityGroupEgress: [{IpProtocol: udp, FromPort: '53', ToPort: '53', CidrIp: 10.71.0.0/24}]
      - to: {GroupDescription: new}
      - to: {VpcId: {get_resource: vpc}}
  AWS::EC2::Subnet:
    base: {VpcId: {get_resource: vpc}, CidrBlock: 10.75.$N.0/24}
    samples:
      - to: {CidrBlock: 10.75.200.0/24}
      - to: {VpcId: {get_resource: vpc2}}
      - {collides: true, to: {AvailabilityZone: nova}}
    skipped: {Tags: *notags}
  AWS::EC2::Volume:
    base: {AvailabilityZone: nova, Size: 1}
    samples:
      - {alone: true, to: {AvailabilityZone: other, Size: 2, Tags: [{Key: a, Value: b}]}}
    skipped: {SnapshotId: *refused}
  AWS::EC2::VolumeAttachment:
    base: {InstanceId: {get_resource: bare}, VolumeId: {get_resource: volume$N}, Device: /dev/vdb}
    samples:
      - {alone: true, to: {InstanceId: {get_resource: bare2}, VolumeId: {get_resource: othervolume$N}, Device: /dev/vdc}}
  AWS::EC2::VPC:
    base: {CidrBlock: 10.75.0.0/16}
    samples: [{to: {CidrBlock: 10.81.0.0/16}}]
    skipped: {Tags: *notags}
  AWS::EC2::RouteTable: *unmade
  AWS::EC2::SubnetRouteTableAssociation: *unmade
  AWS::IAM::User:
    samples:
      - to: {Path: /new}
      - to: {Groups: [new]}
      - to: {LoginProfile: {Password: second-Pw2}}
      - to: {Policies: []}
  AWS::IAM::AccessKey:
    base: {UserName: {get_resource: user}}
    samples:
      - to: {UserName: {get_resource: user2}}

  OS::Cinder::EncryptedVolumeType:
    admin: true
    base: {volume_type: {get_resource: plaintype$N}, provider: luks}
    samples:
      - to: {provider: plain, control_location: back-end, cipher: aes-cbc-essiv, key_size: 256}
      - to: {volume_type: {get_resource: othertype$N}}

  OS::Keystone::Domain:
    admin: true
    samples:
      - to: {name: $STACK-renamed, description: new, enabled: false}
  OS::Keystone::Project:
    admin: true
    samples:
      - to: {name: $STACK-renamed, description: new, enabled: false, tags: [new]}
      - to: {parent: {get_resource: project}}
      - &moved {alone: true, to: {domain: {get_resource: domain}}, also: {description: new}}
  OS::Keystone::User:
    admin: true
    samples:
      - to:
          name: $STACK-renamed
          description: new
          enabled: false
          email: a@example.org
          password: second-Pw2
          default_project: {get_resource: project}
          groups: [{get_resource: team}]
          roles: &roles [{role: {get_resource: role}, project: {get_resource: project}}]
      - *moved
  OS::Keystone::Group:
    admin: true
    samples:
      - to: {name: $STACK-renamed, description: new, roles: *roles}
      - *moved
  OS::Keystone::Role:
    admin: true
    samples:
      - to: {name: $STACK-renamed}
      - to: {domain: {get_resource: domain}}
  OS::Keystone::UserRoleAssignment:
    admin: true
    base: {user: {get_resource: person}}
    samples:
      - to: {user: {get_resource: person2}, roles: *roles}
  OS::Keystone::GroupRoleAssignment:
    admin: true
    base: {group: {get_resource: team}}
    samples:
      - to: {group: {get_resource: team2}, roles: *roles}
  OS::Keystone::Region:
    admin: true
    samples:
      - to: {parent_region: {get_resource: region}, description: new, enabled: false}
      - to: {id: $STACK-region}
  OS::Keystone::Service:
    admin: true
    base: {type: sv}
    samples:
      - to: {name: $STACK-renamed, description: new, type: sv2, enabled: false}
  OS::Keystone::Endpoint:
    admin: true
    base: {service: {get_resource: service}, interface: public, url: 'http://old.test'}
    samples:
      - to:
          name: renamed
          region: {get_resource: region}
          service: {get_resource: service2}
          interface: admin
          url: http://new.test
          enabled: false

  OS::Aodh::EventAlarm:
    <<: &alarm
      needs: [alarming, metric]
      skipped: {alarm_queues: *nozaqar, ok_queues: *nozaqar, insufficient_data_queues: *nozaqar}
    samples:
      - &alarmed
        to:
          description: new
          enabled: false
          alarm_actions: &actions ['http://127.0.0.1:9/']
          ok_actions: *actions
          insufficient_data_actions: *actions
          repeat_actions: false
          severity: critical
      - &timed {to: {time_constraints: [{name: nightly, start: 0 23 * * *, duration: 60, description: d, timezone: UTC}]}}
      - to: {event_type: compute.instance.update, query: [{field: traits.state, op: eq, value: error}]}
  OS::Aodh::GnocchiResourcesAlarm:
    <<: *alarm
    base:
      <<: &threshold {aggregation_method: mean, comparison_operator: gt, evaluation_periods: 1, granularity: 60, threshold: 1}
      metric: cpu
      resource_id: a
      resource_type: generic
    samples:
      - *alarmed
      - *timed
      - &raised {to: {aggregation_method: max, comparison_operator: lt, evaluation_periods: 2, granularity: 300, threshold: 2}}
      - to: {metric: memory, resource_id: b, resource_type: instance}
  OS::Aodh::GnocchiAggregationByMetricsAlarm:
    <<: *alarm
    base: {<<: *threshold, metrics: [a]}
    samples: [*alarmed, *timed, *raised, {to: {metrics: [b]}}]
  OS::Aodh::GnocchiAggregationByResourcesAlarm:
    <<: *alarm
    base: {<<: *threshold, metric: cpu, query: '{"=": {"user_id": "a"}}', resource_type: generic}
    samples: [*alarmed, *timed, *raised, {to: {metric: memory, query: '{"=": {"user_id": "b"}}', resource_type: instance}}]
  OS::Aodh::CompositeAlarm:
    <<: *alarm
    base:
      composite_rule:
        operator: or
        rules: &subrules
          - {<<: *threshold, type: gnocchi_aggregation_by_metrics_threshold, metrics: [a]}
          - {<<: *threshold, type: gnocchi_aggregation_by_metrics_threshold, metrics: [b]}
    samples: [*alarmed, *timed, {to: {composite_rule: {operator: and, rules: *subrules}}}]
  OS::Aodh::LBMemberHealthAlarm:
    <<: *alarm
    base: {pool: {get_resource: watched}, stack: a, autoscaling_group_id: a}
    samples: [*alarmed, *timed, {to: {pool: {get_resource: watched2}, autoscaling_group_id: b}}, {to: {stack: b}}]

  OS::Designate::Zone:
    needs: [dns]
    base: {name: $STACK-$N.test., email: a@example.org}
    samples:
      - to: {ttl: 600, description: new, email: b@example.org}
      - to: {name: $STACK-renamed.test.}
    skipped: {type: &noprimary needs a name server to copy from, primaries: *noprimary, masters: *noprimary}
  OS::Designate::RecordSet:
    needs: [dns]
    base: {zone: {get_resource: zone}, name: host$N, type: A, records: [192.0.2.10]}
    samples:
      - to: {ttl: 60, description: new, records: [192.0.2.11]}
      - to: {name: renamed}
      - to: {zone: {get_resource: zone2}}
      - {to: {type: AAAA}, also: {records: ['2001:db8::1']}}

  OS::Swift::Container:
    needs: [object-store]
    samples:
      - to: {name: $STACK-renamed}
      - to: {X-Container-Read: 'a:b'}
      - to: {X-Container-Write: 'a:b'}
      - to: {X-Container-Meta: {a: b}}
      - to: {X-Account-Meta: {Hs-Note: a}}
      - to: {PurgeOnDelete: true}
  OS::Heat::SwiftSignalHandle: {needs: [object-store]}
  OS::Heat::SwiftSignal:
    needs: [object-store]
    skipped: {handle: *signal, timeout: *signal, count: *signal}
