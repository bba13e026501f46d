plugins:
  probe: {executor: central_deployment_agent, package_name: probe-plugin, package_version: '1.0'}
node_types:
  probe.Thing:
    derived_from: cloudify.nodes.Root
    properties:
      password: {default: ''}
    interfaces:
      probe: {ask: probe.probe.tasks.ask}
