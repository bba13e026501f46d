heat_template_version: 2021-04-16
parameters:
  edited: {type: boolean, default: false}
conditions:
  edited: {get_param: edited}
resources:
  one:
    type: OS::Ceilometer::GnocchiResourcesAlarm
    properties:
      description: {if: [edited, new, old]}
      metric: {if: [edited, memory, cpu]}
      resource_id: 5a517ceb-b068-4aca-9eb9-3e4eb9b90d9a
      resource_type: generic
      aggregation_method: mean
      comparison_operator: gt
      evaluation_periods: 2
      granularity: 300
      threshold: {if: [edited, 12.5, 50.5]}
      alarm_actions: {if: [edited, ['http://127.0.0.1:9/new'], ['http://127.0.0.1:9/old']]}
      ok_actions: {if: [edited, [], ['http://127.0.0.1:9/ok']]}
      time_constraints: [{name: nightly, start: 0 23 * * *, duration: 3600, description: at night, timezone: UTC}]
  metrics:
    type: OS::Aodh::GnocchiAggregationByMetricsAlarm
    properties:
      metrics: {if: [edited, [b], [a, b]]}
      aggregation_method: max
      comparison_operator: lt
      evaluation_periods: 1
      granularity: 60
      threshold: 1.5
      enabled: {if: [edited, true, false]}
  search:
    type: OS::Aodh::GnocchiAggregationByResourcesAlarm
    properties:
      metric: cpu
      query: '{"=":{"user_id":"a"}}'
      resource_type: generic
      aggregation_method: mean
      comparison_operator: gt
      evaluation_periods: 1
      granularity: 60
      threshold: 1
      severity: {if: [edited, critical, low]}
  event:
    type: OS::Aodh::EventAlarm
    properties:
      event_type: {if: [edited, compute.instance.delete.end, compute.instance.update]}
      query: [{field: traits.state, op: eq, value: {if: [edited, error, stopped]}}]
      repeat_actions: {if: [edited, false, true]}
  composite:
    type: OS::Aodh::CompositeAlarm
    properties:
      composite_rule:
        operator: or
        rules:
          - {type: gnocchi_aggregation_by_metrics_threshold, metrics: [a], aggregation_method: mean, threshold: {if: [edited, 2.5, 1.5]}}
          - {type: gnocchi_aggregation_by_metrics_threshold, metrics: [b], aggregation_method: mean, threshold: 0.5}
outputs:
  one:
    value:
      - get_attr: [one, show, description]
      - get_attr: [one, show, gnocchi_resources_threshold_rule]
      - get_attr: [one, show, alarm_actions]
      - get_attr: [one, show, ok_actions]
      - get_attr: [one, show, time_constraints]
      - get_attr: [one, show, state]
  metrics:
    value:
      - get_attr: [metrics, show, gnocchi_aggregation_by_metrics_threshold_rule]
      - get_attr: [metrics, show, enabled]
  search:
    value:
      - get_attr: [search, show, gnocchi_aggregation_by_resources_threshold_rule, metric]
      - get_attr: [search, show, severity]
  event:
    value:
      - get_attr: [event, show, event_rule]
      - get_attr: [event, show, repeat_actions]
  composite:
    value:
      - get_attr: [composite, show, composite_rule]
