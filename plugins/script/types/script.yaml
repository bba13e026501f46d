plugins:
  script: {executor: host_agent, install: false}
