HeatTemplateFormatVersion: '2012-12-12'
Resources:
  Net: {Type: "OS::Neutron::Net"}
  Subnet:
    Type: OS::Neutron::Subnet
    Properties: {network: {Ref: Net}, cidr: 10.61.9.0/24, allocation_pools: [{start: 10.61.9.10, end: 10.61.9.10}], enable_dhcp: false}
  Router:
    Type: OS::Neutron::Router
    Properties: {external_gateway_info: {network: external}}
  Inside:
    Type: OS::Neutron::RouterInterface
    Properties: {router: {Ref: Router}, subnet: {Ref: Subnet}}
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: SSH and ping
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: '22', ToPort: '22', CidrIp: 0.0.0.0/0}
        - {IpProtocol: icmp, FromPort: '-1', ToPort: '-1', CidrIp: 0.0.0.0/0}
  Server:
    Type: AWS::EC2::Instance
    DependsOn: Inside
    Properties:
      ImageId: cirros
      InstanceType: m1.tiny
      SubnetId: {Ref: Subnet}
      SecurityGroups: [{Ref: Group}]
      Tags: [{Key: role, Value: web}]
  Address:
    Type: AWS::EC2::EIP
    Properties: {InstanceId: {Ref: Server}}
  Data:
    Type: AWS::EC2::Volume
    Properties: {Size: 1, AvailabilityZone: {"Fn::Select": [0, {"Fn::GetAZs": ''}]}}
  Attachment:
    Type: AWS::EC2::VolumeAttachment
    Properties: {InstanceId: {Ref: Server}, VolumeId: {Ref: Data}, Device: /dev/vdb}
Outputs:
  facts: {Value: [{"Fn::GetAtt": [Server, PrivateIp]}, {"Fn::GetAtt": [Server, AvailabilityZone]}]}
