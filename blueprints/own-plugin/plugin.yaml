plugins:
  folders: { executor: central_deployment_agent, install: false }

node_types:
  example.nodes.Folder:
    derived_from: cloudify.nodes.Root
    properties:
      parent: { type: string, description: The absolute path under which the folder is made. }
    interfaces:
      cloudify.interfaces.lifecycle:
        create: folders.folder.create
        delete: folders.folder.delete
