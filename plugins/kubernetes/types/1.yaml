# What version 1.x does differently: nothing waits for a resource to be ready.

dsl_definitions:
  - &any {required: false}

node_types:
  cloudify.kubernetes.resources.Main:
    derived_from: cloudify.kubernetes.resources.ResourceBase
    properties:
      definition: {type: cloudify.kubernetes.types.ResourceDefinition}
      _api_mapping: *any
      lifecycle: *any
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.resource_create
        update: kubernetes.cloudify_kubernetes.tasks.resource_update
        delete: kubernetes.cloudify_kubernetes.tasks.resource_delete
        heal: kubernetes.cloudify_kubernetes.tasks.resource_heal
        check_drift: kubernetes.cloudify_kubernetes.tasks.resource_read_check_drift
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.resource_read_check_status

  cloudify.kubernetes.resources.Pod: &main {derived_from: cloudify.kubernetes.resources.Main}
  cloudify.kubernetes.resources.Deployment: *main
  cloudify.kubernetes.resources.ReplicaSet: *main
  cloudify.kubernetes.resources.ReplicationController: *main
  cloudify.kubernetes.resources.Service: *main
  cloudify.kubernetes.resources.PersistentVolume: *main
  cloudify.kubernetes.resources.StorageClass:
    <<: *main
    properties: {definition: {type: cloudify.kubernetes.types.StorageClassResourceDefinition}}
