# The types of the Simple Profile for Network Functions Virtualization 1.0.
tosca_definitions_version: tosca_simple_profile_for_nfv_1_0_0

capability_types:
  tosca.capabilities.nfv.VirtualLinkable: {derived_from: Linkable}
  tosca.capabilities.nfv.VirtualBindable: {derived_from: Bindable}
  tosca.capabilities.nfv.Forwarder: {derived_from: Root}
  tosca.capabilities.nfv.Metric: {derived_from: Root}
  tosca.capabilities.nfv.HA: {derived_from: Root}
  tosca.capabilities.nfv.HA.ActiveActive: {derived_from: nfv.HA}
  tosca.capabilities.nfv.HA.ActivePassive: {derived_from: nfv.HA}

relationship_types:
  tosca.relationships.nfv.VirtualLinksTo: {derived_from: LinksTo}
  tosca.relationships.nfv.VirtualBindsTo: {derived_from: BindsTo}
  tosca.relationships.nfv.ForwardsTo: {derived_from: Root, valid_target_types: [nfv.Forwarder]}
  tosca.relationships.nfv.Monitor: {derived_from: ConnectsTo, valid_target_types: [nfv.Metric]}
  tosca.relationships.nfv.HA: {derived_from: Root, valid_target_types: [nfv.HA]}

node_types:
  tosca.nodes.nfv.VNF:
    derived_from: Root
    properties: {id: &text {type: string}, vendor: *text, version: {type: version}}
    requirements:
      - virtualLink: &link
          {capability: nfv.VirtualLinkable, relationship: nfv.VirtualLinksTo, occurrences: &any [0, UNBOUNDED]}
  tosca.nodes.nfv.VDU:
    derived_from: Compute
    capabilities: {virtualbinding: nfv.VirtualBindable, monitoring_parameter: nfv.Metric, high_availability: nfv.HA}
    requirements: [high_availability: {capability: nfv.HA, relationship: nfv.HA, occurrences: [0, 1]}]
  tosca.nodes.nfv.CP:
    derived_from: Port
    properties: {type: &optional {type: string, required: false}}
    attributes: {address: *text}
    requirements:
      - virtualLink: *link
      - virtualBinding: {capability: nfv.VirtualBindable, relationship: nfv.VirtualBindsTo, occurrences: [0, 1]}
      # Those two stand for these.
      - link: {occurrences: [0, 1]}
      - binding: {occurrences: [0, 1]}
  tosca.nodes.nfv.VL:
    derived_from: Network
    properties: {vendor: *text}
    capabilities: {virtual_linkable: nfv.VirtualLinkable}
  tosca.nodes.nfv.VL.ELine: {derived_from: nfv.VL}
  tosca.nodes.nfv.VL.ELAN: {derived_from: nfv.VL}
  tosca.nodes.nfv.VL.ETree: {derived_from: nfv.VL}
  tosca.nodes.nfv.FP:
    derived_from: Root
    properties: {policy: *optional}
    requirements: [forwarder: {capability: nfv.Forwarder, relationship: nfv.ForwardsTo, occurrences: *any}]

group_types:
  tosca.groups.nfv.VNFFG:
    derived_from: Root
    properties:
      vendor: *text
      version: *text
      number_of_endpoints: {type: integer}
      dependent_virtual_link: &texts {type: list, entry_schema: string}
      connection_point: *texts
      constituent_vnfs: *texts
