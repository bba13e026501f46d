# Object storage.

OS::Swift::Container:
  checked: true
  attributes: [DomainName, WebsiteURL, RootURL, ObjectCount, BytesUsed, HeadContainer]
  properties:
    name: string
    X-Container-Read: string
    X-Container-Write: string
    X-Container-Meta: {type: map, default: {}}
    X-Account-Meta: {type: map, default: {}}
    PurgeOnDelete: {type: boolean, default: false}

OS::Heat::SwiftSignalHandle:
  attributes: [token, endpoint, curl_cli]

OS::Heat::SwiftSignal:
  stateless: true
  attributes: [data]
  properties:
    handle: {type: string, required: true}
    timeout: {type: number, required: true, range: {min: 1, max: 43200}}
    count: {type: integer, default: 1, range: {min: 1, max: 1000}}
