# The normative types of the Simple Profile. One set serves versions 1.0 to 1.3, and the profile for 2.0:
# where they differ, it allows what any of them allows.
tosca_definitions_version: tosca_simple_yaml_1_3

data_types:
  tosca.datatypes.Root: {}
  tosca.datatypes.json: {derived_from: string}
  tosca.datatypes.xml: {derived_from: string}
  tosca.datatypes.Credential:
    derived_from: Root
    properties:
      protocol: &text {type: string, required: false}
      user: *text
      token_type: {type: string, default: password}
      token: {type: string, metadata: {hidden: true}}
      keys: {type: map, entry_schema: string, required: false, metadata: {hidden: true}}
  tosca.datatypes.TimeInterval:
    derived_from: Root
    properties: {start_time: {type: timestamp}, end_time: {type: timestamp}}
  tosca.datatypes.network.NetworkInfo:
    derived_from: Root
    properties:
      network_name: *text
      network_id: *text
      addresses: &texts {type: list, entry_schema: string, required: false}
  tosca.datatypes.network.PortInfo:
    derived_from: Root
    properties: {port_name: *text, port_id: *text, network_id: *text, mac_address: *text, addresses: *texts}
  tosca.datatypes.network.PortDef: {derived_from: integer, constraints: &ports [in_range: [1, 65535]]}
  tosca.datatypes.network.PortSpec:
    derived_from: Root
    properties:
      protocol: {type: string, default: tcp, constraints: [valid_values: [udp, tcp, igmp]]}
      source: &port {type: PortDef, required: false}
      target: *port
      source_range: &port_range {type: range, required: false, constraints: *ports}
      target_range: *port_range

artifact_types:
  tosca.artifacts.Root: {}
  tosca.artifacts.File: {derived_from: Root}
  tosca.artifacts.template: {derived_from: Root}
  tosca.artifacts.Deployment: {derived_from: Root}
  tosca.artifacts.Deployment.Image: {derived_from: Deployment}
  tosca.artifacts.Deployment.Image.VM: {derived_from: Deployment.Image}
  tosca.artifacts.Implementation: {derived_from: Root}
  tosca.artifacts.Implementation.Bash: {derived_from: Implementation, file_ext: [sh]}
  tosca.artifacts.Implementation.Python: {derived_from: Implementation, file_ext: [py]}
  # These are the specification's too, though not normative.
  tosca.artifacts.Deployment.Image.Container.Docker: {derived_from: Deployment.Image}
  tosca.artifacts.Deployment.Image.VM.ISO: {derived_from: Deployment.Image.VM, file_ext: [iso]}
  tosca.artifacts.Deployment.Image.VM.QCOW2: {derived_from: Deployment.Image.VM, file_ext: [qcow2]}

capability_types:
  tosca.capabilities.Root: {}
  tosca.capabilities.Node: {derived_from: Root}
  tosca.capabilities.Container:
    derived_from: Root
    properties:
      num_cpus: {type: integer, required: false, constraints: [greater_or_equal: 1]}
      cpu_frequency: {type: scalar-unit.frequency, required: false, constraints: [greater_or_equal: 0.1 GHz]}
      disk_size: &size {type: scalar-unit.size, required: false, constraints: [greater_or_equal: 0 MB]}
      mem_size: *size
  tosca.capabilities.Compute: {derived_from: Container, properties: {name: *text}}
  tosca.capabilities.Network: {derived_from: Root, properties: {name: *text}}
  tosca.capabilities.Storage: {derived_from: Root, properties: {name: *text}}
  tosca.capabilities.Attachment: {derived_from: Root}
  tosca.capabilities.Endpoint:
    derived_from: Root
    properties:
      protocol: {type: string, default: tcp}
      port: *port
      secure: {type: boolean, default: false}
      url_path: *text
      port_name: *text
      network_name: {type: string, default: PRIVATE}
      initiator: {type: string, default: source, constraints: [valid_values: [source, target, peer]]}
      ports: {type: map, entry_schema: PortSpec, required: false, constraints: [min_length: 1]}
    attributes: {ip_address: {type: string}}
  tosca.capabilities.Endpoint.Public:
    derived_from: Endpoint
    properties:
      network_name: {default: PUBLIC}
      floating: {type: boolean, default: false}
      dns_name: *text
  tosca.capabilities.Endpoint.Admin: {derived_from: Endpoint, properties: {secure: {default: true}}}
  tosca.capabilities.Endpoint.Database: {derived_from: Endpoint}
  tosca.capabilities.OperatingSystem:
    derived_from: Root
    properties: {architecture: *text, type: *text, distribution: *text, version: {type: version, required: false}}
  tosca.capabilities.Scalable:
    derived_from: Root
    properties:
      min_instances: {type: integer, default: 1}
      max_instances: {type: integer, default: 1}
      default_instances: &number {type: integer, required: false}
  tosca.capabilities.network.Bindable: {derived_from: Node}
  tosca.capabilities.network.Linkable: {derived_from: Node}

interface_types:
  tosca.interfaces.Root: {}
  tosca.interfaces.node.lifecycle.Standard:
    derived_from: Root
    operations: {create: , configure: , start: , modify: , stop: , delete: }
  tosca.interfaces.relationship.Configure:
    derived_from: Root
    operations:
      pre_configure_source:
      pre_configure_target:
      post_configure_source:
      post_configure_target:
      add_target:
      add_source:
      target_changed:
      remove_target:
      remove_source:

relationship_types:
  tosca.relationships.Root:
    attributes: &identity {tosca_id: {type: string}, tosca_name: {type: string}, state: {type: string}}
    interfaces: {Configure: {type: Configure}}
  tosca.relationships.DependsOn: {derived_from: Root}
  tosca.relationships.HostedOn: {derived_from: Root, valid_target_types: [Container]}
  tosca.relationships.ConnectsTo:
    derived_from: Root
    valid_target_types: [Endpoint]
    properties: {credential: &credential {type: Credential, required: false}}
  tosca.relationships.RoutesTo: {derived_from: ConnectsTo}
  tosca.relationships.AttachesTo:
    derived_from: Root
    valid_target_types: [Attachment]
    properties: {location: {type: string, required: false, constraints: [min_length: 1]}, device: *text}
    attributes: {device: {type: string}}
  tosca.relationships.network.LinksTo: {derived_from: DependsOn, valid_target_types: [Linkable]}
  tosca.relationships.network.BindsTo: {derived_from: DependsOn, valid_target_types: [Bindable]}

node_types:
  tosca.nodes.Root:
    attributes: *identity
    capabilities: {feature: Node}
    requirements:
      - dependency: {capability: Node, node: Root, relationship: DependsOn, occurrences: &any [0, UNBOUNDED]}
    interfaces: {Standard: {type: Standard}}
  tosca.nodes.Abstract.Compute: {derived_from: Root, capabilities: {host: Compute}}
  tosca.nodes.Compute:
    derived_from: Abstract.Compute
    attributes:
      private_address: {type: string}
      public_address: {type: string}
      networks: {type: map, entry_schema: NetworkInfo}
      ports: {type: map, entry_schema: PortInfo}
    capabilities: {os: OperatingSystem, endpoint: Endpoint.Admin, scalable: Scalable, binding: Bindable}
    requirements:
      - local_storage: {capability: Attachment, node: BlockStorage, relationship: AttachesTo, occurrences: *any}
  tosca.nodes.SoftwareComponent:
    derived_from: Root
    properties: {component_version: {type: version, required: false}, admin_credential: *credential}
    requirements: [host: {capability: Container, node: Compute, relationship: HostedOn}]
  tosca.nodes.WebServer:
    derived_from: SoftwareComponent
    capabilities: {host: Compute, data_endpoint: Endpoint, admin_endpoint: Endpoint.Admin}
  tosca.nodes.WebApplication:
    derived_from: Root
    properties: {context_root: *text}
    capabilities: {app_endpoint: Endpoint}
    requirements: [host: {capability: Container, node: WebServer, relationship: HostedOn}]
  tosca.nodes.DBMS:
    derived_from: SoftwareComponent
    properties: {port: *number, root_password: &password {type: string, required: false, metadata: {hidden: true}}}
    capabilities: {host: Compute}
  tosca.nodes.Database:
    derived_from: Root
    properties: {name: *text, port: *number, user: *text, password: *password}
    capabilities: {database_endpoint: Endpoint.Database}
    requirements: [host: {capability: Container, node: DBMS, relationship: HostedOn}]
  tosca.nodes.Abstract.Storage: {derived_from: Root, properties: {name: *text, size: *size}}
  tosca.nodes.Storage.ObjectStorage:
    derived_from: Abstract.Storage
    properties: {maxsize: *size}
    capabilities: {storage_endpoint: Endpoint}
  tosca.nodes.Storage.BlockStorage:
    derived_from: Abstract.Storage
    properties: {size: {constraints: [greater_or_equal: 1 MB]}, volume_id: *text, snapshot_id: *text}
    attributes: {volume_id: {type: string}}
    capabilities: {attachment: Attachment}
  tosca.nodes.Container.Runtime: {derived_from: SoftwareComponent, capabilities: {host: Compute, scalable: Scalable}}
  tosca.nodes.Container.Application:
    derived_from: Root
    requirements:
      - host: {capability: Container, node: Container.Runtime, relationship: HostedOn}
      - storage: {capability: Storage, occurrences: *any}
      - network: {capability: Endpoint, occurrences: *any}
  tosca.nodes.Container.Application.Docker: {derived_from: Container.Application}
  tosca.nodes.LoadBalancer:
    derived_from: Root
    properties: {algorithm: *text}
    capabilities: {client: Endpoint.Public}
    requirements: [application: {capability: Endpoint, relationship: RoutesTo, occurrences: *any}]
  tosca.nodes.network.Network:
    derived_from: Root
    properties:
      ip_version: {type: integer, default: 4, constraints: [valid_values: [4, 6]]}
      cidr: *text
      start_ip: *text
      end_ip: *text
      gateway_ip: *text
      network_name: *text
      network_id: *text
      segmentation_id: *text
      network_type: *text
      physical_network: *text
      dhcp_enabled: {type: boolean, default: true}
    attributes: {segmentation_id: {type: string}}
    capabilities: {link: Linkable}
  tosca.nodes.network.Port:
    derived_from: Root
    properties:
      ip_address: *text
      order: {type: integer, default: 0, constraints: [greater_or_equal: 0]}
      is_default: {type: boolean, default: false}
      ip_range_start: *text
      ip_range_end: *text
    attributes: {ip_address: {type: string}}
    requirements:
      - link: {capability: Linkable, relationship: LinksTo}
      - binding: {capability: Bindable, relationship: BindsTo}

group_types:
  tosca.groups.Root: {}

policy_types:
  tosca.policies.Root: {}
  tosca.policies.Placement: {derived_from: Root}
  tosca.policies.Update: {derived_from: Root}
  tosca.policies.Performance: {derived_from: Root}
  tosca.policies.Scaling: {derived_from: Root}
