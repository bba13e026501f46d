package cloudify

import "github.com/cfy-go/cfy-go/client"

// addHabits names what Cloudify's client sends though no handler reads it, and says why that is no loss.
func addHabits(r *router) {
	// An upload, and the making of a deployment, have ended when they are answered.
	uploading := idle{"async_upload": whatever, "skip_execution": "false"}
	passOver[client.Upload](r, uploading)
	r.passesOver("PUT /blueprints/{id}", uploading)
	r.passesOver("PUT /blueprints/{id}/validate", uploading)
	r.passesOver("PUT /deployments/{id}", idle{"async_create": whatever})

	// Functions are evaluated at each attempt, and a missing plugin is reported when it is called.
	passOver[client.NewDeployment](r, idle{"runtime_only_evaluation": whatever, "skip_plugins_validation": whatever})

	// A deployment shows no counts of others, and has no log beside its events.
	r.passesOver("GET /deployments/{id}", idle{"all_sub_deployments": whatever, "include_workdir": "false"})
	r.passesOver("DELETE /deployments/{id}", idle{"delete_logs": whatever})

	// The clients before 6.0 send these with each deletion.
	r.passesOver("DELETE /deployments/{id}", idle{"delete_db_mode": "false", "ignore_live_nodes": "false"})

	// A provider's secret is refused by itself, and the others of its export arrive.
	passOver[client.ExportedSecret](r, idle{"provider_options": whatever})

	// An update never heals, may follow one that failed, and finds no status out of date.
	passOver[client.NewUpdate](r, idle{
		"skip_heal": whatever, "force": whatever, "reevaluate_active_statuses": whatever,
		"runtime_only_evaluation": whatever,
		"install_first":           "false", "update_plugins": "true", "auto_correct_types": "false",
	})
	passOver[client.NewPluginUpdate](r, idle{
		"force": whatever, "reevaluate_active_statuses": whatever, "all_to_latest": "true", "auto_correct_types": "false",
	})

	// No execution is the system's.
	for _, pattern := range []string{"GET /executions", "DELETE /executions", "GET /summary/executions"} {
		r.passesOver(pattern, idle{"_include_system_workflows": whatever})
	}

	// Instances are always counted, and their runtime properties hold values.
	for _, pattern := range []string{"GET /nodes", "POST /searches/nodes"} {
		r.passesOver(pattern, idle{"_instance_counts": whatever})
	}
	for _, pattern := range []string{"GET /node-instances", "GET /node-instances/{id}"} {
		r.passesOver(pattern, idle{"_evaluate_functions": whatever})
	}

	// The plugins' SDK misspells _include, and reads whole records.
	r.passesOver("GET /node-instances", idle{"_includes": whatever})

	// No scope has a setting.
	r.passesOver("GET /config", idle{"scope": whatever})
}
