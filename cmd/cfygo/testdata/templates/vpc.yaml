HeatTemplateFormatVersion: '2012-12-12'
Resources:
  Cloud:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.61.10.0/23}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: {Ref: Cloud}, CidrBlock: 10.61.10.0/24}
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: DNS only
      VpcId: {Ref: Cloud}
      SecurityGroupEgress: [{IpProtocol: udp, FromPort: '53', ToPort: '53', CidrIp: 10.61.0.0/16}]
  Interface:
    Type: AWS::EC2::NetworkInterface
    Properties: {SubnetId: {Ref: Subnet}, PrivateIpAddress: 10.61.10.10, GroupSet: [{Ref: Group}]}
Outputs:
  facts: {Value: [{"Fn::GetAtt": [Interface, PrivateIpAddress]}]}
