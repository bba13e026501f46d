plugins:
  fabric: {executor: central_deployment_agent, package_name: cloudify-fabric-plugin}
