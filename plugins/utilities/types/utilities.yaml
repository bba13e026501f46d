# The utilities plugin's types, less CloudConfig, which has a plugin of its own.

dsl_definitions:
  - &any {required: false}
  - &flag {type: boolean, required: false}
  - &mapping {default: {}}
  - &list {default: []}
  - &blank {default: ''}
  - &off {type: boolean, default: false}
  - &on {type: boolean, default: true}
  - &no {default: false}
  - &endpoint
    host: *list
    hosts: *list
    port: {type: integer, default: -1}
    ssl: *off
    verify: {default: true}
    cert: {default: null}
    timeout: {default: null}
    proxies: *mapping
    params: *mapping
  - &request
    template_file: *blank
    params: *mapping
    save_path: *no
    prerender: *no
    remove_calls: *no
    force_rerun: *no
    retry_count: {default: 1}
    retry_sleep: {default: 15}
  - &uninstall
    workflow_id: {default: uninstall}
    resource_config:
      default:
        blueprint: {get_property: [SELF, resource_config, blueprint]}
        deployment: {get_property: [SELF, resource_config, deployment]}
        reexecute: {get_property: [SELF, resource_config, reexecute]}
        executions_start_args: {allow_custom_parameters: true, parameters: {ignore_failure: true}}

plugins:
  keys: &plugin {executor: central_deployment_agent, package_name: cloudify-utilities-plugin}
  secrets: *plugin
  rest: *plugin
  terminal: *plugin
  cfy_util: *plugin
  cfy_files: *plugin
  cfy_ftp: *plugin
  configuration: *plugin
  resources: *plugin
  iso: *plugin
  suspend: *plugin
  scalelist: *plugin
  lifecycle_operations: *plugin
  cloudify_custom_workflow: *plugin
  cloudify_hooks_workflow: *plugin

data_types:
  cloudify.datatypes.key:
    properties:
      key_name: *any
      private_key_path: *any
      comment: *any
      passphrase: *any
      openssh_format: *flag
      unvalidated: *any
      public_key_path: {default: ~/.ssh/id_rsa.pub}
      algorithm: {default: RSA}
      bits: {type: integer, default: 2048}
  cloudify.datatypes.terminal_auth:
    properties:
      ip: *blank
      user: *blank
      password: *blank
      key_content: *blank
      port: {default: 22}
      exit_command: {default: exit}
      store_logs: *no
      smart_device: *no
      promt_check: *list
      errors: *list
      warnings: *list
      criticals: *list
  cloudify.datatypes.ftp_auth:
    properties:
      ip: *blank
      user: *blank
      password: *blank
      port: {default: 21}
      ignore_host: *no
      tls: *no
  cloudify.datatypes.File:
    properties:
      resource_path: {}
      file_path: {}
      owner: {}
      mode: {type: integer}
      template_variables: *any
      use_sudo: *off
      allow_failure: *off
  cloudify.datatypes.Deployment:
    properties:
      id: *any
      outputs: *any
      logs: *any
      inputs: *mapping
      external_resource: *no
      all_outputs: *on
  cloudify.datatypes.DeploymentProxy:
    properties:
      blueprint: {type: cloudify.datatypes.Blueprint}
      deployment: {type: cloudify.datatypes.Deployment}
      executions_start_args: *mapping
      reexecute: *no
  cloudify.datatypes.Node:
    properties:
      id: {}
  cloudify.datatypes.NodeInstance:
    properties:
      id: *any
      node: {type: cloudify.datatypes.Node}
  cloudify.datatypes.NodeInstanceProxy:
    derived_from: cloudify.datatypes.DeploymentProxy
    properties:
      node_instance: {type: cloudify.datatypes.NodeInstance}

node_types:
  cloudify.nodes.keys.RSAKey:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.key}
      key_name: *any
      use_secret_store: *on
      use_secrets_if_exist: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create:
          implementation: keys.cloudify_ssh_key.operations.create
          inputs: {store_public_key_material: *on, store_private_key_material: *off}
        delete: keys.cloudify_ssh_key.operations.delete

  cloudify.nodes.secrets.Writer:
    derived_from: cloudify.nodes.Root
    properties:
      entries: *mapping
      variant: *any
      separator: *any
      do_not_delete: *off
      update_if_exists: *off
      logs_secrets: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: secrets.cloudify_secrets.tasks.create
        delete: secrets.cloudify_secrets.tasks.delete
      cloudify.interfaces.operations:
        update: secrets.cloudify_secrets.tasks.update

  cloudify.nodes.secrets.Reader:
    derived_from: cloudify.nodes.Root
    properties:
      keys: *list
      variant: *any
      separator: *any
    interfaces:
      cloudify.interfaces.lifecycle:
        create: secrets.cloudify_secrets.tasks.read
      cloudify.interfaces.operations:
        update: secrets.cloudify_secrets.tasks.read

  cloudify.nodes.rest.Requests:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *endpoint
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &execute
          implementation: rest.cloudify_rest.tasks.execute
          inputs: *request
        configure: *execute
        start: *execute
        stop: *execute
        delete: *execute

  cloudify.nodes.rest.BunchRequests:
    derived_from: cloudify.nodes.Root
    properties:
      <<: *endpoint
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &bunch
          implementation: rest.cloudify_rest.tasks.bunch_execute
          inputs: {auth: *mapping, templates: *mapping}
        configure: *bunch
        start: *bunch
        stop: *bunch
        delete: *bunch

  cloudify.nodes.terminal.Raw:
    derived_from: cloudify.nodes.Root
    properties:
      terminal_auth: {type: cloudify.datatypes.terminal_auth}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: &dialogue terminal.cloudify_terminal.tasks.run
        configure: *dialogue
        start: *dialogue
        stop: *dialogue
        delete: *dialogue

  cloudify.nodes.DeploymentProxy:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.DeploymentProxy}
      client: *mapping
      plugins: *list
      secrets: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_util.cloudify_deployment_proxy.tasks.upload_blueprint
        configure: cfy_util.cloudify_deployment_proxy.tasks.create_deployment
        start:
          implementation: cfy_util.cloudify_deployment_proxy.tasks.execute_start
          inputs: {workflow_id: {type: string, default: install}, timeout: {type: integer, default: 1800}, interval: {type: integer, default: 1}}
        stop:
          implementation: cfy_util.cloudify_deployment_proxy.tasks.execute_start
          inputs: *uninstall
        delete: cfy_util.cloudify_deployment_proxy.tasks.delete_deployment

  cloudify.nodes.NodeInstanceProxy:
    derived_from: cloudify.nodes.DeploymentProxy
    properties:
      resource_config: {type: cloudify.datatypes.NodeInstanceProxy}

  cloudify.nodes.File:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.File}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_files.cloudify_files.tasks.create
        delete: cfy_files.cloudify_files.tasks.delete

  cloudify.nodes.ftp:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.ftp_auth}
      files: *mapping
      raw_files: *mapping
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_ftp.cloudify_ftp.tasks.create
        delete: cfy_ftp.cloudify_ftp.tasks.delete

  cloudify.nodes.ConfigurationLoader:
    derived_from: cloudify.nodes.ApplicationServer
    properties:
      parameters_json: *blank
    interfaces:
      cloudify.interfaces.lifecycle:
        configure:
          implementation: configuration.cloudify_configuration.tasks.load_configuration
          inputs: {parameters: {default: {get_property: [SELF, parameters_json]}}, merge_dicts: *off}

  cloudify.nodes.resources.List:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: resources.cloudify_resources.tasks.create_list
        delete: resources.cloudify_resources.tasks.delete_list
      cloudify.interfaces.operations:
        reserve: resources.cloudify_resources.tasks.reserve_list_item
        return: resources.cloudify_resources.tasks.return_list_item

  cloudify.nodes.resources.ListItem:
    derived_from: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        create: resources.cloudify_resources.tasks.create_list_item
        delete: resources.cloudify_resources.tasks.delete_list_item

  cloudify.nodes.resources.ModifiedIso:
    derived_from: cloudify.nodes.Root
    properties:
      iso_path: {}
      output_iso_path: *any
      new_directories: *list
      new_files: *list
    interfaces:
      cloudify.interfaces.lifecycle:
        create: iso.cloudify_iso.tasks.modify_iso
        delete: iso.cloudify_iso.tasks.delete_iso

  # The older names.
  cloudify.keys.nodes.RSAKey: {derived_from: cloudify.nodes.keys.RSAKey}
  cloudify.rest.Requests: {derived_from: cloudify.nodes.rest.Requests}
  cloudify.rest.BunchRequests: {derived_from: cloudify.nodes.rest.BunchRequests}
  cloudify.terminal.raw: {derived_from: cloudify.nodes.terminal.Raw}
  configuration_loader: {derived_from: cloudify.nodes.ConfigurationLoader}

relationships:
  cloudify.relationships.resources.reserve_list_item:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        preconfigure: resources.cloudify_resources.tasks.reserve_list_item
        unlink: resources.cloudify_resources.tasks.return_list_item
  cloudify.relationships.load_from_config:
    derived_from: cloudify.relationships.depends_on
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        preconfigure:
          implementation: configuration.cloudify_configuration.tasks.load_configuration_to_runtime_properties
          inputs: {source_config: {default: {get_attribute: [TARGET, params]}}}
  load_from_config: {derived_from: cloudify.relationships.load_from_config}
