# CloudFormation's groups and nested stacks. The compiler restates them in HOT's terms.

AWS::CloudFormation::Stack:
  properties:
    TemplateURL: {type: string, required: true}
    Parameters: {type: map, default: {}}
    TimeoutInMinutes: integer

AWS::AutoScaling::LaunchConfiguration:
  stateless: true
  properties:
    ImageId: {type: string, required: true}
    InstanceType: {type: string, required: true}
    KeyName: string
    UserData: string
    SecurityGroups: list
    BlockDeviceMappings: list
    NovaSchedulerHints: list

AWS::AutoScaling::AutoScalingGroup:
  attributes: [InstanceList]
  properties:
    LaunchConfigurationName: {type: string, required: true}
    AvailabilityZones: {type: list, required: true}
    MinSize: {type: integer, required: true, range: {min: 0}}
    MaxSize: {type: integer, required: true, range: {min: 0}}
    DesiredCapacity: integer
    Cooldown: integer
    VPCZoneIdentifier: {type: list, length: {max: 1}}
    LoadBalancerNames: {type: list, length: {max: 0}}
    Tags: list

OS::Heat::InstanceGroup:
  attributes: [InstanceList]
  properties:
    LaunchConfigurationName: {type: string, required: true}
    AvailabilityZones: {type: list, required: true}
    Size: {type: integer, required: true, range: {min: 0}}
    LoadBalancerNames: {type: list, length: {max: 0}}
    Tags: list

AWS::AutoScaling::ScalingPolicy:
  updates: true
  attributes: [AlarmUrl]
  properties:
    AutoScalingGroupName: {type: string, required: true}
    ScalingAdjustment: {type: integer, required: true}
    AdjustmentType: {type: string, required: true, allowed_values: [ChangeInCapacity, ExactCapacity, PercentChangeInCapacity]}
    Cooldown: integer
    MinAdjustmentStep: {type: integer, range: {min: 0}}
