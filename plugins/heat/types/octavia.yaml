# Load balancing, also under the names of Neutron's retired extension.

OS::Octavia::LoadBalancer:
  checked: true
  attributes: [vip_address, vip_port_id, vip_subnet_id, pools, flavor_id]
  properties:
    description: {type: string, default: ''}
    name: string
    provider: string
    vip_address: {type: string, custom_constraint: ip_addr}
    vip_subnet: {type: string, required: true, custom_constraint: neutron.subnet}
    admin_state_up: {type: boolean, default: true}
    tenant_id: {type: string, custom_constraint: keystone.project}
    flavor: {type: string, custom_constraint: octavia.flavor}
    availability_zone: string

OS::Octavia::Listener:
  checked: true
  attributes: [loadbalancers, default_pool_id]
  properties:
    protocol_port: {type: integer, required: true, range: {min: 1, max: 65535}}
    protocol: {type: string, required: true, allowed_values: [TCP, HTTP, HTTPS, TERMINATED_HTTPS, PROXY, UDP]}
    loadbalancer: {type: string, custom_constraint: octavia.loadbalancer}
    default_pool: {type: string, custom_constraint: octavia.pool}
    name: string
    admin_state_up: {type: boolean, default: true}
    description: {type: string, default: ''}
    default_tls_container_ref: string
    sni_container_refs: list
    connection_limit: {type: integer, default: -1, range: {min: -1}}
    tenant_id: string
    allowed_cidrs: {type: list, items: {type: string, custom_constraint: net_cidr}}

OS::Octavia::Pool:
  checked: true
  attributes: [healthmonitor_id, listeners, members]
  properties:
    admin_state_up: {type: boolean, default: true}
    description: {type: string, default: ''}
    session_persistence:
      type: map
      fields:
        type: {type: string, required: true, allowed_values: [SOURCE_IP, HTTP_COOKIE, APP_COOKIE]}
        cookie_name: string
    name: string
    lb_algorithm: {type: string, required: true, allowed_values: [ROUND_ROBIN, LEAST_CONNECTIONS, SOURCE_IP, SOURCE_IP_PORT]}
    listener: {type: string, custom_constraint: octavia.listener}
    loadbalancer: {type: string, custom_constraint: octavia.loadbalancer}
    protocol: {type: string, required: true, allowed_values: [TCP, HTTP, HTTPS, TERMINATED_HTTPS, PROXY, UDP]}
    tls_enabled: {type: boolean, default: false}

OS::Octavia::PoolMember:
  checked: true
  properties:
    pool: {type: string, required: true, custom_constraint: octavia.pool}
    address: {type: string, required: true, custom_constraint: ip_addr}
    protocol_port: {type: integer, required: true, range: {min: 1, max: 65535}}
    monitor_address: {type: string, custom_constraint: ip_addr}
    monitor_port: {type: integer, range: {min: 1, max: 65535}}
    weight: {type: integer, default: 1, range: {min: 0, max: 256}}
    admin_state_up: {type: boolean, default: true}
    subnet: {type: string, custom_constraint: neutron.subnet}
    tags: list

OS::Octavia::HealthMonitor:
  checked: true
  attributes: [pools]
  properties:
    admin_state_up: {type: boolean, default: true}
    delay: {type: integer, required: true, range: {min: 0}}
    expected_codes: string
    http_method: {type: string, allowed_values: [GET, HEAD, POST, PUT, DELETE, TRACE, OPTIONS, CONNECT, PATCH]}
    max_retries: {type: integer, required: true, range: {min: 1, max: 10}}
    pool: {type: string, required: true, custom_constraint: octavia.pool}
    timeout: {type: integer, required: true, range: {min: 0}}
    type: {type: string, required: true, allowed_values: [PING, TCP, HTTP, HTTPS, UDP-CONNECT]}
    url_path: string
    tenant_id: string

OS::Octavia::L7Policy:
  checked: true
  attributes: [rules]
  properties:
    name: string
    description: string
    admin_state_up: {type: boolean, default: true}
    action: {type: string, required: true, allowed_values: [REJECT, REDIRECT_TO_POOL, REDIRECT_TO_URL]}
    redirect_pool: {type: string, custom_constraint: octavia.pool}
    redirect_url: string
    position: {type: number, range: {min: 1}}
    listener: {type: string, required: true, custom_constraint: octavia.listener}

OS::Octavia::L7Rule:
  checked: true
  properties:
    admin_state_up: {type: boolean, default: true}
    l7policy: {type: string, required: true, custom_constraint: octavia.l7policy}
    type: {type: string, required: true, allowed_values: [HOST_NAME, PATH, FILE_TYPE, HEADER, COOKIE]}
    compare_type: {type: string, required: true, allowed_values: [REGEX, STARTS_WITH, ENDS_WITH, CONTAINS, EQUAL_TO]}
    invert: {type: boolean, default: false}
    key: string
    value: {type: string, required: true}

OS::Neutron::LBaaS::LoadBalancer:
  checked: true
  attributes: [vip_address, vip_port_id, vip_subnet_id, pools]
  properties:
    description: {type: string, default: ''}
    name: string
    provider: {type: string, custom_constraint: neutron.lbaas.provider}
    vip_address: {type: string, custom_constraint: ip_addr}
    vip_subnet: {type: string, required: true, custom_constraint: neutron.subnet}
    admin_state_up: {type: boolean, default: true}
    tenant_id: {type: string, custom_constraint: keystone.project}

OS::Neutron::LBaaS::Listener:
  checked: true
  attributes: [loadbalancers, default_pool_id]
  properties:
    protocol_port: {type: integer, required: true, range: {min: 1, max: 65535}}
    protocol: {type: string, required: true, allowed_values: [TCP, HTTP, HTTPS, TERMINATED_HTTPS]}
    loadbalancer: {type: string, custom_constraint: neutron.lbaas.loadbalancer}
    default_pool: {type: string, custom_constraint: neutron.lbaas.pool}
    name: string
    admin_state_up: {type: boolean, default: true}
    description: {type: string, default: ''}
    default_tls_container_ref: string
    sni_container_refs: list
    connection_limit: {type: integer, default: -1, range: {min: -1}}
    tenant_id: string

OS::Neutron::LBaaS::Pool:
  checked: true
  attributes: [healthmonitor_id, listeners, members]
  properties:
    admin_state_up: {type: boolean, default: true}
    description: {type: string, default: ''}
    session_persistence:
      type: map
      fields:
        type: {type: string, required: true, allowed_values: [SOURCE_IP, HTTP_COOKIE, APP_COOKIE]}
        cookie_name: string
    name: string
    lb_algorithm: {type: string, required: true, allowed_values: [ROUND_ROBIN, LEAST_CONNECTIONS, SOURCE_IP]}
    listener: {type: string, custom_constraint: neutron.lbaas.listener}
    loadbalancer: {type: string, custom_constraint: neutron.lbaas.loadbalancer}
    protocol: {type: string, required: true, allowed_values: [TCP, HTTP, HTTPS]}

OS::Neutron::LBaaS::PoolMember:
  checked: true
  attributes: [address, pool_id]
  properties:
    pool: {type: string, required: true, custom_constraint: neutron.lbaas.pool}
    address: {type: string, required: true, custom_constraint: ip_addr}
    protocol_port: {type: integer, required: true, range: {min: 1, max: 65535}}
    weight: {type: integer, default: 1, range: {min: 0, max: 256}}
    admin_state_up: {type: boolean, default: true}
    subnet: {type: string, required: true, custom_constraint: neutron.subnet}

OS::Neutron::LBaaS::HealthMonitor:
  checked: true
  attributes: [pools]
  properties:
    admin_state_up: {type: boolean, default: true}
    delay: {type: integer, required: true, range: {min: 0}}
    expected_codes: {type: string, default: '200'}
    http_method: {type: string, default: GET, allowed_values: [GET, HEAD, POST, PUT, DELETE, TRACE, OPTIONS, CONNECT, PATCH]}
    max_retries: {type: integer, required: true, range: {min: 1, max: 10}}
    pool: {type: string, required: true, custom_constraint: neutron.lbaas.pool}
    timeout: {type: integer, required: true, range: {min: 0}}
    type: {type: string, required: true, allowed_values: [PING, TCP, HTTP, HTTPS]}
    url_path: {type: string, default: /}
    tenant_id: string

OS::Neutron::LBaaS::L7Policy:
  checked: true
  attributes: [rules]
  properties:
    name: string
    description: string
    admin_state_up: {type: boolean, default: true}
    action: {type: string, required: true, allowed_values: [REJECT, REDIRECT_TO_POOL, REDIRECT_TO_URL]}
    redirect_pool: {type: string, custom_constraint: neutron.lbaas.pool}
    redirect_url: string
    position: {type: number, range: {min: 1}}
    listener: {type: string, required: true, custom_constraint: neutron.lbaas.listener}

OS::Neutron::LBaaS::L7Rule:
  checked: true
  properties:
    admin_state_up: {type: boolean, default: true}
    l7policy: {type: string, required: true}
    type: {type: string, required: true, allowed_values: [HOST_NAME, PATH, FILE_TYPE, HEADER, COOKIE]}
    compare_type: {type: string, required: true, allowed_values: [REGEX, STARTS_WITH, ENDS_WITH, CONTAINS, EQUAL_TO]}
    invert: {type: boolean, default: false}
    key: string
    value: {type: string, required: true}
