plugins:
  diamond: {executor: host_agent, package_name: cloudify-diamond-plugin}
