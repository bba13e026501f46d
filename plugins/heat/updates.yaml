# What a change to each property takes. A property that is not listed is refused.
#
#   in_place   the resource is updated
#   stored     nothing runs: the value counts later, or the cloud has no place for it
#   replace    a successor is made
#   immutable  the update is refused, as in Heat
#
# Groups and nested templates are always updated in place. What is inside them follows its own rules.

OS::Nova::Server:
  # The policies of image, flavor and user_data may say otherwise.
  in_place: [name, image, flavor, user_data, networks, metadata, admin_pass, tags, deployment_swift_data]
  stored: [flavor_update_policy, image_update_policy, user_data_update_policy, software_config_transport]
  replace: [block_device_mapping, block_device_mapping_v2, key_name, admin_user, availability_zone, security_groups,
    scheduler_hints, user_data_format, reservation_id, config_drive, diskConfig, personality]
OS::Nova::KeyPair:
  replace: [name, save_private_key, public_key, type, user]
OS::Nova::ServerGroup:
  replace: [name, policies, rules]
OS::Nova::Flavor:
  in_place: [tenants, extra_specs]
  replace: [flavorid, name, ram, vcpus, disk, swap, ephemeral, rxtx_factor, is_public]
OS::Nova::FloatingIP:
  replace: [pool]
OS::Nova::FloatingIPAssociation:
  in_place: [server_id, floating_ip]

OS::Cinder::Volume:
  in_place: [size, backup_id, name, description, volume_type, metadata, read_only]
  replace: [availability_zone, snapshot_id, image, source_volid, scheduler_hints, multiattach]
OS::Cinder::VolumeAttachment:
  in_place: [instance_uuid, volume_id, mountpoint]
OS::Cinder::VolumeType:
  in_place: [name, metadata, is_public, description, projects]
OS::Cinder::EncryptedVolumeType:
  in_place: [provider, control_location, cipher, key_size]
  replace: [volume_type]

OS::Neutron::Net:
  in_place: [name, value_specs, admin_state_up, shared, dhcp_agent_ids, port_security_enabled, qos_policy, dns_domain,
    tags]
  replace: [tenant_id, availability_zone_hints]
OS::Neutron::ProviderNet:
  in_place: [name, network_type, physical_network, segmentation_id, admin_state_up, shared, port_security_enabled,
    router_external, tags, dns_domain, availability_zone_hints]
  replace: [tenant_id]
OS::Neutron::Subnet:
  in_place: [value_specs, name, dns_nameservers, gateway_ip, enable_dhcp, allocation_pools, host_routes, segment, tags]
  replace: [network, subnetpool, prefixlen, cidr, ip_version, tenant_id, ipv6_ra_mode, ipv6_address_mode]
OS::Neutron::SubnetPool:
  in_place: [name, prefixes, address_scope, default_quota, default_prefixlen, min_prefixlen, max_prefixlen, is_default,
    tags]
  replace: [tenant_id, shared]
OS::Neutron::Port:
  # With the replacement_policy REPLACE_ALWAYS, all of these replace it.
  in_place: [name, device_id, device_owner, fixed_ips, security_groups, dns_name, tags, value_specs, admin_state_up,
    allowed_address_pairs, 'binding:vnic_type', port_security_enabled, qos_policy, propagate_uplink_status,
    no_fixed_ips]
  stored: [replacement_policy]
  replace: [network, mac_address]
OS::Neutron::Router:
  in_place: [name, external_gateway_info, value_specs, admin_state_up, l3_agent_id, l3_agent_ids,
    availability_zone_hints, tags]
  replace: [distributed, ha, tenant_id]
OS::Neutron::RouterInterface:
  replace: [router, subnet, port]
OS::Neutron::RouterGateway:
  replace: [router_id, network]
OS::Neutron::ExtraRoute:
  replace: [router_id, destination, nexthop]
OS::Neutron::ExtraRouteSet:
  in_place: [routes]
  replace: [router]
OS::Neutron::FloatingIP:
  # Of value_specs, the keys that Neutron can change are updated in place.
  in_place: [port_id, fixed_ip_address, dns_name, dns_domain]
  replace: [floating_network, floating_subnet, value_specs, floating_ip_address]
OS::Neutron::FloatingIPAssociation:
  in_place: [floatingip_id, port_id, fixed_ip_address]
OS::Neutron::SecurityGroup:
  in_place: [name, description, stateful, rules]
OS::Neutron::SecurityGroupRule:
  replace: [security_group, description, direction, ethertype, port_range_min, port_range_max, protocol, remote_group,
    remote_ip_prefix]
OS::Neutron::RBACPolicy:
  in_place: [target_tenant]
  replace: [object_type, action, object_id, tenant_id]

OS::Octavia::LoadBalancer: &balancer
  in_place: [description, name, admin_state_up]
  replace: [provider, vip_address, vip_subnet, tenant_id, flavor, availability_zone]
OS::Octavia::Listener: &listener
  in_place: [default_pool, name, admin_state_up, description, default_tls_container_ref, sni_container_refs,
    connection_limit, allowed_cidrs]
  replace: [protocol_port, protocol, loadbalancer, tenant_id]
OS::Octavia::Pool: &pool
  in_place: [admin_state_up, description, session_persistence, name, lb_algorithm, tls_enabled]
  replace: [listener, loadbalancer, protocol]
OS::Octavia::PoolMember: &member
  in_place: [weight, admin_state_up, tags, monitor_address, monitor_port]
  replace: [pool, address, protocol_port, subnet]
OS::Octavia::HealthMonitor: &monitor
  in_place: [admin_state_up, delay, expected_codes, http_method, max_retries, timeout, url_path]
  replace: [pool, type, tenant_id]
OS::Octavia::L7Policy: &l7policy
  in_place: [name, description, admin_state_up, action, redirect_pool, redirect_url, position]
  replace: [listener]
OS::Octavia::L7Rule: &l7rule
  in_place: [admin_state_up, type, compare_type, invert, key, value]
  replace: [l7policy]
OS::Neutron::LBaaS::LoadBalancer: *balancer
OS::Neutron::LBaaS::Listener: *listener
OS::Neutron::LBaaS::Pool: *pool
OS::Neutron::LBaaS::PoolMember: *member
OS::Neutron::LBaaS::HealthMonitor: *monitor
OS::Neutron::LBaaS::L7Policy: *l7policy
OS::Neutron::LBaaS::L7Rule: *l7rule

OS::Keystone::Domain:
  in_place: [name, description, enabled]
OS::Keystone::Project:
  in_place: [name, domain, description, enabled, tags]
  replace: [parent]
OS::Keystone::User:
  in_place: [name, domain, description, enabled, email, password, default_project, groups, roles]
OS::Keystone::Group:
  in_place: [name, domain, description, roles]
OS::Keystone::Role:
  in_place: [name]
  replace: [domain]
OS::Keystone::UserRoleAssignment:
  in_place: [user, roles]
OS::Keystone::GroupRoleAssignment:
  in_place: [group, roles]
OS::Keystone::Region:
  in_place: [parent_region, description, enabled]
  replace: [id]
OS::Keystone::Service:
  in_place: [name, description, type, enabled]
OS::Keystone::Endpoint:
  in_place: [name, region, service, interface, url, enabled]

OS::Aodh::EventAlarm:
  in_place:
    - &alarm [description, enabled, alarm_actions, ok_actions, insufficient_data_actions, alarm_queues, ok_queues,
      insufficient_data_queues, repeat_actions, severity]
    - [event_type, query]
  replace: [time_constraints]
OS::Aodh::GnocchiResourcesAlarm:
  in_place:
    - *alarm
    - &threshold [comparison_operator, evaluation_periods, aggregation_method, granularity, threshold]
    - [metric, resource_id, resource_type]
  replace: [time_constraints]
OS::Aodh::GnocchiAggregationByMetricsAlarm:
  in_place: [*alarm, *threshold, metrics]
  replace: [time_constraints]
OS::Aodh::GnocchiAggregationByResourcesAlarm:
  in_place: [*alarm, *threshold, metric, query, resource_type]
  replace: [time_constraints]
OS::Aodh::CompositeAlarm:
  in_place: [*alarm, composite_rule]
  replace: [time_constraints]
OS::Aodh::LBMemberHealthAlarm:
  in_place: [*alarm, pool, autoscaling_group_id]
  replace: [time_constraints, stack]

OS::Designate::Zone:
  in_place: [ttl, description, email, primaries, masters]
  replace: [name, type]
OS::Designate::RecordSet:
  in_place: [ttl, description, records]
  replace: [zone, name, type]

OS::Swift::Container:
  # One that is given a name is updated in place, unless that name changes.
  stored: [PurgeOnDelete]
  replace: [name, X-Container-Read, X-Container-Write, X-Container-Meta, X-Account-Meta]
OS::Heat::SwiftSignal:
  replace: [handle, timeout, count]

OS::Heat::Value:
  in_place: [value, type]
OS::Heat::TestResource:
  # With update_replace, a new value replaces it.
  in_place: [constraint_prop_secs, attr_wait_secs, value, fail, update_replace, wait_secs, action_wait_secs,
    client_name, entity_name]
  replace: [update_replace_value]
OS::Heat::Stack:
  # Another region_name in the context replaces it. The compiler adds the last two.
  in_place: [template, parameters, timeout, context, enclosed, grant]
OS::Heat::Delay:
  in_place: [min_wait, max_jitter, jitter_multiplier, actions]
OS::Heat::RandomString:
  replace: [length, sequence, character_classes, character_sequences, salt]
OS::Heat::ScalingPolicy:
  in_place: [auto_scaling_group_id, scaling_adjustment, adjustment_type, cooldown, min_adjustment_step]
OS::Heat::SoftwareConfig: &config
  replace: [group, config, options, inputs, outputs]
OS::Heat::StructuredConfig: *config
OS::Heat::SoftwareComponent:
  replace: [configs, inputs, outputs, options]
OS::Heat::CloudConfig:
  replace: [cloud_config]
OS::Heat::MultipartMime:
  replace: [group, parts]
OS::Heat::SoftwareDeployment:
  in_place: [config, input_values, actions, name]
  replace: [server, signal_transport]
OS::Heat::StructuredDeployment:
  in_place: [config, input_values, actions, name, input_key, input_values_validate]
  replace: [server, signal_transport]
OS::Heat::WaitCondition:
  in_place: [count]
  replace: [handle, timeout]
OS::Heat::WaitConditionHandle:
  replace: [signal_transport]
OS::Heat::AccessPolicy:
  replace: [AllowedResources]

AWS::AutoScaling::ScalingPolicy:
  in_place: [AutoScalingGroupName, ScalingAdjustment, AdjustmentType, Cooldown, MinAdjustmentStep]
AWS::CloudFormation::WaitCondition:
  in_place: [Count]
  replace: [Handle, Timeout]
AWS::EC2::EIP:
  in_place: [InstanceId]
  replace: [Domain]
AWS::EC2::EIPAssociation:
  in_place: [InstanceId, EIP, AllocationId, NetworkInterfaceId]
AWS::EC2::Instance:
  in_place: [InstanceType, NetworkInterfaces, SubnetId, Tags, Volumes]
  replace: [ImageId, KeyName, AvailabilityZone, SecurityGroups, SecurityGroupIds, NovaSchedulerHints, UserData,
    BlockDeviceMappings]
AWS::EC2::InternetGateway:
  stored: [Tags]
AWS::EC2::VPCGatewayAttachment:
  replace: [VpcId, InternetGatewayId]
AWS::EC2::NetworkInterface:
  in_place: [Description, GroupSet]
  stored: [Tags]
  replace: [PrivateIpAddress, SubnetId]
AWS::EC2::SecurityGroup:
  in_place: [GroupDescription, SecurityGroupIngress, SecurityGroupEgress]
  replace: [VpcId]
AWS::EC2::Subnet:
  stored: [Tags]
  replace: [AvailabilityZone, CidrBlock, VpcId]
AWS::EC2::Volume:
  immutable: [AvailabilityZone, Size, SnapshotId, Tags]
AWS::EC2::VolumeAttachment:
  immutable: [InstanceId, VolumeId, Device]
AWS::EC2::VPC:
  stored: [Tags]
  replace: [CidrBlock]
AWS::IAM::User:
  replace: [Path, Groups, LoginProfile, Policies]
AWS::IAM::AccessKey:
  replace: [UserName]
