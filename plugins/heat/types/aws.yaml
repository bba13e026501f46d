# The AWS types that Heat maps onto OpenStack.

AWS::CloudFormation::WaitCondition:
  updates: true
  stateless: true
  attributes: [Data]
  properties:
    Handle: {type: string, required: true}
    Timeout: {type: integer, required: true, range: {min: 1, max: 43200}}
    Count: {type: integer, default: 1, range: {min: 1}}

AWS::CloudFormation::WaitConditionHandle:

AWS::EC2::EIP:
  checked: true
  attributes: [AllocationId]
  properties:
    Domain: {type: string, allowed_values: [vpc]}
    InstanceId: {type: string, custom_constraint: nova.server}

AWS::EC2::EIPAssociation:
  checked: true
  properties:
    InstanceId: {type: string, custom_constraint: nova.server}
    EIP: {type: string, custom_constraint: ip_addr}
    AllocationId: string
    NetworkInterfaceId: string

AWS::EC2::Instance:
  checked: true
  attributes: [AvailabilityZone, PrivateDnsName, PublicDnsName, PrivateIp, PublicIp]
  properties:
    ImageId: {type: string, required: true, custom_constraint: glance.image}
    InstanceType: {type: string, required: true, custom_constraint: nova.flavor}
    KeyName: {type: string, custom_constraint: nova.keypair}
    AvailabilityZone: string
    SecurityGroups: list
    SecurityGroupIds: list
    NetworkInterfaces: list
    SubnetId: string
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}
    NovaSchedulerHints:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}
    UserData: string
    Volumes:
      type: list
      default: []
      items:
        type: map
        fields:
          Device: {type: string, required: true}
          VolumeId: {type: string, required: true, custom_constraint: cinder.volume}
    BlockDeviceMappings:
      type: list
      items:
        type: map
        fields:
          DeviceName: {type: string, required: true}
          Ebs:
            type: map
            fields:
              DeleteOnTermination: {type: boolean, default: true}
              SnapshotId: {type: string, custom_constraint: cinder.snapshot}
              VolumeSize: string

AWS::EC2::InternetGateway:
  checked: true
  properties:
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}

AWS::EC2::VPCGatewayAttachment:
  checked: true
  properties:
    VpcId: {type: string, required: true}
    InternetGatewayId: string

AWS::EC2::NetworkInterface:
  checked: true
  attributes: [PrivateIpAddress]
  properties:
    Description: string
    GroupSet: list
    PrivateIpAddress: string
    SubnetId: {type: string, required: true, custom_constraint: neutron.subnet}
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}

AWS::EC2::RouteTable:
  properties:
    VpcId: {type: string, required: true}
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}

AWS::EC2::SubnetRouteTableAssociation:
  properties:
    RouteTableId: {type: string, required: true}
    SubnetId: {type: string, required: true, custom_constraint: neutron.subnet}

AWS::EC2::SecurityGroup:
  checked: true
  properties:
    GroupDescription: {type: string, required: true}
    VpcId: string
    SecurityGroupIngress:
      type: list
      items:
        type: map
        fields:
          CidrIp: string
          FromPort: string
          ToPort: string
          IpProtocol: string
          SourceSecurityGroupId: string
          SourceSecurityGroupName: string
    SecurityGroupEgress:
      type: list
      items:
        type: map
        fields:
          CidrIp: string
          FromPort: string
          ToPort: string
          IpProtocol: string
          SourceSecurityGroupId: string
          SourceSecurityGroupName: string

AWS::EC2::Subnet:
  checked: true
  attributes: [AvailabilityZone]
  properties:
    AvailabilityZone: string
    CidrBlock: {type: string, required: true}
    VpcId: {type: string, required: true}
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}

AWS::EC2::Volume:
  checked: true
  snapshots: true
  properties:
    AvailabilityZone: {type: string, required: true}
    Size: {type: integer, range: {min: 1}}
    SnapshotId: {type: string, custom_constraint: cinder.backup}
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}

AWS::EC2::VolumeAttachment:
  checked: true
  properties:
    InstanceId: {type: string, required: true, custom_constraint: nova.server}
    VolumeId: {type: string, required: true, custom_constraint: cinder.volume}
    Device: {type: string, required: true, allowed_pattern: '/dev/vd[b-z]'}

AWS::EC2::VPC:
  checked: true
  properties:
    CidrBlock: string
    Tags:
      type: list
      items:
        type: map
        fields:
          Key: {type: string, required: true}
          Value: {type: string, required: true}

AWS::IAM::User:
  properties:
    Path: string
    Groups: list
    LoginProfile:
      type: map
      fields:
        Password: string
    Policies: list

AWS::IAM::AccessKey:
  attributes: [UserName, SecretAccessKey]
  properties:
    UserName: {type: string, required: true}
