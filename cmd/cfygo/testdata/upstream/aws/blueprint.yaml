tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, "plugin:cloudify-aws-plugin"]
inputs:
  bucket: {default: first}
dsl_definitions:
  client: &client
    aws_access_key_id: someone
    aws_secret_access_key: {get_secret: aws_secret}
    region_name: eu-west-1
node_templates:
  vpc:
    type: cloudify.nodes.aws.ec2.Vpc
    properties: {client_config: *client, resource_config: {CidrBlock: 10.10.0.0/16}}
  gateway:
    type: cloudify.nodes.aws.ec2.InternetGateway
    properties: {client_config: *client}
    relationships: [{type: cloudify.relationships.connected_to, target: vpc}]
  subnet:
    type: cloudify.nodes.aws.ec2.Subnet
    properties: {client_config: *client, resource_config: {CidrBlock: 10.10.1.0/24, AvailabilityZone: eu-west-1a}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: vpc}
      - {type: cloudify.relationships.depends_on, target: gateway}
  routes:
    type: cloudify.nodes.aws.ec2.RouteTable
    properties: {client_config: *client}
    relationships:
      - {type: cloudify.relationships.contained_in, target: vpc}
      - {type: cloudify.relationships.connected_to, target: subnet}
  firewall:
    type: cloudify.nodes.aws.ec2.SecurityGroup
    properties: {client_config: *client, resource_config: {GroupName: web, Description: Web servers}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: vpc}
      - {type: cloudify.relationships.depends_on, target: routes}
  image:
    type: cloudify.nodes.aws.ec2.Image
    properties:
      client_config: *client
      resource_config: {kwargs: {Filters: [{Name: name, Values: ["ubuntu*"]}]}}
  server:
    type: cloudify.nodes.aws.ec2.Instances
    properties:
      client_config: *client
      agent_config: {install_method: none}
      resource_config: {ImageId: {get_attribute: [image, aws_resource_id]}, InstanceType: t2.micro}
    relationships:
      - {type: cloudify.relationships.depends_on, target: image}
      - {type: cloudify.relationships.depends_on, target: subnet}
      - {type: cloudify.relationships.depends_on, target: firewall}
  address:
    type: cloudify.nodes.aws.ec2.ElasticIP
    properties: {client_config: *client, resource_config: {Domain: vpc}}
    relationships: [{type: cloudify.relationships.depends_on, target: server}]
  disk:
    type: cloudify.nodes.aws.ec2.EBSVolume
    properties: {client_config: *client, resource_config: {AvailabilityZone: eu-west-1a, Size: 1}}
  bucket:
    type: cloudify.nodes.aws.s3.Bucket
    properties:
      client_config: *client
      resource_config:
        Bucket: {get_input: bucket}
        CreateBucketConfiguration: {LocationConstraint: eu-west-1}
outputs:
  server: {value: {get_attribute: [server, aws_resource_id]}}
