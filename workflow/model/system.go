package model

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Cloudify keeps the outcomes of checks under these of an instance's system properties. Here they
// stand for Broken and Drift, so that built-in workflows and Python's see each other's findings.
const (
	statusKey = "status"
	driftKey  = "configuration_drift"
)

// SystemProperties returns them as Cloudify's SDK reads them.
func (i *Instance) SystemProperties() value.Map {
	var found []any
	for _, d := range i.Drift {
		if d.isOwn() {
			found = append(found, map[string]any{"field": d.Field, "wanted": d.Wanted, "actual": d.Actual})
		}
	}
	properties := value.Map{}
	maps.Copy(properties, i.System)
	properties[driftKey] = map[string]any{"ok": true, "result": nil}
	if found != nil {
		properties[driftKey] = map[string]any{"ok": true, "result": found}
	}
	if healthy := i.Broken == ""; healthy == failed(i.System[statusKey]) {
		properties[statusKey] = map[string]any{"ok": healthy, "task": lifecycle.CheckStatus, "result": i.Broken}
	}
	return properties
}

// SetSystemProperties replaces them. A finding that is left out, or is sent back as it was read, stays as it is.
func (i *Instance) SetSystemProperties(properties value.Map) {
	read := i.SystemProperties()
	if drift, given := properties[driftKey]; given && !value.Equal(drift, read[driftKey]) {
		i.Drift = slices.DeleteFunc(slices.Clone(i.Drift), Drift.isOwn)
		if result := resultOf(drift); value.Truthy(result) {
			i.Drift = append(i.Drift, Drift{Drift: plugins.Drift{Actual: value.Text(result)}})
		}
	}
	if status, given := properties[statusKey]; given && !value.Equal(status, read[statusKey]) {
		switch result := resultOf(status); {
		case !failed(status):
			i.Broken = ""
		case value.Truthy(result):
			i.Broken = value.Text(result)
		default:
			i.Broken = "its status check has failed"
		}
	}
	i.System = maps.Clone(properties)
	delete(i.System, driftKey)
}

func (d Drift) isOwn() bool { return d.Check == "" }

func failed(outcome any) bool {
	fields, _ := outcome.(map[string]any)
	return fields["ok"] == false
}

func resultOf(outcome any) any {
	fields, _ := outcome.(map[string]any)
	return fields["result"]
}
