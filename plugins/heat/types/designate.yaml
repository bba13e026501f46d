# DNS.

OS::Designate::Zone:
  checked: true
  attributes: [serial]
  properties:
    name: {type: string, required: true, length: {max: 255}}
    ttl: &ttl {type: integer, range: {min: 1, max: 2147483647}}
    description: &description {type: string, length: {max: 160}}
    email: string
    type: {type: string, default: PRIMARY, allowed_values: [PRIMARY, SECONDARY]}
    primaries: list
    masters: list

OS::Designate::RecordSet:
  checked: true
  properties:
    zone: {type: string, required: true, custom_constraint: designate.zone}
    name: {type: string, length: {max: 255}}
    type: {type: string, required: true, allowed_values: [A, AAAA, CNAME, MX, SRV, TXT, SPF, NS, PTR, SSHFP, SOA]}
    records: {type: list, required: true}
    ttl: *ttl
    description: *description
