# Compute.

OS::Nova::Server:
  checked: true
  snapshots: true
  attributes: [name, addresses, networks, first_address, instance_name, accessIPv4, accessIPv6, console_urls, tags, os_collect_config]
  properties:
    name: string
    image: {type: string, custom_constraint: glance.image}
    block_device_mapping:
      type: list
      items:
        type: map
        fields:
          device_name: {type: string, required: true}
          volume_id: {type: string, custom_constraint: cinder.volume}
          snapshot_id: {type: string, custom_constraint: cinder.snapshot}
          volume_size: integer
          delete_on_termination: boolean
    block_device_mapping_v2:
      type: list
      items:
        type: map
        fields:
          device_name: string
          volume_id: {type: string, custom_constraint: cinder.volume}
          image: {type: string, custom_constraint: glance.image, was: image_id}
          snapshot_id: {type: string, custom_constraint: cinder.snapshot}
          swap_size: integer
          ephemeral_size: {type: integer, range: {min: 1}}
          ephemeral_format: {type: string, allowed_values: [ext2, ext3, ext4, xfs, ntfs]}
          device_type: {type: string, allowed_values: [cdrom, disk]}
          disk_bus: {type: string, allowed_values: [ide, lame_bus, sata, scsi, usb, virtio]}
          boot_index: integer
          volume_type: {type: string, custom_constraint: cinder.vtype}
          volume_size: integer
          delete_on_termination: boolean
    flavor: {type: string, required: true, custom_constraint: nova.flavor}
    flavor_update_policy: {type: string, default: RESIZE, allowed_values: [RESIZE, REPLACE]}
    image_update_policy: {type: string, default: REBUILD, allowed_values: [REBUILD, REPLACE, REBUILD_PRESERVE_EPHEMERAL]}
    key_name: {type: string, custom_constraint: nova.keypair}
    admin_user: string
    availability_zone: string
    security_groups: {type: list, default: []}
    networks:
      type: list
      items:
        type: map
        fields:
          network: {type: string, custom_constraint: neutron.network, was: uuid}
          allocate_network: {type: string, allowed_values: [none, auto]}
          fixed_ip: {type: string, custom_constraint: ip_addr}
          port: {type: string, custom_constraint: neutron.port}
          port_extra_properties:
            type: map
            fields:
              value_specs: {type: map, default: {}}
              admin_state_up: {type: boolean, default: true}
              mac_address: {type: string, custom_constraint: mac_addr}
              allowed_address_pairs:
                type: list
                items:
                  type: map
                  fields:
                    mac_address: {type: string, custom_constraint: mac_addr}
                    ip_address: {type: string, required: true, custom_constraint: ip_or_cidr}
              'binding:vnic_type': {type: string, default: normal, allowed_values: [normal, direct, macvtap, direct-physical, baremetal, virtio-forwarder, smart-nic]}
              port_security_enabled: boolean
              qos_policy: {type: string, custom_constraint: neutron.qos_policy}
              propagate_uplink_status: boolean
              no_fixed_ips: {type: boolean, default: false}
          subnet: string
          floating_ip: string
          tag: string
    scheduler_hints: map
    metadata: {type: map, default: {}}
    user_data_format: {type: string, default: HEAT_CFNTOOLS, allowed_values: [HEAT_CFNTOOLS, RAW, SOFTWARE_CONFIG]}
    software_config_transport: {type: string, default: POLL_SERVER_CFN, allowed_values: [POLL_SERVER_CFN, POLL_SERVER_HEAT, POLL_TEMP_URL, ZAQAR_MESSAGE]}
    user_data_update_policy: {type: string, default: REPLACE, allowed_values: [REPLACE, IGNORE, REBUILD]}
    user_data: {type: string, default: '', config: config}
    reservation_id: string
    config_drive: boolean
    diskConfig: {type: string, allowed_values: [AUTO, MANUAL]}
    personality: {type: map, default: {}}
    admin_pass: string
    tags: {type: list, items: string}
    deployment_swift_data:
      type: map
      default: {}
      fields:
        container: {type: string, length: {min: 1}}
        object: {type: string, length: {min: 1}}

OS::Nova::KeyPair:
  checked: true
  attributes: [public_key, private_key]
  properties:
    name: {type: string, required: true, length: {min: 1, max: 255}}
    save_private_key: {type: boolean, default: false}
    public_key: string
    type: {type: string, allowed_values: [ssh, x509]}
    user: {type: string, custom_constraint: keystone.user}

OS::Nova::ServerGroup:
  checked: true
  properties:
    name: string
    policies: {type: list, default: [anti-affinity], allowed_values: [anti-affinity, affinity, soft-anti-affinity, soft-affinity], items: string}
    rules:
      type: map
      fields:
        max_server_per_host: number

OS::Nova::Flavor:
  checked: true
  attributes: [is_public, extra_specs]
  properties:
    tenants: {type: list, default: [], items: {type: string, custom_constraint: keystone.project}}
    flavorid: string
    name: string
    ram: {type: integer, required: true}
    vcpus: {type: integer, required: true}
    disk: {type: integer, default: 0}
    swap: {type: integer, default: 0}
    ephemeral: {type: integer, default: 0}
    rxtx_factor: {type: number, default: 1.0}
    extra_specs: map
    is_public: {type: boolean, default: true}

OS::Nova::FloatingIP:
  checked: true
  attributes: [pool, ip]
  properties:
    pool: string

OS::Nova::FloatingIPAssociation:
  checked: true
  properties:
    server_id: {type: string, required: true, custom_constraint: nova.server}
    floating_ip: {type: string, required: true}

OS::Nova::HostAggregate:
  properties:
    name: {type: string, required: true}
    availability_zone: string
    hosts: {type: list, items: {type: string, custom_constraint: nova.host}}
    metadata: {type: map, default: {}}
