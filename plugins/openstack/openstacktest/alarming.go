package openstacktest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

// addAlarming is Aodh, whose listing is a bare list, and whose update replaces all of an alarm.
func addAlarming(c *Cloud) {
	alarms := &table{path: "/alarming/v2/alarms", many: "alarms", defaults: object{"state": "insufficient data"}}
	alarms.showing = func(alarm object) { alarm["alarm_id"] = alarm.Take("id") }
	alarms.creating = completeAlarm
	c.tables[alarms.many] = alarms
	c.handleRaw("GET "+alarms.path, func(w http.ResponseWriter, r *http.Request) {
		listed := []object{}
		for _, alarm := range alarms.items {
			if query := r.URL.Query(); !query.Has("q.field") || alarm[query.Get("q.field")] == query.Get("q.value") {
				listed = append(listed, alarms.view(alarm))
			}
		}
		_ = json.NewEncoder(w).Encode(listed) // w is a recorder
	})
	c.handle("POST "+alarms.path, func(_ *http.Request, body object) (object, *refusal) {
		alarm, refused := c.create(alarms, body)
		return alarms.view(alarm), refused
	})
	c.handleItem("GET", alarms, "", func(_ *http.Request, alarm, _ object) (object, *refusal) {
		return alarms.view(alarm), nil
	})
	c.handleItem("PUT", alarms, "", func(_ *http.Request, alarm, body object) (object, *refusal) {
		if refused := completeAlarm(body); refused != nil {
			return nil, refused
		}
		maps.DeleteFunc(alarm, func(field string, _ any) bool { return field != "id" })
		maps.Copy(alarm, alarms.defaults)
		maps.Copy(alarm, body)
		return alarms.view(alarm), nil
	})
	c.handleItem("DELETE", alarms, "", func(_ *http.Request, alarm, _ object) (object, *refusal) {
		alarms.remove(alarm)
		return nil, nil
	})
}

// completeAlarm adds a default to a threshold, makes it a float, and limits a search to the project.
func completeAlarm(alarm object) *refusal {
	rule := alarm.Object(alarm.Text("type") + "_rule")
	if rule == nil {
		return refuse(http.StatusBadRequest, "%s_rule must be set", alarm.Text("type"))
	}
	alarm["project_id"] = userName
	if rule["threshold"] != nil && rule["granularity"] == nil {
		rule["granularity"] = int64(60)
	}
	if threshold, isWhole := rule["threshold"].(int64); isWhole {
		rule["threshold"] = json.Number(fmt.Sprint(threshold, ".0"))
	}
	if query, isSearch := rule["query"].(string); isSearch {
		rule["query"] = fmt.Sprintf(`{"and": [{"=": {"created_by_project_id": %q}}, %s]}`, userName, query)
	}
	return nil
}
