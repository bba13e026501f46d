# Alarms.

OS::Aodh::EventAlarm:
  checked: true
  properties:
    <<: &alarm
      description: string
      enabled: {type: boolean, default: true}
      alarm_actions: list
      ok_actions: list
      insufficient_data_actions: list
      alarm_queues: &queues {type: list, default: [], items: string}
      ok_queues: *queues
      insufficient_data_queues: *queues
      repeat_actions: {type: boolean, default: true}
      severity: {type: string, default: low, allowed_values: [low, moderate, critical]}
      time_constraints:
        type: list
        default: []
        items:
          type: map
          fields:
            name: &needed {type: string, required: true}
            start: {type: string, required: true, custom_constraint: cron_expression}
            description: string
            duration: {type: integer, required: true, range: {min: 0}}
            timezone: {type: string, custom_constraint: timezone}
    event_type: {type: string, default: '*'}
    query:
      type: list
      items:
        type: map
        fields:
          field: string
          type: {type: string, default: string, allowed_values: [integer, float, string, boolean, datetime]}
          op: &operator {type: string, allowed_values: [le, ge, eq, lt, gt, ne]}
          value: string

OS::Aodh::GnocchiResourcesAlarm:
  checked: true
  properties:
    <<: &threshold
      <<: *alarm
      comparison_operator: *operator
      evaluation_periods: integer
      aggregation_method: string
      granularity: integer
      threshold: {type: number, required: true}
    metric: *needed
    resource_id: *needed
    resource_type: *needed

OS::Aodh::GnocchiAggregationByMetricsAlarm:
  checked: true
  properties:
    <<: *threshold
    metrics: {type: list, required: true}

OS::Aodh::GnocchiAggregationByResourcesAlarm:
  checked: true
  properties:
    <<: *threshold
    metric: *needed
    query: *needed
    resource_type: *needed

OS::Aodh::CompositeAlarm:
  checked: true
  properties:
    <<: *alarm
    composite_rule:
      type: map
      required: true
      fields:
        operator: {type: string, required: true, allowed_values: [or, and]}
        rules: {type: list, required: true, length: {min: 2}}

OS::Aodh::LBMemberHealthAlarm:
  checked: true
  properties:
    <<: *alarm
    pool: *needed
    stack: *needed
    autoscaling_group_id: *needed
