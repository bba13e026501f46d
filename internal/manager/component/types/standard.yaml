# The standard types that stand for other deployments, blueprints and secrets.

dsl_definitions:
  - &any {required: false}
  - &number {type: integer, required: false}
  - &flag {type: boolean, required: false}
  - &blank {default: ''}
  - &off {type: boolean, default: false}
  - &dict {type: dict, default: {}}
  - &workflow {workflow_id: {type: string}, parameters: *dict, timeout: {type: integer, default: 10}}
  - &uninstall
    workflow_id: {default: uninstall}
    resource_config:
      default:
        blueprint: {get_property: [SELF, resource_config, blueprint]}
        deployment: {get_property: [SELF, resource_config, deployment]}
        executions_start_args: {allow_custom_parameters: true}

plugins:
  cfy_extensions: {executor: central_deployment_agent, install: false}

data_types:
  cloudify.datatypes.Blueprint:
    properties:
      id: *any
      labels: *any
      external_resource: {default: false}
      main_file_name: {default: blueprint.yaml}
      blueprint_archive: *blank
  cloudify.datatypes.ComponentDeployment:
    properties:
      id: *any
      labels: *any
      logs: *flag
      auto_inc_suffix: *flag
      external_resource: *off
      inputs: *dict
  cloudify.datatypes.Component:
    properties:
      blueprint: {type: cloudify.datatypes.Blueprint}
      deployment: {type: cloudify.datatypes.ComponentDeployment}
      executions_start_args: *dict
  cloudify.datatypes.RemoteCloudifyManagerClient:
    properties:
      host: *any
      port: *number
      protocol: *any
      api_version: *any
      headers: *any
      query_params: *any
      cert: *any
      trust_all: *flag
      username: *any
      password: *any
      token: *any
      tenant: *any
  cloudify.datatypes.SharedResourceDeployment:
    properties:
      id: {type: string}
  cloudify.datatypes.SharedResource:
    properties:
      deployment: {type: cloudify.datatypes.SharedResourceDeployment}

node_types:
  cloudify.nodes.Component:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.Component}
      client: {type: cloudify.datatypes.RemoteCloudifyManagerClient}
      plugins: *dict
      secrets: *dict
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.component.upload_blueprint
        configure: cfy_extensions.cloudify_types.component.create
        start:
          implementation: cfy_extensions.cloudify_types.component.execute_start
          inputs: {workflow_id: {type: string, default: install}, timeout: {type: integer, default: 1800}, interval: {type: integer, default: 1}}
        stop:
          implementation: cfy_extensions.cloudify_types.component.execute_start
          inputs: *uninstall
        delete: cfy_extensions.cloudify_types.component.delete
        refresh: cfy_extensions.cloudify_types.component.refresh
        heal: cfy_extensions.cloudify_types.component.heal
        update: cfy_extensions.cloudify_types.component.update
        check_drift: cfy_extensions.cloudify_types.component.check_drift
      cloudify.interfaces.validation:
        check_status: cfy_extensions.cloudify_types.component.check_status

  cloudify.nodes.ServiceComponent:
    derived_from: cloudify.nodes.Component

  cloudify.nodes.SharedResource:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.SharedResource}
      client: {type: cloudify.datatypes.RemoteCloudifyManagerClient}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.shared_resource.connect_deployment
        delete: cfy_extensions.cloudify_types.shared_resource.disconnect_deployment
        refresh: cfy_extensions.cloudify_types.shared_resource.refresh
        update: cfy_extensions.cloudify_types.shared_resource.refresh
        check_drift: cfy_extensions.cloudify_types.shared_resource.check_drift
      cloudify.interfaces.validation:
        check_status: cfy_extensions.cloudify_types.shared_resource.check_status

  cloudify.nodes.Blueprint:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {type: cloudify.datatypes.Blueprint}
      client: {type: cloudify.datatypes.RemoteCloudifyManagerClient}
      plugins: *dict
      secrets: *dict
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.blueprint.upload
        delete: cfy_extensions.cloudify_types.blueprint.delete

  cloudify.nodes.PasswordSecret:
    derived_from: cloudify.nodes.Root
    properties:
      secret_name: *any
      use_secret_if_exists: *off
      length: {type: integer, default: 8}
      uppercase: &least {type: integer, default: 0}
      lowercase: *least
      digits: *least
      symbols: *least
    interfaces:
      cloudify.interfaces.lifecycle:
        create: cfy_extensions.cloudify_types.password_secret.create
        delete: cfy_extensions.cloudify_types.password_secret.delete
      cloudify.interfaces.validation:
        create: cfy_extensions.cloudify_types.password_secret.creation_validation

relationships:
  cloudify.relationships.depends_on_shared_resource:
    derived_from: cloudify.relationships.depends_on
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: cfy_extensions.cloudify_types.shared_resource.execute_workflow
          inputs: *workflow
        unlink:
          implementation: cfy_extensions.cloudify_types.shared_resource.execute_workflow
          inputs: *workflow
  cloudify.relationships.connected_to_shared_resource:
    derived_from: cloudify.relationships.connected_to
    target_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: cfy_extensions.cloudify_types.shared_resource.execute_workflow
          inputs: *workflow
        unlink:
          implementation: cfy_extensions.cloudify_types.shared_resource.execute_workflow
          inputs: *workflow
