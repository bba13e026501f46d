package cloud

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Alarm is the one kind of Aodh. Each type of alarm has its rule in a field of its own.
var Alarm = define(Kind{
	Name: "alarm", service: aodh, path: "alarms", many: "alarms", idField: "alarm_id",
	byName: func(name string) url.Values {
		return url.Values{"q.field": {"name"}, "q.op": {"eq"}, "q.value": {name}}
	},
	mark: inText{field: "description", limit: noLimit},
})

// searchRule is the rule that has a query for Gnocchi's resources.
const searchRule = "gnocchi_aggregation_by_resources_threshold_rule"

func init() {
	actions := resetTo([]any{})
	Alarm.fields = map[string]field{
		"description": resetTo(""), "enabled": {}, "repeat_actions": {}, "severity": {},
		"alarm_actions": actions, "ok_actions": actions, "insufficient_data_actions": actions,
	}
	for _, name := range []string{
		"time_constraints", "event_rule", "composite_rule", "loadbalancer_member_health_rule", searchRule,
		"gnocchi_resources_threshold_rule", "gnocchi_aggregation_by_metrics_threshold_rule",
	} {
		Alarm.fields[name] = field{read: readRule(name)}
	}
}

// openAlarming is what gophercloud has for the other services.
func openAlarming(
	provider *gophercloud.ProviderClient, at gophercloud.EndpointOpts,
) (*gophercloud.ServiceClient, error) {
	at.ApplyDefaults("alarming")
	root, err := provider.EndpointLocator(at)
	return &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: strings.TrimSuffix(root, "v2/") + "v2/"}, err
}

// readRule takes a field for different whenever another value was asked of it before. Aodh adds
// defaults to it, among which a key that is no longer asked for could not be told.
func readRule(name string) func(context.Context, subject) (any, error) {
	return func(_ context.Context, s subject) (any, error) {
		wanted := s.wanted[name]
		differs := func(v any) bool { return !value.Equal(v, wanted) }
		if value.Truthy(wanted) && (differs(s.applied()[name]) || slices.ContainsFunc(s.begun.List(name), differs)) {
			return nil, nil
		}
		actual := asWritten(s.resource)[name]
		if name == searchRule && value.Equal(queryOf(actual), queryOf(wanted)) { // Aodh respells it
			return map[string]any(with(AsObject(actual), Object{"query": AsObject(wanted)["query"]})), nil
		}
		return actual, nil
	}
}

func queryOf(rule any) any {
	query, _ := value.ParseJSON([]byte(AsObject(rule).Text("query")))
	return query
}

// asWritten takes out of an alarm's query the limit to its project, which Aodh puts around it at each write.
func asWritten(alarm Object) Object {
	terms := AsObject(queryOf(alarm[searchRule])).List("and")
	if len(terms) != 2 {
		return alarm
	}
	limit := AsObject(terms[0])
	if either := limit.Objects("or"); len(either) > 0 {
		limit = either[0]
	}
	if limit.Object("=")["created_by_project_id"] != alarm["project_id"] {
		return alarm
	}
	rule := with(alarm.Object(searchRule), Object{"query": value.SpacedJSON(terms[1])})
	return with(alarm, Object{searchRule: map[string]any(rule)})
}

// changedAlarm returns all of an alarm, as Aodh resets whatever an update leaves out, and its state too.
func changedAlarm(current, changes Object) Object {
	whole := with(asWritten(current), changes)
	delete(whole, "id")
	return whole
}
