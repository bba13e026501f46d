package heat

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func alarmTypes() map[string]*cloudType {
	health := alarmType("loadbalancer_member_health", func(body cloud.Object) cloud.Object {
		return cloud.Object{
			"pool_id": body.Take("pool"), "stack_id": body.Take("stack"),
			"autoscaling_group_id": body.Take("autoscaling_group_id"),
		}
	})
	health.refs = kinds{"pool": cloud.BalancerPool}
	return map[string]*cloudType{
		"OS::Aodh::GnocchiResourcesAlarm": alarmType("gnocchi_resources_threshold",
			thresholdRule("metric", "resource_id", "resource_type")),
		"OS::Aodh::GnocchiAggregationByMetricsAlarm": alarmType("gnocchi_aggregation_by_metrics_threshold",
			thresholdRule("metrics")),
		"OS::Aodh::GnocchiAggregationByResourcesAlarm": alarmType("gnocchi_aggregation_by_resources_threshold",
			thresholdRule("metric", "query", "resource_type")),
		"OS::Aodh::EventAlarm": alarmType("event", func(body cloud.Object) cloud.Object {
			return takeFields(body, "event_type", "query")
		}),
		"OS::Aodh::CompositeAlarm": alarmType("composite", func(body cloud.Object) cloud.Object {
			stated := body.Object("composite_rule")
			return cloud.Object{stated.Text("operator"): stated["rules"]}
		}),
		"OS::Aodh::LBMemberHealthAlarm": health,
	}
}

// alarmType takes Aodh's name for a type, and a function that takes the rule out of the properties.
func alarmType(name string, rule func(body cloud.Object) cloud.Object) *cloudType {
	return &cloudType{kind: cloud.Alarm, prepare: func(ctx context.Context, s *step, body cloud.Object) error {
		body["type"], body[name+"_rule"] = name, map[string]any(rule(body))
		for _, state := range []string{"alarm", "ok", "insufficient_data"} {
			actions, err := actionsFor(ctx, s, state)
			if err != nil {
				return err
			}
			body[state+"_actions"] = actions
			delete(body, state+"_queues")
		}
		return nil
	}}
}

func thresholdRule(own ...string) func(cloud.Object) cloud.Object {
	common := []string{"comparison_operator", "evaluation_periods", "granularity", "aggregation_method", "threshold"}
	return func(body cloud.Object) cloud.Object { return takeFields(body, slices.Concat(common, own)...) }
}

// takeFields moves those that body has to an object of their own.
func takeFields(body cloud.Object, fields ...string) cloud.Object {
	taken := cloud.Object{}
	for _, field := range fields {
		if item, has := body[field]; has {
			taken[field] = item
			delete(body, field)
		}
	}
	return taken
}

// actionsFor returns the URLs that Aodh is to call when an alarm enters a state.
func actionsFor(ctx context.Context, s *step, state string) ([]any, error) {
	actions := []any{}
	for _, action := range value.Strings(s.Properties[state+"_actions"]) {
		direct, err := withoutNeedlessTrust(ctx, s.Call, action)
		if err != nil {
			return nil, err
		} else if direct != "" {
			actions = append(actions, direct)
		}
	}
	for _, queue := range value.Strings(s.Properties[state+"_queues"]) {
		actions = append(actions, "trust+zaqar://?"+url.Values{"queue_name": {queue}}.Encode())
	}
	trusted := func(action string) bool { return strings.HasPrefix(action, "trust+") }
	if slices.ContainsFunc(value.Strings(actions), trusted) {
		s.Instance.Private[plugins.Redelegated] = true
	}
	return append([]any{}, value.Distinct(actions)...), nil
}

// withoutNeedlessTrust drops the "trust+" before a signal URL of the deployment's own, which takes no token.
func withoutNeedlessTrust(ctx context.Context, call *plugins.Call, action string) (string, error) {
	direct, trusted := strings.CutPrefix(action, "trust+")
	signals, hasMailboxes := call.Engine.(plugins.Signals)
	if !trusted || !hasMailboxes || !strings.HasPrefix(direct, "http") {
		return action, nil
	}
	if own, err := signals.ReadMailbox(ctx, path.Base(path.Dir(direct))); own == nil {
		return action, err
	}
	return direct, nil
}

func suspendAlarm(ctx context.Context, s *step) error { return switchAlarm(ctx, s, false) }

// resumeAlarm leaves one off that the template has off.
func resumeAlarm(ctx context.Context, s *step) error {
	return switchAlarm(ctx, s, s.Properties.Flag("enabled"))
}

func switchAlarm(ctx context.Context, s *step, enabled bool) error {
	_, err := s.Update(ctx, cloud.Alarm, s.runtime.Text(plan.ResourceID), cloud.Object{"enabled": enabled})
	return err
}
