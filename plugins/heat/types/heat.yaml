# The types that Heat itself provides.

OS::Heat::None:
  stateless: true

OS::Heat::Value:
  updates: true
  stateless: true
  attributes: [value]
  properties:
    value: {type: any, required: true}
    type: {type: string, allowed_values: [string, number, comma_delimited_list, json, boolean]}

OS::Heat::TestResource:
  updates: true
  attributes: [output]
  properties:
    constraint_prop_secs: {type: number, default: 0}
    attr_wait_secs: {type: number, default: 0}
    value: {type: string, default: test_string}
    update_replace_value: string
    fail: {type: boolean, default: false}
    update_replace: {type: boolean, default: false}
    wait_secs: {type: number, default: 0}
    action_wait_secs:
      type: map
      fields:
        create: number
        update: number
        delete: number
    client_name: {type: string, default: ''}
    entity_name: {type: string, default: ''}

OS::Heat::Delay:
  updates: true
  properties:
    min_wait: {type: number, default: 0, range: {min: 0}}
    max_jitter: {type: number, default: 0, range: {min: 0}}
    jitter_multiplier: {type: number, default: 1.0, range: {min: 0}}
    actions: {type: list, default: [CREATE], allowed_values: [CREATE, DELETE, SUSPEND, RESUME]}

OS::Heat::RandomString:
  stateless: true
  attributes: [value]
  properties:
    length: {type: integer, default: 32, range: {min: 1, max: 512}}
    sequence: {type: string, allowed_values: [lettersdigits, letters, lowercase, uppercase, digits, hexdigits, octdigits]}
    character_classes:
      type: list
      default: [{class: lettersdigits, min: 1}]
      items:
        type: map
        fields:
          class: {type: string, default: lettersdigits, allowed_values: [lettersdigits, letters, lowercase, uppercase, digits, hexdigits, octdigits]}
          min: {type: integer, default: 1, range: {min: 1, max: 512}}
    character_sequences:
      type: list
      items:
        type: map
        fields:
          sequence: {type: string, required: true}
          min: {type: integer, default: 1, range: {min: 1, max: 512}}
    salt: string

OS::Heat::ResourceGroup:
  attributes: [refs, refs_map, attributes, removed_rsrc_list]
  properties:
    count: {type: integer, default: 1, range: {min: 0}}
    index_var: {type: string, default: '%index%', length: {min: 3}}
    resource_def:
      type: map
      required: true
      fields:
        type: {type: string, required: true}
        properties: map
        metadata: map
    removal_policies:
      type: list
      default: []
      items:
        type: map
        fields:
          resource_list: {type: list, default: []}
    removal_policies_mode: {type: string, default: append, allowed_values: [append, update]}

OS::Heat::ResourceChain:
  attributes: [refs, attributes]
  properties:
    resources: {type: list, required: true}
    concurrent: {type: boolean, default: false}
    resource_properties: map

OS::Heat::AutoScalingGroup:
  attributes: [outputs, outputs_list, current_size, refs, refs_map]
  properties:
    resource: {type: map, required: true}
    max_size: {type: integer, required: true, range: {min: 0}}
    min_size: {type: integer, required: true, range: {min: 0}}
    cooldown: integer
    desired_capacity: integer
    rolling_updates:
      type: map
      default: {min_in_service: 0, max_batch_size: 1, pause_time: 0}
      fields:
        min_in_service: {type: integer, default: 0, range: {min: 0}}
        max_batch_size: {type: integer, default: 1, range: {min: 1}}
        pause_time: {type: number, default: 0, range: {min: 0}}

OS::Heat::ScalingPolicy:
  updates: true
  attributes: [alarm_url, signal_url]
  properties:
    auto_scaling_group_id: {type: string, required: true}
    scaling_adjustment: {type: number, required: true}
    adjustment_type: {type: string, required: true, allowed_values: [change_in_capacity, exact_capacity, percent_change_in_capacity]}
    cooldown: number
    min_adjustment_step: {type: integer, range: {min: 0}}

OS::Heat::SoftwareConfig:
  attributes: [config]
  properties:
    group: {type: string, default: 'Heat::Ungrouped'}
    config: string
    options: map
    inputs:
      type: list
      items:
        type: map
        fields:
          name: {type: string, required: true}
          description: string
          type: {type: string, default: String, allowed_values: [String, Number, CommaDelimitedList, Json, Boolean]}
          default: any
          replace_on_change: {type: boolean, default: false}
    outputs:
      type: list
      items:
        type: map
        fields:
          name: {type: string, required: true}
          description: string
          type: {type: string, default: String, allowed_values: [String, Number, CommaDelimitedList, Json, Boolean]}
          error_output: {type: boolean, default: false}

OS::Heat::StructuredConfig:
  attributes: [config]
  properties:
    group: {type: string, default: 'Heat::Ungrouped'}
    options: map
    inputs:
      type: list
      items:
        type: map
        fields:
          name: {type: string, required: true}
          description: string
          type: {type: string, default: String, allowed_values: [String, Number, CommaDelimitedList, Json, Boolean]}
          default: any
          replace_on_change: {type: boolean, default: false}
    outputs:
      type: list
      items:
        type: map
        fields:
          name: {type: string, required: true}
          description: string
          type: {type: string, default: String, allowed_values: [String, Number, CommaDelimitedList, Json, Boolean]}
          error_output: {type: boolean, default: false}
    config: map

OS::Heat::SoftwareComponent:
  attributes: [configs]
  properties:
    configs:
      type: list
      required: true
      length: {min: 1}
      items:
        type: map
        fields:
          actions: {type: list, default: [CREATE, UPDATE], length: {min: 1}, items: string}
          config: string
          tool: {type: string, required: true}
    inputs:
      type: list
      items:
        type: map
        fields:
          name: {type: string, required: true}
          description: string
          type: {type: string, default: String, allowed_values: [String, Number, CommaDelimitedList, Json, Boolean]}
          default: any
          replace_on_change: {type: boolean, default: false}
    outputs:
      type: list
      items:
        type: map
        fields:
          name: {type: string, required: true}
          description: string
          type: {type: string, default: String, allowed_values: [String, Number, CommaDelimitedList, Json, Boolean]}
          error_output: {type: boolean, default: false}
    options: map

OS::Heat::CloudConfig:
  attributes: [config]
  properties:
    cloud_config: map

OS::Heat::MultipartMime:
  attributes: [config]
  properties:
    group: {type: string, default: 'Heat::Ungrouped'}
    parts:
      type: list
      default: []
      items:
        type: map
        fields:
          config: {type: string, required: true, config: config}
          filename: string
          type: {type: string, default: text, allowed_values: [text, multipart]}
          subtype: string

OS::Heat::SoftwareDeployment:
  updates: true
  any_attribute: true
  attributes: [deploy_stdout, deploy_stderr, deploy_status_code]
  properties:
    config: {type: string, config: definition}
    server: {type: string, required: true}
    input_values: map
    actions: {type: list, default: [CREATE, UPDATE], allowed_values: [CREATE, UPDATE, DELETE, SUSPEND, RESUME]}
    name: string
    signal_transport: {type: string, default: CFN_SIGNAL, allowed_values: [CFN_SIGNAL, TEMP_URL_SIGNAL, HEAT_SIGNAL, NO_SIGNAL, ZAQAR_SIGNAL]}

OS::Heat::StructuredDeployment:
  updates: true
  any_attribute: true
  attributes: [deploy_stdout, deploy_stderr, deploy_status_code]
  properties:
    config: {type: string, config: definition}
    server: {type: string, required: true}
    input_values: map
    actions: {type: list, default: [CREATE, UPDATE], allowed_values: [CREATE, UPDATE, DELETE, SUSPEND, RESUME]}
    signal_transport: {type: string, default: CFN_SIGNAL, allowed_values: [CFN_SIGNAL, TEMP_URL_SIGNAL, HEAT_SIGNAL, NO_SIGNAL, ZAQAR_SIGNAL]}
    name: string
    input_key: {type: string, default: get_input}
    input_values_validate: {type: string, default: LAX, allowed_values: [LAX, STRICT]}

OS::Heat::SoftwareDeploymentGroup: &softwaredeployments
  attributes: [deploy_stdouts, deploy_stderrs, deploy_status_codes]
  properties:
    servers: {type: map, required: true}
    config: {type: string, config: definition}
    input_values: map
    actions: {type: list, default: [CREATE, UPDATE], allowed_values: [CREATE, UPDATE, DELETE, SUSPEND, RESUME]}
    name: string
    signal_transport: {type: string, default: CFN_SIGNAL, allowed_values: [CFN_SIGNAL, TEMP_URL_SIGNAL, HEAT_SIGNAL, NO_SIGNAL, ZAQAR_SIGNAL]}

OS::Heat::SoftwareDeployments: *softwaredeployments

OS::Heat::StructuredDeploymentGroup: &structureddeployments
  attributes: [deploy_stdouts, deploy_stderrs, deploy_status_codes]
  properties:
    servers: {type: map, required: true}
    config: {type: string, config: definition}
    input_values: map
    actions: {type: list, default: [CREATE, UPDATE], allowed_values: [CREATE, UPDATE, DELETE, SUSPEND, RESUME]}
    signal_transport: {type: string, default: CFN_SIGNAL, allowed_values: [CFN_SIGNAL, TEMP_URL_SIGNAL, HEAT_SIGNAL, NO_SIGNAL, ZAQAR_SIGNAL]}
    name: string
    input_key: {type: string, default: get_input}
    input_values_validate: {type: string, default: LAX, allowed_values: [LAX, STRICT]}

OS::Heat::StructuredDeployments: *structureddeployments

OS::Heat::WaitCondition:
  updates: true
  stateless: true
  attributes: [data]
  properties:
    handle: {type: string, required: true}
    timeout: {type: number, required: true, range: {min: 1, max: 43200}}
    count: {type: integer, default: 1, range: {min: 1}}

OS::Heat::WaitConditionHandle:
  attributes: [token, endpoint, curl_cli, signal]
  properties:
    signal_transport: {type: string, default: TOKEN_SIGNAL, allowed_values: [CFN_SIGNAL, TEMP_URL_SIGNAL, HEAT_SIGNAL, NO_SIGNAL, ZAQAR_SIGNAL, TOKEN_SIGNAL]}

OS::Heat::UpdateWaitConditionHandle:

OS::Heat::AccessPolicy:
  properties:
    AllowedResources: {type: list, required: true}

OS::Heat::Stack:
  checked: true
  attributes: [stack_name, outputs]
  properties:
    template: {type: string, required: true}
    parameters: {type: map, default: {}}
    timeout: integer
    context:
      type: map
      fields:
        region_name: string
        credential_secret_id: string
        ca_cert: string
        insecure: {type: boolean, default: false}
