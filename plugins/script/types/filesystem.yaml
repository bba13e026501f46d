# A file system on a volume. The scripts run on the host, and each can run twice.

node_types:
  cloudify.nodes.FileSystem:
    derived_from: cloudify.nodes.Root
    properties:
      use_external_resource: {type: boolean, default: false}
      partition_type: {type: integer, default: 83}
      fs_type: {type: string}
      fs_mount_path: {type: string}
    interfaces:
      cloudify.interfaces.lifecycle:
        configure:
          implementation: script.script_runner.tasks.run
          inputs:
            script_source:
              default: |
                #!/bin/sh -e
                partition=$(ctx instance runtime_properties filesys)
                case $(ctx node properties use_external_resource) in [Tt]rue) exit; esac
                sudo blkid -s TYPE -o value "$partition" | grep -q . ||
                  sudo mkfs -t "$(ctx node properties fs_type)" "$partition"

relationships:
  cloudify.relationships.file_system_depends_on_volume:
    derived_from: cloudify.relationships.depends_on
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        preconfigure:
          implementation: script.script_runner.tasks.run
          inputs:
            device_name: {default: {get_attribute: [TARGET, device_name]}}
            script_source:
              default: |
                #!/bin/sh -e
                case $device_name in *[0-9]) partition=${device_name}p1 ;; *) partition=${device_name}1 ;; esac
                ctx source instance runtime_properties filesys "$partition"
                case $(ctx source node properties use_external_resource) in [Tt]rue) exit; esac
                [ -b "$partition" ] ||
                  echo ",,$(ctx source node properties partition_type)" | sudo sfdisk "$device_name"
  cloudify.relationships.file_system_contained_in_compute:
    derived_from: cloudify.relationships.contained_in
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        establish:
          implementation: script.script_runner.tasks.run
          inputs:
            script_source:
              default: |
                #!/bin/sh -e
                folder=$(ctx source node properties fs_mount_path)
                partition=$(ctx source instance runtime_properties filesys)
                sudo mkdir -p "$folder"
                mountpoint -q "$folder" || sudo mount "$partition" "$folder"
                sudo chown "$(id -u):$(id -g)" "$folder"
                grep -q "^$partition " /etc/fstab ||
                  echo "$partition $folder auto defaults,nofail 0 2" | sudo tee -a /etc/fstab
        unlink:
          implementation: script.script_runner.tasks.run
          inputs:
            script_source:
              default: |
                #!/bin/sh -e
                folder=$(ctx source node properties fs_mount_path)
                partition=$(ctx source instance runtime_properties filesys)
                if mountpoint -q "$folder"; then sudo umount "$folder"; fi
                sudo sed -i "\|^$partition |d" /etc/fstab
