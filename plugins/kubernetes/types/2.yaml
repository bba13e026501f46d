# The types of version 2.x.

dsl_definitions:
  - &any {required: false}
  - &flag {type: boolean, required: false}
  - &mapping {default: {}}
  - &list {default: []}
  - &off {type: boolean, default: false}
  - &on {type: boolean, default: true}

plugins:
  kubernetes: {executor: central_deployment_agent, package_name: cloudify-kubernetes-plugin}

data_types:
  cloudify.kubernetes.types.ApiOptions:
    properties:
      host: *any
      api_key: *any
      ssl_ca_cert: *any
      cert_file: *any
      key_file: *any
      verify_ssl: *any
      debug: *flag
  cloudify.kubernetes.types.ConfigurationVariant:
    properties:
      blueprint_file_name: *any
      manager_file_path: *any
      file_content: *any
      api_options: {type: cloudify.kubernetes.types.ApiOptions}
  cloudify.kubernetes.types.AuthenticationVariant:
    properties:
      gcp_service_account: *any
      azure_service_account: *any
  cloudify.kubernetes.types.ClientConfig:
    properties:
      configuration: {type: cloudify.kubernetes.types.ConfigurationVariant}
      authentication: {type: cloudify.kubernetes.types.AuthenticationVariant}
  cloudify.kubernetes.types.ApiMappingEntry:
    properties:
      api: *any
      method: *any
      payload: *any
  cloudify.kubernetes.types.ApiMapping:
    properties:
      create: {type: cloudify.kubernetes.types.ApiMappingEntry}
      read: {type: cloudify.kubernetes.types.ApiMappingEntry}
      update: {type: cloudify.kubernetes.types.ApiMappingEntry}
      delete: {type: cloudify.kubernetes.types.ApiMappingEntry}
  cloudify.kubernetes.types.FileResource:
    properties:
      resource_path: *any
      target_path: *any
      template_variables: *any
  cloudify.kubernetes.types.AbstractResource:
    properties:
      apiVersion: {default: v1}
      kind: *any
      metadata: *mapping
  cloudify.kubernetes.types.ResourceDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      spec: *mapping
      file: *any
  cloudify.kubernetes.types.StorageClassResourceDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      provisioner: *any
      parameters: *any
  cloudify.kubernetes.types.RoleDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      rules: *list
  cloudify.kubernetes.types.ClusterRoleDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      rules: *list
  cloudify.kubernetes.types.RoleBindingDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      roleRef: *mapping
      subjects: *list
  cloudify.kubernetes.types.ServiceAccountDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      automountServiceAccountToken: *off
      imagePullSecrets: *list
      secrets: *list
  cloudify.kubernetes.types.SecretDefinition:
    derived_from: cloudify.kubernetes.types.AbstractResource
    properties:
      type: *any
      data: *mapping
      stringData: *mapping
  cloudify.kubernetes.types.ConfigClassResourceDefinition:
    derived_from: cloudify.kubernetes.types.ResourceDefinition
    properties:
      data: *mapping

node_types:
  cloudify.nodes.kubernetes.Master:
    derived_from: cloudify.nodes.Root
    properties:
      configuration: {type: cloudify.kubernetes.types.ConfigurationVariant}
      authentication: {type: cloudify.kubernetes.types.AuthenticationVariant}

  cloudify.nodes.kubernetes.resources.ResourceBase:
    derived_from: cloudify.nodes.Root
    properties:
      client_config: {type: cloudify.kubernetes.types.ClientConfig}
      options: {default: {namespace: default}}
      use_external_resource: *off
      create_if_missing: *off
      use_if_exists: *on
      allow_node_redefinition: *on

  cloudify.nodes.kubernetes.resources.ResourceWithValidateStatus:
    derived_from: cloudify.kubernetes.resources.ResourceBase
    properties:
      validate_resource_status: *off

  cloudify.nodes.kubernetes.resources.BlueprintDefinedResource:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      definition: {type: cloudify.kubernetes.types.ResourceDefinition}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.resource_read
        update: kubernetes.cloudify_kubernetes.tasks.resource_update
        heal: kubernetes.cloudify_kubernetes.tasks.resource_heal
        delete: kubernetes.cloudify_kubernetes.tasks.resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.resource_read_check_drift
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.resource_read_check_status

  cloudify.nodes.kubernetes.resources.CustomBlueprintDefinedResource:
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties:
      api_mapping: {type: cloudify.kubernetes.types.ApiMapping}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.custom_resource_create
        delete: kubernetes.cloudify_kubernetes.tasks.custom_resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.custom_check_drift
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.custom_check_status

  cloudify.nodes.kubernetes.resources.FileDefinedResource:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      file: {type: cloudify.kubernetes.types.FileResource}
      allow_node_redefinition: *off
      validate_resource_status: *on
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.file_resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.file_resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.file_resource_read
        update: kubernetes.cloudify_kubernetes.tasks.file_resource_update
        heal: kubernetes.cloudify_kubernetes.tasks.file_resource_heal
        delete: kubernetes.cloudify_kubernetes.tasks.file_resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.file_resource_check_drift
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.file_resource_check_status

  cloudify.nodes.kubernetes.resources.MultipleFileDefinedResources:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      files: {}
      allow_node_redefinition: *off
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_read
        update: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_update
        heal: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_heal
        delete: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_check_drift
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_check_status

  cloudify.nodes.kubernetes.resources.SharedCluster:
    derived_from: cloudify.nodes.SharedResource
    properties:
      client_config: {type: cloudify.kubernetes.types.ClientConfig}
      options: {default: {namespace: default}}
    interfaces:
      cloudify.interfaces.lifecycle:
        configure: kubernetes.cloudify_kubernetes.tasks.refresh_config
        start: kubernetes.cloudify_kubernetes.tasks.create_token
        poststart: kubernetes.cloudify_kubernetes.tasks.read_token
        pull: kubernetes.cloudify_kubernetes.tasks.read_token
        prestop: kubernetes.cloudify_kubernetes.tasks.refresh_config
        stop: kubernetes.cloudify_kubernetes.tasks.delete_token
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.get_token_status

  cloudify.nodes.kubernetes.resources.Namespace: &plain
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
  cloudify.nodes.kubernetes.resources.Node: *plain
  cloudify.nodes.kubernetes.resources.DaemonSet: *plain
  cloudify.nodes.kubernetes.resources.CustomResourceDefinition: *plain
  cloudify.nodes.kubernetes.resources.CustomObject: *plain
  cloudify.nodes.kubernetes.resources.Pod: &awaited
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {validate_resource_status: *on}
  cloudify.nodes.kubernetes.resources.Deployment: *awaited
  cloudify.nodes.kubernetes.resources.ReplicaSet: *awaited
  cloudify.nodes.kubernetes.resources.ReplicationController: *awaited
  cloudify.nodes.kubernetes.resources.Service: *awaited
  cloudify.nodes.kubernetes.resources.PersistentVolume: *awaited
  cloudify.nodes.kubernetes.resources.StatefulSet: &free
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: *mapping}
  cloudify.nodes.kubernetes.resources.Ingress: *free
  cloudify.nodes.kubernetes.resources.NetworkPolicy: *free
  cloudify.nodes.kubernetes.resources.PodSecurityPolicy: *free
  cloudify.nodes.kubernetes.resources.PersistentVolumeClaim:
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: *mapping, validate_resource_status: *on}
  cloudify.nodes.kubernetes.resources.RoleBinding: &binding
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: {type: cloudify.kubernetes.types.RoleBindingDefinition}}
  cloudify.nodes.kubernetes.resources.ClusterRoleBinding: *binding
  cloudify.nodes.kubernetes.resources.Role: &role
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: {type: cloudify.kubernetes.types.RoleDefinition}}
  cloudify.nodes.kubernetes.resources.ClusterRole: *role
  cloudify.nodes.kubernetes.resources.Secret:
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: {type: cloudify.kubernetes.types.SecretDefinition}}
  cloudify.nodes.kubernetes.resources.ServiceAccount:
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: {type: cloudify.kubernetes.types.ServiceAccountDefinition}}
  cloudify.nodes.kubernetes.resources.ConfigMap:
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: {type: cloudify.kubernetes.types.ConfigClassResourceDefinition}}
  cloudify.nodes.kubernetes.resources.StorageClass:
    derived_from: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties: {definition: {type: cloudify.kubernetes.types.StorageClassResourceDefinition}}

  # The older spelling of each name.
  cloudify.kubernetes.nodes.Master: {derived_from: cloudify.nodes.kubernetes.Master}
  cloudify.kubernetes.resources.ResourceBase: {derived_from: cloudify.nodes.kubernetes.resources.ResourceBase}
  cloudify.kubernetes.resources.ResourceWithValidateStatus: {derived_from: cloudify.nodes.kubernetes.resources.ResourceWithValidateStatus}
  cloudify.kubernetes.resources.BlueprintDefinedResource: {derived_from: cloudify.nodes.kubernetes.resources.BlueprintDefinedResource}
  cloudify.kubernetes.resources.CustomBlueprintDefinedResource: {derived_from: cloudify.nodes.kubernetes.resources.CustomBlueprintDefinedResource}
  cloudify.kubernetes.resources.FileDefinedResource: {derived_from: cloudify.nodes.kubernetes.resources.FileDefinedResource}
  cloudify.kubernetes.resources.MultipleFileDefinedResources: {derived_from: cloudify.nodes.kubernetes.resources.MultipleFileDefinedResources}
  cloudify.kubernetes.resources.SharedCluster: {derived_from: cloudify.nodes.kubernetes.resources.SharedCluster}
  cloudify.kubernetes.resources.Namespace: {derived_from: cloudify.nodes.kubernetes.resources.Namespace}
  cloudify.kubernetes.resources.Node: {derived_from: cloudify.nodes.kubernetes.resources.Node}
  cloudify.kubernetes.resources.DaemonSet: {derived_from: cloudify.nodes.kubernetes.resources.DaemonSet}
  cloudify.kubernetes.resources.CustomResourceDefinition: {derived_from: cloudify.nodes.kubernetes.resources.CustomResourceDefinition}
  cloudify.kubernetes.resources.CustomObject: {derived_from: cloudify.nodes.kubernetes.resources.CustomObject}
  cloudify.kubernetes.resources.Pod: {derived_from: cloudify.nodes.kubernetes.resources.Pod}
  cloudify.kubernetes.resources.Deployment: {derived_from: cloudify.nodes.kubernetes.resources.Deployment}
  cloudify.kubernetes.resources.ReplicaSet: {derived_from: cloudify.nodes.kubernetes.resources.ReplicaSet}
  cloudify.kubernetes.resources.ReplicationController: {derived_from: cloudify.nodes.kubernetes.resources.ReplicationController}
  cloudify.kubernetes.resources.Service: {derived_from: cloudify.nodes.kubernetes.resources.Service}
  cloudify.kubernetes.resources.PersistentVolume: {derived_from: cloudify.nodes.kubernetes.resources.PersistentVolume}
  cloudify.kubernetes.resources.StatefulSet: {derived_from: cloudify.nodes.kubernetes.resources.StatefulSet}
  cloudify.kubernetes.resources.Ingress: {derived_from: cloudify.nodes.kubernetes.resources.Ingress}
  cloudify.kubernetes.resources.NetworkPolicy: {derived_from: cloudify.nodes.kubernetes.resources.NetworkPolicy}
  cloudify.kubernetes.resources.PodSecurityPolicy: {derived_from: cloudify.nodes.kubernetes.resources.PodSecurityPolicy}
  cloudify.kubernetes.resources.PersistentVolumeClaim: {derived_from: cloudify.nodes.kubernetes.resources.PersistentVolumeClaim}
  cloudify.kubernetes.resources.RoleBinding: {derived_from: cloudify.nodes.kubernetes.resources.RoleBinding}
  cloudify.kubernetes.resources.ClusterRoleBinding: {derived_from: cloudify.nodes.kubernetes.resources.ClusterRoleBinding}
  cloudify.kubernetes.resources.Role: {derived_from: cloudify.nodes.kubernetes.resources.Role}
  cloudify.kubernetes.resources.ClusterRole: {derived_from: cloudify.nodes.kubernetes.resources.ClusterRole}
  cloudify.kubernetes.resources.Secret: {derived_from: cloudify.nodes.kubernetes.resources.Secret}
  cloudify.kubernetes.resources.ServiceAccount: {derived_from: cloudify.nodes.kubernetes.resources.ServiceAccount}
  cloudify.kubernetes.resources.ConfigMap: {derived_from: cloudify.nodes.kubernetes.resources.ConfigMap}
  cloudify.kubernetes.resources.StorageClass: {derived_from: cloudify.nodes.kubernetes.resources.StorageClass}

relationships:
  cloudify.relationships.kubernetes.managed_by_master: {derived_from: cloudify.relationships.connected_to}
  cloudify.kubernetes.relationships.managed_by_master: {derived_from: cloudify.relationships.kubernetes.managed_by_master}
  cloudify.relationships.kubernetes.connected_to_shared_cluster: {derived_from: cloudify.relationships.connected_to}

workflows:
  update_resource_definition:
    mapping: kubernetes.cloudify_kubernetes.workflows.update_resource_definition
    parameters: {node_instance_id: {type: string}, resource_definition_changes: {type: dict}}
