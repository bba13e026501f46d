heat_template_version: 2018-08-31

description: >
  Web servers on OpenStack, each with a floating IP, in a group on a network of their own.
  The image needs cloud-init, systemd, curl and python3, and its servers must reach the address given with --advertise.

parameters:
  image:
    type: string
    constraints: [{custom_constraint: glance.image}]
  flavor:
    type: string
    default: m1.small
    constraints: [{custom_constraint: nova.flavor}]
  external_network: {type: string, default: external, description: Where floating IPs come from.}
  cidr: {type: string, default: 10.63.0.0/24}
  count: {type: number, default: 1}
  greeting: {type: string, default: Hello}

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: {get_resource: network}
      cidr: {get_param: cidr}

  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info: {network: {get_param: external_network}}

  interface:
    type: OS::Neutron::RouterInterface
    properties:
      router: {get_resource: router}
      subnet: {get_resource: subnet}

  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules: [{protocol: tcp, port_range_min: 80, port_range_max: 80}]

  web:
    type: OS::Heat::ResourceGroup
    depends_on: interface
    update_policy:
      rolling_update: {max_batch_size: 1}
    properties:
      count: {get_param: count}
      resource_def:
        type: server.yaml
        properties:
          image: {get_param: image}
          flavor: {get_param: flavor}
          network: {get_resource: network}
          firewall: {get_resource: firewall}
          external_network: {get_param: external_network}
          page: {list_join: [' ', [{get_param: greeting}, from, 'web-%index%']]}

outputs:
  addresses:
    value: {get_attr: [web, address]}
