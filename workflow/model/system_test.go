package model_test

import (
	"slices"
	"testing"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

func TestSystemPropertiesAreTheFindings(t *testing.T) {
	own := model.Drift{Drift: plugins.Drift{Field: "size", Wanted: "1", Actual: "2", Remedy: plugins.Replace}}
	ofLink := model.Drift{Drift: plugins.Drift{Actual: "detached"}, Check: "db_1 web_1"}
	record := model.Instance{Broken: "it is gone", Drift: []model.Drift{own, ofLink}}
	set := func(key string, v any) {
		properties := record.SystemProperties()
		properties[key] = v
		record.SetSystemProperties(properties)
	}
	healthy := func() any { return record.SystemProperties()["status"].(map[string]any)["ok"] }

	set("heal_failed", "e1")
	if record.SystemProperties()["heal_failed"] != "e1" || healthy() != false ||
		record.Broken != "it is gone" || !slices.Equal(record.Drift, []model.Drift{own, ofLink}) {
		t.Errorf("after a note: %+v", record)
	}
	set("configuration_drift", nil)
	set("status", map[string]any{"ok": true, "healed": true})
	if healthy() != true || record.Broken != "" || !slices.Equal(record.Drift, []model.Drift{ofLink}) {
		t.Errorf("after an update and a heal: %+v", record)
	}
	set("configuration_drift", map[string]any{"ok": true, "result": "resized"})
	set("status", map[string]any{"ok": false, "result": "no answer"})
	if record.Broken != "no answer" || len(record.Drift) != 2 || record.Drift[1].Actual != "resized" {
		t.Errorf("after checks: %+v", record)
	}
	record.Broken = ""
	if healthy() != true {
		t.Error("a status has outlived the built-in heal")
	}
}
