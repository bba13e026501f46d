plugins:
  cloudinit: {executor: central_deployment_agent, package_name: cloudify-utilities-plugin}

node_types:
  cloudify.nodes.CloudInit.CloudConfig:
    derived_from: cloudify.nodes.Root
    properties:
      header: {default: '#cloud-config'}
      encode_base64: {default: false}
      resource_config: {default: {}}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &update cloudinit.cloudify_cloudinit.tasks.update
        configure: *update
        start: *update
        stop: *update
        delete: cloudinit.cloudify_cloudinit.tasks.delete
