heat_template_version: 2021-04-16
parameters:
  edited: {type: boolean, default: false}
conditions:
  edited: {get_param: edited}
resources:
  zone:
    type: OS::Designate::Zone
    properties:
      name: hs.test.
      email: {if: [edited, new@example.org, old@example.org]}
      description: {if: [edited, new, old]}
      ttl: {if: [edited, 600, 3600]}
  www:
    type: OS::Designate::RecordSet
    properties:
      zone: {get_resource: zone}
      name: www
      type: A
      records: {if: [edited, [192.0.2.11], [192.0.2.10]]}
      ttl: {if: [edited, 60, 120]}
  text:
    type: OS::Designate::RecordSet
    properties: {zone: {get_resource: zone}, name: hs.test., type: TXT, records: ['"a b"'], description: {if: [edited, new, old]}}
outputs:
  zone:
    value:
      - get_attr: [zone, show, name]
      - get_attr: [zone, show, email]
      - get_attr: [zone, show, description]
      - get_attr: [zone, show, ttl]
      - get_attr: [zone, show, status]
      - get_attr: [zone, show, type]
  www:
    value:
      - get_attr: [www, show, name]
      - get_attr: [www, show, records]
      - get_attr: [www, show, ttl]
  text:
    value:
      - get_attr: [text, show, name]
      - get_attr: [text, show, records]
      - get_attr: [text, show, description]
