heat_template_version: 2021-04-16
parameters:
  edited: {type: boolean, default: false}
conditions:
  edited: {get_param: edited}
resources:
  site:
    type: OS::Swift::Container
    properties:
      name: hs-site
      X-Container-Read: '.r:*,.rlistings'
      X-Container-Meta: {Web-Index: index.html, Revision: 1}
  files:
    type: OS::Swift::Container
    properties: {PurgeOnDelete: true}
  handle: {type: OS::Heat::SwiftSignalHandle}
  # Heat would replace a container that changed, so this changes instead.
  note: {type: OS::Heat::Value, properties: {value: {if: [edited, new, old]}}}
outputs:
  site:
    value:
      - get_attr: [site, ObjectCount]
      - get_attr: [site, BytesUsed]
      - get_attr: [site, show, x-container-read]
      - get_attr: [site, show, x-container-meta-web-index]
      - get_attr: [site, show, x-container-meta-revision]
  handle:
    value:
      - get_attr: [handle, token]
  note:
    value:
      - get_attr: [note, value]
