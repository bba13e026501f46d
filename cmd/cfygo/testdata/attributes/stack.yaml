# One resource of each type that has attributes, with all that gives them values.
heat_template_version: 2018-08-31
parameters:
  image: {type: string}
  external: {type: string}
  admin: {type: boolean, description: also tells that the cloud has Designate and Swift}
resources:
  net: {type: OS::Neutron::Net}
  provider: {type: OS::Neutron::ProviderNet, condition: {get_param: admin}, properties: {network_type: local}}
  subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.61.49.0/24}}
  router: {type: OS::Neutron::Router, properties: {external_gateway_info: {network: {get_param: external}}}}
  inside:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
  port: {type: OS::Neutron::Port, properties: {network: {get_resource: net}}}
  address:
    type: OS::Neutron::FloatingIP
    depends_on: inside
    properties: {floating_network: {get_param: external}, port_id: {get_resource: port}}
  nova_address: {type: OS::Nova::FloatingIP}
  key: {type: OS::Nova::KeyPair, properties: {name: hc-attributes}}
  flavor: {type: OS::Nova::Flavor, condition: {get_param: admin}, properties: {ram: 64, vcpus: 1}}
  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: m1.tiny
      user_data_format: SOFTWARE_CONFIG
      networks: [{port: {get_resource: port}}]
  volume: {type: OS::Cinder::Volume, properties: {size: 1, description: data}}

  balancer: {type: OS::Octavia::LoadBalancer, properties: &balancer {vip_subnet: {get_resource: subnet}}}
  listener:
    type: OS::Octavia::Listener
    properties: {loadbalancer: {get_resource: balancer}, protocol: HTTP, protocol_port: 80}
  pool:
    type: OS::Octavia::Pool
    properties: {listener: {get_resource: listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  monitor:
    type: OS::Octavia::HealthMonitor
    properties: {pool: {get_resource: pool}, type: TCP, delay: 5, timeout: 5, max_retries: 3}
  l7policy: {type: OS::Octavia::L7Policy, properties: {listener: {get_resource: listener}, action: REJECT}}
  old_balancer: {type: OS::Neutron::LBaaS::LoadBalancer, properties: *balancer}
  old_listener:
    type: OS::Neutron::LBaaS::Listener
    properties: {loadbalancer: {get_resource: old_balancer}, protocol: HTTP, protocol_port: 80}
  old_pool:
    type: OS::Neutron::LBaaS::Pool
    properties: {listener: {get_resource: old_listener}, protocol: HTTP, lb_algorithm: ROUND_ROBIN}
  old_member:
    type: OS::Neutron::LBaaS::PoolMember
    properties: {pool: {get_resource: old_pool}, address: 10.61.49.200, protocol_port: 80, subnet: {get_resource: subnet}}
  old_monitor:
    type: OS::Neutron::LBaaS::HealthMonitor
    properties: {pool: {get_resource: old_pool}, type: TCP, delay: 5, timeout: 5, max_retries: 3}
  old_l7policy: {type: OS::Neutron::LBaaS::L7Policy, properties: {listener: {get_resource: old_listener}, action: REJECT}}

  vpc: {type: AWS::EC2::VPC}
  vpc_subnet:
    type: AWS::EC2::Subnet
    properties: {VpcId: {get_resource: vpc}, CidrBlock: 10.61.50.0/24, AvailabilityZone: nova}
  interface: {type: AWS::EC2::NetworkInterface, properties: {SubnetId: {get_resource: vpc_subnet}}}
  instance:
    type: AWS::EC2::Instance
    properties: {ImageId: {get_param: image}, InstanceType: m1.tiny, SubnetId: {get_resource: vpc_subnet}}
  eip: {type: AWS::EC2::EIP}
  user: {type: AWS::IAM::User}
  access_key: {type: AWS::IAM::AccessKey, properties: {UserName: {get_resource: user}}}
  launch: {type: AWS::AutoScaling::LaunchConfiguration, properties: {ImageId: {get_param: image}, InstanceType: m1.tiny}}
  aws_group:
    type: AWS::AutoScaling::AutoScalingGroup
    properties: {LaunchConfigurationName: {get_resource: launch}, AvailabilityZones: [nova], MinSize: 0, MaxSize: 1}
  instance_group:
    type: OS::Heat::InstanceGroup
    properties: {LaunchConfigurationName: {get_resource: launch}, AvailabilityZones: [nova], Size: 0}
  aws_policy:
    type: AWS::AutoScaling::ScalingPolicy
    properties: {AutoScalingGroupName: {get_resource: aws_group}, ScalingAdjustment: 1, AdjustmentType: ExactCapacity}

  project: {type: OS::Keystone::Project, condition: {get_param: admin}}
  person: {type: OS::Keystone::User, condition: {get_param: admin}, properties: {default_project: {get_resource: project}}}
  zone: {type: OS::Designate::Zone, condition: {get_param: admin}, properties: {name: attributes.test., email: a@example.org}}
  container: {type: OS::Swift::Container, condition: {get_param: admin}}
  swift_handle: {type: OS::Heat::SwiftSignalHandle, condition: {get_param: admin}}

  value: {type: OS::Heat::Value, properties: {value: 1}}
  test: {type: OS::Heat::TestResource}
  random: {type: OS::Heat::RandomString}
  group: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: OS::Heat::TestResource}}}
  chain: {type: OS::Heat::ResourceChain, properties: {resources: [OS::Heat::TestResource]}}
  scaling: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 1, resource: {type: OS::Heat::TestResource}}}
  policy:
    type: OS::Heat::ScalingPolicy
    properties: {auto_scaling_group_id: {get_resource: scaling}, scaling_adjustment: 1, adjustment_type: exact_capacity}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: text}}
  structured: {type: OS::Heat::StructuredConfig, properties: {config: {a: b}}}
  component: {type: OS::Heat::SoftwareComponent, properties: {configs: [{tool: script, config: text}]}}
  cloud_config: {type: OS::Heat::CloudConfig, properties: {cloud_config: {a: b}}}
  multipart: {type: OS::Heat::MultipartMime}
  handle: {type: OS::Heat::WaitConditionHandle}
