tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]

inputs:
  word: { type: string, default: { get_secret: first } }
  banner: { type: string, default: Welcome, description: What a visitor reads first. }
  count: { type: integer, default: 1, constraints: [{ in_range: [0, 99] }] }
  ratio: { type: float, default: 1.5 }
  loose: { required: false }
  other: { required: false }
  pin: { type: integer, hidden: true, default: 1234 }
  password: { type: string, hidden: true, default: admin }
  users: { type: list, default: [admin] }

node_templates:
  thing: { type: cloudify.nodes.Root }

outputs:
  word: { value: { get_input: word }, description: The word that opens the door. }
  pin: { value: { get_input: pin } }
