# The standard types. One file answers every version of types.yaml, with the
# names and defaults of Cloudify 7. Plugins add the types that they implement.

plugins:
  default_workflows: &built_in {executor: central_deployment_agent, install: false}
  agent: *built_in
  script: {executor: host_agent, install: false}
  # Blueprints and plugin files for Cloudify 3.1 and 3.2 name these.
  agent_installer: *built_in
  windows_agent_installer: *built_in
  plugin_installer: {executor: host_agent, install: false}
  windows_plugin_installer: {executor: host_agent, install: false}

data_types:
  cloudify.datatypes.AgentConfig:
    properties:
      install_method: {type: string}
      user: &text {type: string, required: false}
      key: *text
      password: *text
      service_name: *text
      network: *text
      executable_temp_path: *text
      log_level: *text
      port: &number {type: integer, required: false}
      min_workers: *number
      max_workers: *number
      log_max_bytes: *number
      log_max_history: *number
      disable_requiretty: {type: boolean, required: false}
      process_management: &any {required: false}
      env: *any
      extra: *any
      heartbeat: *any

node_types:
  cloudify.nodes.Root:
    properties:
      use_external_resource: {type: boolean, default: false}
      resource_id: *any

  cloudify.nodes.Compute:
    derived_from: cloudify.nodes.Root
    properties:
      ip: {default: ''}
      os_family: {default: linux}
      install_agent: {default: ''}
      cloudify_agent: {default: {}}
      agent_config:
        type: cloudify.datatypes.AgentConfig
        default: {install_method: remote, port: 22, network: default}
    interfaces:
      cloudify.interfaces.cloudify_agent:
        create: agent.cloudify_agent.installer.operations.create
        configure: agent.cloudify_agent.installer.operations.configure
        start: agent.cloudify_agent.installer.operations.start
        stop: agent.cloudify_agent.installer.operations.stop
        restart: agent.cloudify_agent.installer.operations.restart
        delete: agent.cloudify_agent.installer.operations.delete
        stop_amqp: {implementation: agent.cloudify_agent.operations.stop, executor: host_agent}
        restart_amqp: {implementation: agent.cloudify_agent.operations.restart, executor: host_agent}
        install_plugins: {implementation: agent.cloudify_agent.operations.install_plugins, executor: host_agent}
        uninstall_plugins: {implementation: agent.cloudify_agent.operations.uninstall_plugins, executor: host_agent}
        create_amqp:
          implementation: agent.cloudify_agent.operations.create_agent_amqp
          inputs:
            install_agent_timeout: {default: 300}
            manager_ip: {default: ''}
            manager_certificate: {default: ''}
            stop_old_agent: {default: false}
        validate_amqp:
          implementation: agent.cloudify_agent.operations.validate_agent_amqp
          inputs:
            validate_agent_timeout: {default: 20}
  cloudify.nodes.Container: {derived_from: cloudify.nodes.Compute}

  cloudify.nodes.Tier: &plain {derived_from: cloudify.nodes.Root}
  cloudify.nodes.Volume: *plain
  cloudify.nodes.ObjectStorage: *plain
  cloudify.nodes.Network: *plain
  cloudify.nodes.Subnet: *plain
  cloudify.nodes.Port: *plain
  cloudify.nodes.Router: *plain
  cloudify.nodes.LoadBalancer: *plain
  cloudify.nodes.VirtualIP: *plain
  cloudify.nodes.SecurityGroup: *plain
  cloudify.nodes.Database: *plain
  cloudify.nodes.ApplicationModule: *plain
  cloudify.nodes.SoftwareComponent: *plain

  cloudify.nodes.DBMS: &software {derived_from: cloudify.nodes.SoftwareComponent}
  cloudify.nodes.ApplicationServer: *software
  cloudify.nodes.MessageBusServer: *software
  cloudify.nodes.WebServer:
    <<: *software
    properties:
      port: {default: 80}
  cloudify.nodes.CloudifyManager:
    <<: *software
    properties:
      cloudify_packages: {}
      cloudify:
        default:
          resources_prefix: ''
          cloudify_agent: {min_workers: 2, max_workers: 5, remote_execution_port: 22, user: ubuntu}
          workflows: {task_retries: -1, task_retry_interval: 30}
          policy_engine: {start_timeout: 30}

relationships:
  cloudify.relationships.depends_on:
    properties:
      connection_type: {default: all_to_all}
  cloudify.relationships.connected_to: {derived_from: cloudify.relationships.depends_on}
  cloudify.relationships.contained_in: {derived_from: cloudify.relationships.depends_on}
  cloudify.relationships.depends_on_lifecycle_operation:
    derived_from: cloudify.relationships.depends_on
    properties:
      operation: {type: string}

workflows:
  install:
    mapping: default_workflows.cloudify.plugins.workflows.install
    parameters: &filters
      type_names: &none {default: []}
      node_ids: *none
      node_instance_ids: *none
  uninstall:
    mapping: default_workflows.cloudify.plugins.workflows.uninstall
    parameters:
      <<: *filters
      ignore_failure: &off {type: boolean, default: false}
      recursive: *off
  reinstall:
    mapping: default_workflows.cloudify.plugins.workflows.reinstall
    parameters: {<<: *filters, ignore_failure: *off}
  rollback:
    mapping: default_workflows.cloudify.plugins.workflows.rollback
    parameters: {<<: *filters, full_rollback: *off}
  start:
    mapping: default_workflows.cloudify.plugins.workflows.start
    parameters: &one_step
      <<: *filters
      operation_parms: &empty {default: {}}
      run_by_dependency_order: &on {type: boolean, default: true}
  stop:
    mapping: default_workflows.cloudify.plugins.workflows.stop
    parameters: *one_step
  pull:
    mapping: default_workflows.cloudify.plugins.workflows.pull
    parameters: *one_step
  restart:
    mapping: default_workflows.cloudify.plugins.workflows.restart
    parameters: {<<: *filters, stop_parms: *empty, start_parms: *empty, run_by_dependency_order: *on}
  execute_operation:
    mapping: default_workflows.cloudify.plugins.workflows.execute_operation
    parameters:
      <<: *filters
      operation: {}
      operation_kwargs: *empty
      allow_kwargs_override: &unset {default: null}
      run_by_dependency_order: *off
  scale:
    mapping: default_workflows.cloudify.plugins.workflows.scale_entity
    parameters:
      # One of the two is needed. Before Cloudify 3.4 it was node_id.
      scalable_entity_name: *any
      node_id: *any
      delta: {type: integer, default: 1}
      size: {type: integer, required: false}
      scale_compute: *off
      ignore_failure: *off
      include_instances: *unset
      exclude_instances: *unset
      rollback_if_failed: *on
      abort_started: *off
  heal:
    mapping: default_workflows.cloudify.plugins.workflows.auto_heal_reinstall_node_subgraph
    parameters:
      node_instance_id: *any
      diagnose_value: {default: Not provided}
      ignore_failure: *on
      check_status: *on
      allow_reinstall: *on
      force_reinstall: *off
  check_status:
    mapping: default_workflows.cloudify.plugins.workflows.check_status
    parameters: {<<: *filters, run_by_dependency_order: *off}
  check_drift:
    mapping: default_workflows.cloudify.plugins.workflows.check_drift
    parameters: {<<: *filters, run_by_dependency_order: *off}
  validate_agents:
    mapping: default_workflows.cloudify.plugins.workflows.validate_agents
    parameters: &agents {node_ids: *none, node_instance_ids: *none, install_methods: *unset}
  install_new_agents:
    mapping: default_workflows.cloudify.plugins.workflows.install_new_agents
    parameters:
      <<: *agents
      install_agent_timeout: {default: 300}
      validate: *on
      install: *on
      install_script: {default: ''}
      manager_ip: {default: ''}
      manager_certificate: {default: ''}
      stop_old_agent: *off

policy_types:
  cloudify.policies.types.host_failure:
    properties:
      <<: &policy
        policy_operates_on_group: {default: false}
        is_node_started_before_workflow: {default: true}
        interval_between_workflows: {default: 300}
      service: {default: [service]}
  cloudify.policies.types.threshold:
    properties: &threshold
      <<: *policy
      service: {default: service}
      metric: *any
      threshold: {}
      upper_bound: {default: true}
      stability_time: {default: 0}
  cloudify.policies.types.ewma_stabilized:
    properties:
      <<: *threshold
      ewma_timeless_r: {default: 0.5}

policy_triggers:
  cloudify.policies.triggers.execute_workflow:
    parameters:
      workflow: {}
      workflow_parameters: {default: {}}
      force: {default: false}
      allow_custom_parameters: {default: false}
      socket_timeout: {default: 1000}
      conn_timeout: {default: 1000}
